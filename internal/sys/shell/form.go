package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Attempt is a command line that has run.
type Attempt struct{ Line, Dir, Output string }

// IsAnotherForm reports whether a later command line does the same job as a failed one that is written differently:
// with other variables or wrappers, or through another program. A check that covers other tests does not count.
func IsAnotherForm(failed, later Attempt) bool {
	if strings.TrimSpace(failed.Line) == strings.TrimSpace(later.Line) {
		return false
	}
	// A new flag may ask for a preview, and another directory may hold another project. So the error has to call for them.
	wasSlip := sync.OnceValue(func() bool { return IsSlip(failed.Line, failed.Output) })
	isRedone := func(c, other Command) bool {
		return c.hasSameJob(other) && (isCheck(c) || !other.addsFlagTo(c, failed.Output) || wasSlip())
	}
	return allMatch(failed.Line, later.Line, isRedone) && (failed.Dir == later.Dir || slipPatterns().unknown.MatchString(failed.Output))
}

// Starts reports whether a command line does the job of a process's command line, whatever their flags.
func Starts(line, process string) bool { return allMatch(line, process, Command.hasSameJob) }

// allMatch reports whether a line has main commands, and each matches one of another line's.
func allMatch(line, otherLine string, match func(c, other Command) bool) bool {
	commands, others := mainCommands(line), mainCommands(otherLine)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(c Command) bool {
		return !slices.ContainsFunc(others, func(other Command) bool { return match(c, other) })
	})
}

// addsFlagTo reports whether c has a flag that neither the earlier command nor its error names.
func (c Command) addsFlagTo(earlier Command, errorText string) bool {
	return slices.ContainsFunc(Texts(c.Args), func(arg string) bool {
		suggested := strings.HasPrefix(arg, "--") && strings.Contains(errorText, arg)
		return strings.HasPrefix(arg, "-") && !suggested && !HasAnyArg(earlier.Args, arg) && !InList(arg, "-q -v -y --quiet --verbose --yes")
	})
}

// changesVariableOf reports whether both commands set a variable, to different values.
func (c Command) changesVariableOf(other Command) bool {
	return slices.ContainsFunc(c.Env, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return !slices.Contains(other.Env, setting) && slices.ContainsFunc(other.Env, func(s string) bool { return strings.HasPrefix(s, name+"=") })
	})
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
	case checks != otherChecks, check.tool != otherCheck.tool, c.onlyLooks() != other.onlyLooks(), c.onlyPretends() != other.onlyPretends(),
		c.changesVariableOf(other):
		return false
	case a[0] != b[0]:
		// One may name the interpreter of the other's script.
		sameOperands := len(a) > 1 && sameWords(a[1:], b[1:]) || sameWords(a, b[1:]) || sameWords(a[1:], b)
		return sameOperands && c.edits(Command{}) == other.edits(Command{}) && other.Program() != "chmod"
	case checks, len(a) == 1, len(b) == 1:
		return sameWords(a, b)
	}
	return sameWord(a[1], b[1]) && (containsAll(a, b) || containsAll(b, a))
}

// jobWords returns the program, the operands and the input. A path loses its leading dots, which depend on the directory.
func (c Command) jobWords() []string {
	words := []string{strings.TrimRight(c.Program(), "0123456789.")}
	for _, arg := range Texts(c.Args[1:]) {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if !strings.ContainsAny(arg, " \n") && !strings.HasSuffix(arg, "...") && arg != "" {
			arg = cmp.Or(strings.TrimLeft(filepath.Clean(arg), "./"), ".")
		}
		if arg != "" && arg != "run" {
			words = append(words, arg)
		}
	}
	return appendNew(words, c.Input)
}

// sameWord also accepts a path and a longer one that ends with it.
func sameWord(a, b string) bool {
	return a == b || strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a)
}

func sameWords(a, b []string) bool { return slices.EqualFunc(a, b, sameWord) }

func containsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool {
		return !slices.ContainsFunc(words, func(other string) bool { return sameWord(word, other) })
	})
}
