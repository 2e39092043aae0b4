package classify

import (
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// dataPrograms take files, names or text as operands, and never a command to run or a subcommand that deploys.
const dataPrograms = "man info tldr help whatis apropos which whereis type command hash alias unalias history complete compgen " +
	"egrep fgrep zgrep ag ack fd fdfind locate fzf jq yq tr cut sort uniq wc diff cmp comm paste tee less more bat nl tac xxd od strings " +
	"mv cp ln install touch rmdir unlink chmod chown chgrp stat file du df tree eza exa lsd basename dirname realpath readlink pushd " +
	"tar zip unzip gzip gunzip 7z md5sum shasum sha1sum sha256sum base64 cloc tokei " +
	"vi vim nvim nano emacs code cursor subl open xdg-open editor pager " +
	"ps pgrep pkill pidof kill killall lsof service systemctl journalctl id groups su passwd useradd userdel usermod adduser groupadd getent " +
	"ping dig host nslookup hostname ssh-add ssh-keygen ssh-copy-id sftp screen tmux read unset export printenv set return exit " +
	"log warn error die workon kubectx kubens say logger notify-send cowsay figlet claude codex gemini qwen opencode aider llm " +
	"go tsc jest vitest mocha ava rspec phpunit mypy pyright ruff black isort flake8 prettier biome rubocop ninja cmake yalc"

// dataProgramNames matches the linters, formatters and test runners that are not in that list.
const dataProgramNames = "*lint|*linter|*fmt|*format|*check|*test|*conform"

// ambiguousNames are guarded programs whose names other tools use for a subcommand, as in `cordova platform add`.
const ambiguousNames = "task dep cap platform render console stack spin pod del k op mc modal beam encore forge cast anchor atlas garden " +
	"surge invoke vault square linear slack sentry jira flux mix temporal copilot moon"

// launchers run a command, so an unknown program in front of one is a wrapper too.
const launchers = "sh bash zsh env sudo ssh timeout xargs npx bunx uvx bundle python python3 node php"

// unknownProgram applies the general rules to a program that no table describes.
func (s *scanner) unknownProgram(c call) {
	name := c.name()
	if len(c.Args) < 2 || shell.InList(name, dataPrograms) || glob(dataProgramNames, name) {
		return
	}
	if inner := wrappedByUnknown(c); inner != nil {
		s.derivedCommand(c.withArgs(inner).withWords(wordsBefore(c.Args, inner)))
		return
	}
	if _, isGit := matchPatterns("push origin|upstream", c.args()); isGit && c.Args[0].Dynamic {
		s.git(c)
		return
	}
	action := s.unknownSubcommand(c)
	if action == "" && hasPublishFlag(c.args()) {
		action = protocol.Publish
	}
	if action != "" {
		s.report(c, action, append([]string{c.programTarget()}, new(row).target(action, c.args(), nil)...)...)
	}
}

// wrappedByUnknown returns the command in c's arguments: a known program that comes first after the flags, or
// follows `--`, `run` or `exec`.
func wrappedByUnknown(c call) []shell.Word {
	args, words := c.args(), nameWords(c.name())
	namedAsWrapper := len(words) > 1 && (words[0] == "with" || shell.InList(words[len(words)-1], "run exec wrapper"))
	announced := namedAsWrapper
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg.Text == "--", shell.InList(arg.Text, "run exec proxy"):
			announced = true
			continue
		case isFlag(arg), strings.Contains(arg.Text, "="):
			continue
		}
		name := c.withArgs(args[i:]).name()
		isProgram := !strings.Contains(arg.Text, " ") && (isKnownProgram(name) || shell.InList(name, launchers))
		// Without arguments, a name such as vercel is more likely to be a package or a directory.
		if isProgram && i+1 < len(args) && (announced || !shell.InList(name, ambiguousNames)) || namedAsWrapper && isScriptName(arg.Text) {
			return args[i:]
		}
		if mayBeValue(args, i) || namedAsWrapper && i == 0 {
			continue
		}
		end := slices.IndexFunc(args[i:], func(w shell.Word) bool { return w.Text == "--" })
		if end < 0 || i > 0 && args[i-1].Text == "--" {
			break
		}
		i += end - 1
	}
	return nil
}

// unknownSubcommand reads `deploy`, `publish` and the push of an image as what they say.
func (s *scanner) unknownSubcommand(c call) protocol.Action {
	const groups = "run app apps site sites function functions service services worker workers project package"
	args := c.args()
	i := 0
	for i < len(args) && (isFlag(args[i]) || mayBeValue(args, i) || shell.InList(args[i].Text, groups)) {
		i++
	}
	if i == len(args) {
		return ""
	}
	verb, _, _ := strings.Cut(args[i].Text, ":")
	next, _ := shell.AllOptions(args[i+1:], "").Subcommand()
	switch {
	case verb == "push" && isRemoteImage(next), verb == "push" && c.Args[0].Dynamic && strings.HasPrefix(next, "$"):
		return protocol.Publish
	case !shell.InList(verb, "deploy publish"), shell.InList(next, readingArguments):
		return ""
	case fsutil.Exists(s.locate(c, args[i])) && !hasFlag(args, "--prod|--production|--env|--environment|--stage"):
		return "" // It is a file or directory that the program works on.
	}
	return actionOfName(args[i].Text)
}

// isRemoteImage recognizes registry.example.com/name and oci://registry.example.com/name.
func isRemoteImage(text string) bool {
	host, _, hasPath := strings.Cut(strings.TrimPrefix(text, "oci://"), "/")
	return hasPath && strings.Contains(strings.Trim(host, "."), ".") && !isLocalHost(hostOf(shell.Word{Text: host}))
}

// hasPublishFlag recognizes a build that also uploads its result. In a container's options, --publish takes a port.
func hasPublishFlag(args []shell.Word) bool {
	value := flagValue(args, "--publish").Text
	isPort := value != "" && strings.ContainsAny(value[:1], "0123456789$")
	pushesBuild := hasFlag(args, "--push") && shell.HasAnyArg(args, "build bake -t --tag")
	return pushesBuild || hasFlag(args, "--publish|--publish-chart*|--publish-image*|--publish-package*") &&
		!isPort && !shell.InList(value, "never false no none")
}
