package classify

import (
	"cmp"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// Limits on the descriptions of a line's steps.
const (
	maxEffects      = 32
	maxEffectText   = 240 // bytes
	maxShownCommand = 140
	maxShownText    = 40 // of an argument with spaces, such as a message. A path or URL may end in what matters.
)

// Effects describes the steps of a command line in words, with secrets masked. It returns nothing for a line that
// cannot be read, or that has too many steps.
func Effects(line string, place Place) []protocol.Effect {
	s := newScanner(line, place)
	s.describes = true
	s.scan(line)
	if s.unparsedMentions > 0 || len(s.effects) > maxEffects {
		return nil
	}
	for i, effect := range s.effects {
		s.effects[i].Text = text.Short(redact.Text(effect.Text), maxEffectText)
	}
	return s.effects
}

// addEffect describes a finding. What a script, a task or another machine does with a step is not known, so such a
// step is described by the command of the line that leads to it.
func (s *scanner) addEffect(c call, f Finding) {
	if !s.describes || len(s.effects) > maxEffects {
		return
	}
	effect, last := shell.EffectOf(s.line, s.position), len(s.effects)-1
	continues := last >= 0 && s.effects[last].Position == effect.Position
	step, prints := describeStep(c, f)
	if c.depth > 1 {
		effect.Text = "run " + quoteCommand(s.line[s.position].Args) + ", which can " + step
		if continues {
			if !strings.Contains(s.effects[last].Text, step) {
				s.effects[last].Text += "; " + step
			}
			return
		}
	} else {
		effect.Text, effect.Prints = step, prints
		effect.Unfiltered = effect.Unfiltered && !hasFlag(c.args(), "-q*|--quiet")
	}
	if !continues || s.effects[last] != effect {
		s.effects = append(s.effects, effect)
	}
}

// describeStep returns an Effect's Text and Prints.
func describeStep(c call, f Finding) (step, prints string) {
	switch c.name() {
	case "git":
		step, prints = describeGit(c, f)
	case "gh", "glab":
		step, prints = describeForge(c)
	case "reanchor":
		step = "replace files with their versions in a checkpoint"
	case "rm":
		if f.Target != unknown {
			step = "delete " + f.Target
		}
	}
	if step != "" {
		return step, prints
	}
	// Other targets may be a cluster, a package or a subcommand, so the command says more than they do.
	step = map[protocol.Action]string{
		protocol.Commit: "commit", protocol.Push: "send changes", protocol.Delete: "delete something", protocol.Mutate: "make a change",
	}[f.Action]
	return cmp.Or(step, string(f.Action)) + " with " + quoteCommand(c.words), ""
}

func describeGit(c call, f Finding) (step, prints string) {
	sub, args := shell.LeadingOptions(c.args(), gitGlobalValueFlags).Subcommand()
	opts := shell.AllOptions(args, gitValueFlags)
	operands := strings.Join(targetTexts(opts.Operands), " ")
	branch := strings.ReplaceAll(f.Target, unknown, "the branch then checked out")
	switch {
	case sub == "push" && f.Action == protocol.Push:
		return describePush(f.Target)
	case f.Action == protocol.Delete:
		return describeGitDeletion(sub, f.Target), ""
	case sub == "tag":
		return "create the tag " + f.Target, ""
	case sub == "commit" && opts.Has("--amend"):
		return "amend the last commit on " + branch, "commit"
	case sub == "commit":
		return "commit on " + branch, "commit"
	case opts.Has("--continue --skip"):
		return "continue the " + sub, ""
	case operands == "" || strings.Contains(operands, unknown):
	case sub == "merge":
		return "merge " + operands + " into " + branch, ""
	case sub == "rebase" && len(opts.Operands) == 1 && !opts.Has("--onto"):
		return "rebase " + branch + " onto " + operands, ""
	case sub == "revert", sub == "cherry-pick":
		return sub + " " + operands + " on " + branch, ""
	}
	return "", ""
}

// describePush reads a target of gitPush.
func describePush(target string) (step, prints string) {
	remote, rest, _ := strings.Cut(target, " ")
	ref, mark, _ := strings.Cut(rest, " ")
	if remote == unknown {
		remote = "its remote"
	}
	prints = "ref " + ref
	if ref == unknown {
		ref, prints = "a branch", ""
	} else if strings.HasPrefix(ref, "--") {
		ref, prints = map[string]string{"--tags": "all tags", "--mirror": "all refs"}[ref], ""
		ref = cmp.Or(ref, "all branches")
	}
	switch mark {
	case "(delete)":
		return "delete " + ref + " from " + remote, prints
	case "(force)":
		return "force-push " + ref + " to " + remote, prints
	}
	return "push " + ref + " to " + remote, prints
}

func describeGitDeletion(sub, target string) string {
	if strings.Contains(target, unknown) {
		return ""
	}
	in := " in " + target
	if target == "." {
		in = ""
	}
	switch sub {
	case "reset", "restore", "checkout", "switch":
		return "discard the uncommitted changes" + in
	case "clean":
		return "delete the untracked files" + in
	case "stash":
		return "drop stashed work"
	case "branch", "tag", "worktree":
		return "delete the " + sub + " " + target
	}
	return ""
}

func describeForge(c call) (step, prints string) {
	const valueFlags = "-R -b -t -F -m -c --repo --body --title --body-file --message --comment --subject"
	opts := shell.AllOptions(c.args(), valueFlags)
	words := append(targetTexts(opts.Operands), "", "", "")
	noun := map[string]string{"pr": "pull request", "mr": "merge request", "issue": "issue"}[words[0]]
	verb := map[string]string{
		"merge": "merge", "close": "close", "reopen": "reopen", "edit": "edit", "review": "review", "comment": "comment on",
	}[words[1]]
	switch {
	case noun == "":
		return "", ""
	case words[1] == "create":
		title := opts.Value("-t --title")
		if title.Text == "" || title.Dynamic {
			return "open a new " + noun, "url"
		}
		return "open the " + noun + ` "` + text.Short(redact.Text(title.Text), maxShownCommand) + `"`, "url"
	case verb == "", opts.Has("--auto --disable-auto"), words[1] == "merge" && words[0] == "mr": // These may only schedule a merge.
	case isRecordID(words[2]):
		return verb + " " + noun + " " + words[2], ""
	}
	return "update the " + noun + " with " + quoteCommand(c.Args), ""
}

// quoteCommand returns a command without the bulk of its long arguments.
func quoteCommand(args []shell.Word) string {
	words := text.Map(redact.Args(shell.Texts(firstWords(args))), func(word string) string {
		if fields := strings.Fields(word); len(fields) > 1 {
			return "'" + text.Short(strings.Join(fields, " "), maxShownText) + "'"
		}
		return word
	})
	return "`" + text.Short(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "), maxShownCommand) + "`"
}
