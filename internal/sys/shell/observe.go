package shell

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Facts is what a command line tells of itself. Paths are absolute. Those that are known only at
// run time are left out, and none is looked up on disk: a path may be a directory, or not exist.
type Facts struct {
	Reads  []string // files that it shows
	Writes []string // files that it changes
	Dirs   []string // directories that it goes to

	// Started holds what still runs after the line, so Stopped is applied first.
	Started, Stopped []Service

	// Check is set when it runs tests, a linter, a type check or a build.
	Check bool
	// Proves is set when an exit status of 0 means that every check in it passed.
	Proves bool
	// Probe is set when another exit status is an answer rather than an error.
	Probe bool
	// ShowsDiff is set when it prints the changed lines of a worktree.
	ShowsDiff bool
	// Key is the line without its trimmings, so that a rerun has the same one. It may hold secrets.
	Key string
	// Dir is where the first command of Key runs, or empty when that is not known.
	Dir string
}

// Observe reads a command line that runs in dir. One that cannot be read has only a Key and a Dir.
func Observe(line, dir string) Facts {
	facts := Facts{Key: strings.TrimSpace(line), Dir: dir}
	commands, err := flatten(line, dir)
	if err != nil {
		return facts
	}
	proves := true
	for _, c := range commands {
		facts.Reads = appendPaths(facts.Reads, c, filesRead(c))
		facts.Writes = appendPaths(facts.Writes, c, filesWritten(c))
		facts.Dirs = appendPaths(facts.Dirs, c, dirsEntered(c))
		started, stopped := services(c)
		facts.Started = appendNew(withoutStopped(facts.Started, stopped), started...)
		facts.Stopped = appendNew(facts.Stopped, stopped...)
		facts.ShowsDiff = facts.ShowsDiff || showsDiff(c)
		if isCheck(c) {
			facts.Check, proves = true, proves && c.provenBySuccess
		}
	}
	facts.Proves = facts.Check && proves
	facts.Probe = onlyProbesCanFail(commands)
	if core := essentialCommands(commands); len(core) > 0 {
		facts.Key, facts.Dir = rerunKey(core), core[0].Dir
	}
	return facts
}

func withoutStopped(list, gone []Service) []Service {
	return slices.DeleteFunc(list, func(s Service) bool {
		return slices.Contains(gone, s) || slices.Contains(gone, Service{Sort: s.Sort})
	})
}

// isIncidental recognises what is put round a command to place it or to shape its output.
func isIncidental(c Command) bool {
	return len(c.Args) == 0 || c.inSubstitution ||
		InList(c.Program(), "cd pushd popd set echo printf true : exit sleep source .") ||
		c.piped && InList(c.Program(), "head tail grep egrep rg tee cat less sed awk sort uniq wc cut tr jq")
}

// essentialCommands are the commands that a rerun would repeat. What prepares a check is not among them.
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

// onlyProbesCanFail reports whether only a probe can be to blame for a failure.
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
	return HasAnyArg(args, "-p --patch") && InList(verb, "log diff show diff-index") ||
		InList(verb, "diff show") && !HasAnyArg(args, "--stat --shortstat --numstat --name-only --name-status --quiet --check --no-patch -s")
}

func gitOptions(c Command) Options {
	return LeadingOptions(c.Args[1:], "-C -c --git-dir --work-tree --namespace")
}
