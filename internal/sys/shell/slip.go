package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// slipPatterns hold the wording that shells and command-line programs share.
var slipPatterns = sync.OnceValue(func() (p struct{ usage, syntax, starter, inline, unknown *regexp.Regexp }) {
	p.usage = regexp.MustCompile(`(?i)^usage:|^(try|see|run) .*(-h|--help)\b|not found \(HTTP 404\)|error: 404$`)
	const fromShell = `^(\(eval\)|(/\S+/)?(z|ba|da|k)?sh):`
	p.syntax = regexp.MustCompile(fromShell + `.*([Ss]yntax error|parse error|unmatched|unexpected EOF|bad substitution|no matches found)`)
	p.starter = regexp.MustCompile(fromShell + `|(?i)\b(no|no such|unknown|missing) (task|recipe|script)\b`)
	p.inline = regexp.MustCompile(`^jq: error|^ *File "<(string|stdin)>"|^\[(eval|stdin)\]:`)
	p.unknown = regexp.MustCompile(`(?i)no such|not found|no (\S+ ){1,3}found|(not|n't) (exist|match)|(cannot|can't|could not) (find|open|access|stat)|` +
		`file exists|unknown|unrecogni[sz]ed|(invalid|illegal|unexpected) (option|flag|choice|argument)|not a (valid|\S+ command)|missing script`)
	return p
})

// IsSlip reports whether a line's failure says nothing about the work: the line only looked at something, or was
// itself wrong. It was wrong if the shell could not read it, a program showed its usage, code that is written in
// the line failed, or the error says that one of the line's own words is not known. An error that names anything
// else, such as a missing table, is no slip.
func IsSlip(line, output string) bool {
	commands, err := flatten(line, "")
	failsOnPurpose := slices.ContainsFunc(commands, func(c Command) bool { return c.Program() == "exit" })
	if err == nil && !failsOnPurpose && !DoesWork(line) {
		return true
	}
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(l string) bool { return strings.TrimSpace(l) == "" })
	patterns := slipPatterns()
	namesUnknownWord := func(l string) bool { return patterns.unknown.MatchString(l) && namesWordOf(l, commands) }
	const near = 2
	if slices.ContainsFunc(commands, isCheck) {
		// A check may print anything, so only the shell or a task runner can say that it did not start.
		return len(lines) > 0 && len(lines) <= near && patterns.starter.MatchString(lines[0]) && namesUnknownWord(lines[0])
	}
	if slices.ContainsFunc(lines, patterns.inline.MatchString) && !slices.ContainsFunc(lines, namesSourceFile) {
		return true
	}
	edges := slices.Concat(lines[:min(near, len(lines))], lines[max(len(lines)-near, 0):])
	if slices.ContainsFunc(edges, patterns.usage.MatchString) || slices.ContainsFunc(edges, patterns.syntax.MatchString) {
		return true
	}
	// The error comes first, or after the output of earlier commands. A lone command that printed before it has done some work.
	if len(essentialCommands(commands)) == 1 {
		edges = edges[:min(1, len(edges))]
	}
	return slices.ContainsFunc(edges, namesUnknownWord)
}

// namesSourceFile recognizes a frame of Python's or Node's that is in a file, and not in code from the command line.
func namesSourceFile(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, `File "`) && !strings.HasPrefix(line, `File "<`) || strings.HasPrefix(line, "at ") && strings.Contains(line, "(/")
}

// DoesWork reports whether a line does more than list, show or search.
func DoesWork(line string) bool { return slices.ContainsFunc(mainCommands(line), doesWork) }

func doesWork(c Command) bool { return !c.onlyLooks() && !HasAnyArg(c.Args, "--help --version") }

// namesWordOf reports whether an error is about a program or argument of the commands.
func namesWordOf(errorLine string, commands []Command) bool {
	named := strings.FieldsFunc(errorLine, func(r rune) bool { return strings.ContainsRune(" \t\r,()'\"`‘’", r) })
	isNamed := func(word Word) bool {
		text, _, _ := strings.Cut(strings.TrimRight(strings.TrimPrefix(word.Text, "./"), "/"), "=")
		// The first word is the name of whoever complains. It may be the program or its task.
		return len(text) > 1 && slices.ContainsFunc(named[min(1, len(named)):], func(name string) bool {
			name = strings.TrimRight(name, ":./")
			return strings.TrimLeft(name, "-") == strings.TrimLeft(text, "-") || strings.HasSuffix(name, "/"+text)
		})
	}
	return slices.ContainsFunc(commands, func(c Command) bool {
		return !InList(c.Program(), "echo printf") && slices.ContainsFunc(c.Args, isNamed) // What they print is the error itself.
	})
}
