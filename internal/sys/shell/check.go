package shell

import (
	"slices"
	"strings"
	"time"
)

// maxChecks bounds the work on a line with a great many checks. Only the last ones are described.
const maxChecks = 32

// Check is one command of a line that runs tests, a linter, a type check or a build.
type Check struct {
	// Tool is the program with its subcommand, such as "go test". It is empty for a task or a script, which may run anything.
	Tool string
	// Programs are the names under which it is started: its own, and that of its first wrapper.
	Programs []string
	Tests    bool   // a task or subcommand that is named as tests
	Key      string // the same for a rerun in the same directory, with any wrappers and filters

	Proven    bool // if the line succeeds, it passed
	MaySkip   bool // the line may skip it
	OtherTree bool // it runs between `git stash` and `git stash pop`
	// LaterMayFail is set if the line's failure can come from a later command that is no check.
	LaterMayFail bool
	TimeLimit    time.Duration

	// Views are the ways in which its output reaches the agent. There is none if it is discarded or rewritten.
	Views          []View
	ErrorsDiverted bool
	// Guards counts the checks after it that run only if it passes.
	Guards int
	// SuccessEcho is a line that is printed only if it passes, and StatusEcho one with its exit status in place of `$?`.
	SuccessEcho, StatusEcho string

	dir, written string
}

func (f *Facts) addChecks(commands []Command) {
	var indexes []int
	for i, c := range commands {
		if isCheck(c) {
			indexes = append(indexes, i)
		}
	}
	if len(indexes) == 0 {
		return
	}
	last := indexes[len(indexes)-1]
	f.Check, f.Proves = true, !slices.ContainsFunc(indexes, func(i int) bool { return !commands[i].provenBySuccess })
	f.EditsBefore, f.EditsAfter = editsOf(commands[:last], commands[last]), editsOf(commands[last+1:], commands[last])
	f.OnlyChecksFail = slices.ContainsFunc(indexes, func(i int) bool { return commands[i].canFailLine }) &&
		!slices.ContainsFunc(commands, mayFailLine)
	for _, c := range commands {
		f.Echoes = append(f.Echoes, echoedLines(c)...)
	}
	indexes = indexes[max(len(indexes)-maxChecks, 0):]
	for n, i := range indexes {
		check := describeCheck(commands, i)
		for _, later := range indexes[n+1:] {
			if later < commands[i].guardsUntil {
				check.Guards++
			}
		}
		f.Checks = append(f.Checks, check)
	}
	f.Proves = f.Proves && !f.Checks[len(f.Checks)-1].OtherTree
}

// mayFailLine recognizes a command, other than a check, whose failure can be the line's.
func mayFailLine(c Command) bool {
	return c.canFailLine && (isProbe(c) || !isIncidental(c)) && !isCheck(c)
}

func describeCheck(commands []Command, i int) Check {
	c, before, after := commands[i], commands[:i], commands[i+1:]
	name, _ := nameCheck(c)
	check := Check{
		Tool: name.tool, Programs: []string{c.Program()}, Tests: AnyInList(nameParts(name.task), testWords),
		Key:    "cd " + Join([]string{c.Dir}) + " && " + rerunKey([]Command{c}),
		Proven: c.provenBySuccess, MaySkip: c.inBranch, LaterMayFail: slices.ContainsFunc(after, mayFailLine), TimeLimit: c.timeLimit,
		OtherTree:      slices.ContainsFunc(before, isStash) && slices.ContainsFunc(after, isStash),
		ErrorsDiverted: c.errorsDiverted, StatusEcho: statusEcho(c, after),
		dir: c.Dir, written: asWritten(c, before),
	}
	if c.written != nil {
		check.Programs, check.dir = append(check.Programs, c.written.Program()), c.written.Dir
	}
	if !c.background && !c.inSubstitution {
		check.Views = viewsOf(commands, i, View{})
	}
	for _, guarded := range commands[i+1 : max(c.guardsUntil, i+1)] {
		if lines := echoedLines(guarded); len(lines) > 0 {
			if timesEchoed(commands, lines[0]) == 1 {
				check.SuccessEcho = lines[0]
			}
			break
		}
	}
	return check
}

func isStash(c Command) bool {
	if c.Program() != "git" {
		return false
	}
	verb, args := gitOptions(c).Subcommand()
	return verb == "stash" && !HasAnyArg(args, "list show")
}

// echoedLines returns the lines that an echo prints to the agent, without the blank ones.
func echoedLines(c Command) (lines []string) {
	if c.Program() != "echo" || c.outFile != "" || c.inSubstitution {
		return nil
	}
	text, _ := c.output()
	for line := range strings.Lines(text) {
		lines = appendNew(lines, strings.TrimSpace(line))
	}
	return lines
}

func timesEchoed(commands []Command, line string) (times int) {
	for _, c := range commands {
		if slices.Contains(echoedLines(c), line) {
			times++
		}
	}
	return times
}

// statusEcho finds an echo of c's exit status directly after its pipeline.
func statusEcho(c Command, after []Command) string {
	next := slices.IndexFunc(after, func(later Command) bool { return later.pipeIn == 0 && len(later.Args) > 0 })
	if next < 0 || c.background || c.UnderXargs {
		return ""
	}
	for _, line := range echoedLines(after[next]) {
		if c.pipeOut != 0 && !c.pipefail && strings.Contains(line, "$?") {
			continue // That is the status of the last filter.
		}
		if c.pipeIn == 0 {
			line = strings.NewReplacer("${PIPESTATUS[0]}", "$?", "${pipestatus[1]}", "$?").Replace(line)
		}
		if strings.Count(line, "$") == 1 && strings.Contains(line, "$?") {
			return line
		}
	}
	return ""
}

// asWritten returns a command with what it needs in order to run again: its wrappers, variables and sourced files.
func asWritten(c Command, before []Command) string {
	if c.written != nil {
		c = *c.written
	}
	var words []string
	for _, earlier := range before {
		if InList(earlier.Program(), "source .") && len(earlier.Args) == 2 {
			file := earlier.Args[1]
			if path := earlier.Path(file); path != "" && earlier.Dir != c.Dir {
				file.Text = path
			}
			words = append(words, ".", quote(file), "&&")
		}
	}
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+quote(Word{value, strings.Contains(value, "$")}))
	}
	for _, arg := range c.Args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// quote leaves a word with a glob or a variable for the shell to expand.
func quote(w Word) string {
	if w.Dynamic {
		return w.Text
	}
	return strings.TrimPrefix(Join([]string{":", w.Text}), ": ") // Join would quote an `=` in the first word.
}

// Rerun returns a line that runs only the checks, from dir. It may hold secrets.
func (f Facts) Rerun(dir string) string {
	var parts, keys []string
	for _, check := range f.Checks {
		if slices.Contains(keys, check.Key) {
			continue
		}
		if check.dir != dir && check.dir != "" {
			dir = check.dir
			parts = append(parts, "cd "+Join([]string{dir}))
		}
		parts, keys = append(parts, check.written), append(keys, check.Key)
	}
	return strings.Join(parts, " && ")
}
