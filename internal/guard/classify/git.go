package classify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// harmlessGitCommands are the other subcommands that git has. No alias can replace one, so none is looked up.
const harmlessGitCommands = "status diff log show add fetch pull clone init grep blame rev-parse rev-list ls-files ls-tree ls-remote cat-file " +
	"remote describe shortlog apply mv rm bisect merge-base show-ref symbolic-ref for-each-ref check-ignore diff-tree " +
	"diff-index format-patch archive fsck help version notes range-diff cherry name-rev count-objects sparse-checkout " +
	"hash-object update-index write-tree read-tree commit-tree merge-tree difftool mergetool bundle var whatchanged"

// gitValueFlags lists the flags of subcommands that take a value, which may look like a flag.
const gitValueFlags = "-m -F --message --file --author --date --source --exclude --format --sort --strategy --onto --trailer"

func (s *scanner) git(c call) {
	global := shell.LeadingOptions(c.args(), "-C -c --git-dir --work-tree --namespace --config-env")
	for _, dir := range global.Values("-C") {
		c.Dir = c.Path(dir)
	}
	if gitDir := global.Value("--git-dir"); gitDir.Text != "" || c.envValue("GIT_DIR") != "" {
		c.Dir = strings.TrimSuffix(c.Path(gitDir), "/.git")
	}
	sub, args := global.Subcommand()
	if sub == "" || global.Has("--help -h --version") || shell.InList(sub, harmlessGitCommands) {
		return
	}
	if sub == "config" {
		if words := shell.AllOptions(args, "-f --file").Operands; len(words) >= 2 {
			s.gitSettings = append(s.gitSettings, words[len(words)-2].Text+"="+words[len(words)-1].Text)
		}
		return
	}
	if sub == "push" {
		s.gitPush(c, args, global)
		return
	}
	opts := shell.AllOptions(args, gitValueFlags)
	if opts.Has("--help --dry-run --abort --quit --show-current-patch --edit-todo") || len(args) == 1 && opts.Has("-h") {
		return
	}
	first, rest := opts.Subcommand()
	commitIf := func(holds bool) {
		if holds {
			s.report(c, protocol.Commit, s.currentBranch(c))
		}
	}
	deleteIf := func(holds bool, what ...shell.Word) {
		if holds && len(what) == 0 {
			what = splitWords(".")
		}
		if holds {
			s.report(c, protocol.Delete, targetTexts(what)...)
		}
	}
	switch sub {
	case "commit", "am", "rebase":
		commitIf(true)
	case "merge":
		commitIf(!opts.Has("--no-commit --squash"))
	case "revert", "cherry-pick":
		commitIf(!opts.Has("--no-commit -n"))
	case "tag":
		deleteIf(opts.Has("-d --delete"), opts.Operands...)
		if first != "" && !opts.Has("-l --list -d --delete -v --verify -n --contains --no-contains --points-at --merged --no-merged") {
			s.report(c, protocol.Commit, targetText(opts.Operands[0]))
		}
	case "reset":
		deleteIf(opts.Has("--hard"))
	case "clean":
		deleteIf(opts.Has("-f --force") && !opts.Has("-n"), shell.AllOptions(args, "-e --exclude").Operands...)
	case "restore":
		deleteIf(!opts.Has("--staged -S") || opts.Has("--worktree -W"), opts.Operands...)
	case "checkout", "switch":
		paths := s.gitCheckout(c, sub, args)
		deleteIf(len(paths) > 0 || opts.Has("--force --discard-changes") || shell.HasAnyArg(args, "-f"), paths...)
	case "stash":
		deleteIf(shell.InList(first, "drop clear"), append(splitWords("stash"), rest...)...)
	case "branch":
		deleteIf(opts.Has("-D") || opts.Has("-d --delete") && opts.Has("-f --force"), opts.Operands...)
		if shell.HasAnyArg(args, "-m -M --move") {
			s.recordRename(c, args)
		}
	case "worktree":
		deleteIf(first == "remove" && opts.Has("-f --force") && len(rest) > 0 && !isTempOrCache(c.Path(rest[0])), rest...)
	case "reflog":
		deleteIf(shell.InList(first, "expire delete"), splitWords("reflog")...)
	case "update-ref":
		deleteIf(opts.Has("-d"), opts.Operands...)
	case "gc", "prune", "filter-branch", "filter-repo":
		deleteIf((sub != "gc" || hasFlag(args, "--prune=now|--prune=all")) && !opts.Has("-n --analyze"))
	case "submodule":
		if inner := shell.LeadingOptions(argsAfter(args, "foreach"), "").Operands; len(inner) > 0 {
			c.Dir = ""
			s.script(joinWords(inner), c.withArgs(nil))
		}
	default:
		if !s.applyTable("git-"+sub, c.withArgs(append(splitWords("git-"+sub), args...))) {
			s.gitAlias(c, sub, args, global)
		}
	}
}

func (s *scanner) gitAlias(c call, name string, args []shell.Word, global shell.Options) {
	definition := s.gitConfig(c, global).get("alias." + name)
	key := "git " + name
	if definition == "" || slices.Contains(s.expanding, key) {
		return
	}
	script, isShell := strings.CutPrefix(definition, "!")
	if !isShell {
		prefix := []string{"git"}
		for _, setting := range global.Values("-c") {
			prefix = append(prefix, "-c", setting.Text)
		}
		script = shell.Join(prefix) + " " + definition
	}
	s.expandOnce(key, func() { s.script(script+` "$@"`, c.withArgs(args)) })
}

// gitCheckout notes a change of branch, or gives the paths whose changes are thrown away.
func (s *scanner) gitCheckout(c call, sub string, args []shell.Word) (paths []shell.Word) {
	const creates = "-b -B -c -C --create --force-create --orphan"
	opts := shell.AllOptions(args, creates)
	switch operands := opts.Operands; {
	case opts.Has(creates):
		s.recordSwitch(c, targetText(opts.Value(creates)))
	case opts.Has("--ours --theirs"): // settles a conflict
	case len(argsAfter(args, "--")) > 0:
		return argsAfter(args, "--")
	case opts.Has("-d --detach -t --track"):
		s.recordSwitch(c, unknown)
	case len(operands) == 0:
	case sub == "checkout" && isPathspec(c, operands[0]):
		return operands
	case sub == "checkout" && len(operands) > 1:
		return operands[1:]
	case strings.ContainsAny(operands[0].Text, "@~^") || operands[0].Text == "-":
		s.recordSwitch(c, unknown)
	default:
		s.recordSwitch(c, targetText(operands[0]))
	}
	return nil
}

// isPathspec tells files from a branch. A directory may share its name with a branch, which wins.
func isPathspec(c call, w shell.Word) bool {
	if strings.HasPrefix(w.Text, ".") || strings.HasSuffix(w.Text, "/") || strings.Contains(w.Text, "*") && !strings.Contains(w.Text, "$") ||
		shell.InList(filepath.Ext(w.Text), ".go .py .js .ts .tsx .jsx .rs .rb .java .c .h .md .json .yaml .yml .toml .lock .txt .css .html .sum .mod .sh") {
		return true
	}
	info, err := os.Lstat(c.Path(w))
	return err == nil && !info.IsDir()
}

// recordRename follows `git branch -m NEW`, which renames the branch that is checked out.
func (s *scanner) recordRename(c call, args []shell.Word) {
	if names := shell.AllOptions(args, "").Operands; len(names) == 1 || len(names) == 2 && targetText(names[0]) == s.currentBranch(c) {
		s.recordSwitch(c, targetText(names[len(names)-1]))
	}
}
