package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// IsAnotherForm reports whether a later command line does the same job as an earlier one that is written differently:
// from another directory, with other flags, variables or wrappers, or through another program. A check that covers
// other tests does not count.
func IsAnotherForm(earlier, later string) bool {
	tried, done := mainCommands(earlier), mainCommands(later)
	isMissing := func(c Command) bool { return !slices.ContainsFunc(done, c.hasSameJob) }
	return strings.TrimSpace(earlier) != strings.TrimSpace(later) && len(tried) > 0 && !slices.ContainsFunc(tried, isMissing)
}

// mainCommands returns the commands that a line is run for. Those that only look count only if all of them do.
func mainCommands(line string) []Command {
	commands, err := flatten(line, "")
	if err != nil {
		return nil
	}
	commands = essentialCommands(commands)
	if slices.ContainsFunc(commands, func(c Command) bool { return !c.onlyLooks() }) {
		return slices.DeleteFunc(commands, Command.onlyLooks)
	}
	return commands
}

// onlyLooks recognizes a command that only lists, shows or searches.
func (c Command) onlyLooks() bool {
	switch {
	case c.edits(Command{}) != NoEdits, isCheck(c):
		return false
	case c.Program() == "git":
		verb, _ := gitOptions(c).Subcommand()
		return !InList(verb, "add commit push fetch tag")
	case c.Program() == "gh":
		return HasAnyArg(c.Args[:min(len(c.Args), 3)], "view list status diff search")
	}
	return !InList(c.Program(), "kill mkdir rm")
}

func (c Command) onlyPretends() bool { return HasAnyArg(c.Args, "--help --version --dry-run") }

// ProvesSuccess reports whether a line can succeed only if the commands that it is run for do. A pipe into tail hides that.
func ProvesSuccess(line string) bool {
	return !slices.ContainsFunc(mainCommands(line), func(c Command) bool { return !c.provenBySuccess })
}

func (c Command) hasSameJob(other Command) bool {
	a, b := c.jobWords(), other.jobWords()
	check, checks := nameCheck(c)
	otherCheck, otherChecks := nameCheck(other)
	switch {
	case checks != otherChecks, check.tool != otherCheck.tool, c.onlyLooks() != other.onlyLooks(), c.onlyPretends() != other.onlyPretends():
		return false
	case a[0] != b[0]:
		// One may name the interpreter of the other's script.
		sameOperands := len(a) > 1 && slices.Equal(a[1:], b[1:]) || slices.Equal(a, b[1:]) || slices.Equal(a[1:], b)
		return sameOperands && c.edits(Command{}) == other.edits(Command{}) && other.Program() != "chmod"
	case checks, len(a) == 1, len(b) == 1:
		return slices.Equal(a, b)
	}
	return a[1] == b[1] && (containsAll(a, b) || containsAll(b, a))
}

// jobWords returns the program, the operands and the input. A path is reduced to its last element, which does not
// depend on the directory.
func (c Command) jobWords() []string {
	words := []string{strings.TrimRight(c.Program(), "0123456789.")}
	for _, arg := range Texts(c.Args[1:]) {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if !strings.ContainsAny(arg, " \n") && !strings.HasSuffix(arg, "...") && arg != "" {
			arg = filepath.Base(arg)
		}
		if arg != "" && arg != "run" {
			words = append(words, arg)
		}
	}
	return appendNew(words, c.Input)
}

func containsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}
