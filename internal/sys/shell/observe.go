package shell

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Facts is what the text of a command line reveals. Paths are absolute, and those known only at run time are left
// out. None is looked up on disk, so a path may be a directory or not exist.
type Facts struct {
	Reads  []string // files that it shows
	Writes []string // files that it changes
	Dirs   []string // directories that it goes to

	// Started has only what still runs after the line, so apply Stopped first.
	Started, Stopped []Service

	Check     bool // it runs tests, a linter, a type check or a build
	Proves    bool // an exit status of 0 means that every check in it passed
	Probe     bool // a nonzero exit status is an answer, as from grep, and not an error
	ShowsDiff bool // it prints the changed lines of a worktree

	Changes Changes
	// ReadOnly is set if it only looks, waits or runs checks.
	ReadOnly bool
	// WritesUnnamed is set if it may change files that are not in Writes, other than by Restores.
	WritesUnnamed bool
	MayRemove     bool // it shows a command that removes files, or a script that may
	Restores      bool // it runs `reanchor restore` on a worktree

	Checks []Check // in the order in which they run
	// OnlyChecksFail is set if a nonzero exit status means that a check failed.
	OnlyChecksFail bool
	// EditsBefore and EditsAfter are about the commands before and after the last check.
	EditsBefore, EditsAfter Edits
	// Echoes are the lines that the command line prints by itself.
	Echoes []string

	// Key is the line without cd, output filters and the like, so that a rerun has the same key. It may hold secrets.
	Key string
	Dir string // where the first command of Key runs; empty when that is not known
}

// Observe analyzes a command line that runs in dir. If it cannot be parsed, only Key, Dir, Changes and
// WritesUnnamed are set.
func Observe(line, dir string) Facts {
	facts := Facts{Key: strings.TrimSpace(line), Dir: dir, Changes: ChangesAnything, WritesUnnamed: true}
	commands, err := flatten(line, dir)
	if err != nil {
		return facts
	}
	for _, c := range commands {
		facts.Reads = appendPaths(facts.Reads, c, filesRead(c))
		facts.Writes = appendPaths(facts.Writes, c, filesWritten(c))
		facts.Dirs = appendPaths(facts.Dirs, c, dirsEntered(c))
		started, stopped := services(c)
		facts.Started = appendNew(withoutStopped(facts.Started, stopped), started...)
		facts.Stopped = appendNew(facts.Stopped, stopped...)
		facts.ShowsDiff = facts.ShowsDiff || showsDiff(c)
	}
	facts.WritesUnnamed = slices.ContainsFunc(commands, Command.writesUnnamedFiles)
	facts.Restores = slices.ContainsFunc(commands, Command.restores)
	facts.addChecks(commands)
	facts.Probe, facts.Changes = onlyProbesCanFail(commands), changesOf(commands)
	facts.MayRemove = facts.Changes != ChangesNothing && slices.ContainsFunc(commands, Command.mayRemove)
	facts.ReadOnly = facts.Changes == ChangesNothing && editsOf(commands, Command{}) == NoEdits
	if core := essentialCommands(commands); len(core) > 0 {
		facts.Key, facts.Dir = rerunKey(core), core[0].Dir
	}
	return facts
}

func withoutStopped(list, gone []Service) []Service {
	return slices.DeleteFunc(list, func(s Service) bool {
		return slices.Contains(gone, s) || slices.Contains(gone, Service{Kind: s.Kind})
	})
}

// isIncidental recognizes a command that only sets up another or filters its output.
func isIncidental(c Command) bool {
	isFilter := c.pipeIn != 0 && InList(c.Program(), "head tail grep egrep rg tee cat less sed awk sort uniq wc cut tr jq")
	isSetUp := len(c.Args) == 0 || InList(c.Program(), "cd pushd popd set echo printf true : exit sleep source .")
	return isFilter || isSetUp || c.inSubstitution
}

// essentialCommands returns the commands that a rerun would repeat. It drops those before the first check.
func essentialCommands(commands []Command) []Command {
	first := max(slices.IndexFunc(commands, isCheck), 0)
	return slices.DeleteFunc(slices.Clone(commands[first:]), func(c Command) bool { return isIncidental(c) && !isCheck(c) })
}

func rerunKey(commands []Command) string {
	parts := make([]string, len(commands))
	for i, c := range commands {
		parts[i] = Join(Texts(c.Args))
		if c.Input != "" {
			parts[i] += fmt.Sprintf(" <<%08x", crc32.ChecksumIEEE([]byte(c.Input)))
		}
	}
	return strings.Join(parts, "; ")
}

func onlyProbesCanFail(commands []Command) bool {
	found := false
	for _, c := range commands {
		switch {
		case !c.canFailLine:
		case isProbe(c):
			found = true
		case !isIncidental(c):
			return false
		}
	}
	return found
}

func isProbe(c Command) bool {
	switch c.Program() {
	case "git":
		verb, args := gitOptions(c).Subcommand()
		return InList(verb, "grep check-ignore") || InList(verb, "diff diff-index rev-parse show-ref merge-base config ls-files") &&
			HasAnyArg(args, "--quiet -q --exit-code --no-index --is-ancestor --get --error-unmatch")
	case "tmux":
		return HasAnyArg(c.Args, "has-session has")
	case "systemctl":
		return HasAnyArg(c.Args, "is-active is-enabled status")
	case "kill":
		return HasAnyArg(c.Args, "-0")
	case "nc":
		return AllOptions(c.Args[1:], "").Has("-z")
	}
	return InList(c.Program(), "grep egrep fgrep zgrep rg ag ack test [ diff cmp which type command hash pgrep pidof lsof")
}

func showsDiff(c Command) bool {
	if c.Program() != "git" || c.inSubstitution {
		return false
	}
	verb, args := gitOptions(c).Subcommand()
	if InList(verb, "log diff show diff-index") && HasAnyArg(args, "-p --patch") {
		return true
	}
	return InList(verb, "diff show") && !HasAnyArg(args, "--stat --shortstat --numstat --name-only --name-status --quiet --check --no-patch -s")
}

func gitOptions(c Command) Options {
	return LeadingOptions(c.Args[1:], "-C -c --git-dir --work-tree --namespace")
}
