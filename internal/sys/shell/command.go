package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"reanchor/internal/text"
)

// Command is a simple command that a line would run, without wrappers such as sudo.
type Command struct {
	Args       []Word // empty for a bare redirection, or that of a compound command
	Dir        string // empty when it is not known
	redirects  []redirect
	Input      string   // a here-document, a here-string, or text that is piped in
	Source     Word     // the file that it reads as input
	Env        []string // NAME=VALUE, written before it or exported earlier
	UnderXargs bool     // xargs gives it more arguments
	written    *Command // the same with its wrappers, if it has any
	// guardsUntil is the index in the line up to which the later commands run only if this one succeeds.
	guardsUntil int
	position
}

// position describes a command's place in the line, and how it affects the line's exit status.
type position struct {
	provenBySuccess bool // if the line succeeds, the command ran and succeeded
	canFailLine     bool // if the command fails, that can be the line's status
	inCondition     bool // `set -e` does not apply
	inBranch        bool // it may be skipped although nothing failed
	inSubstitution  bool
	background      bool
	timeLimit       time.Duration // from `timeout`

	// The pipes of a line are numbered from 1.
	pipeIn, pipeOut int
	pipefail        bool   // its failure is also that of its pipeline
	outFile         string // the file that gets its output, as written
	errorsDiverted  bool   // its standard error goes to a file of its own
}

// divert notes where a redirection sends the output.
func (p *position) divert(r *syntax.Redirect, target Word) {
	switch r.Op {
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
		if r.N == nil || r.N.Value == "1" {
			p.outFile, p.pipeOut = target.Text, 0
		} else if r.N.Value == "2" {
			p.errorsDiverted = true
		}
	}
}

type redirect struct {
	op     syntax.RedirOperator
	target Word
}

// Program returns the command's name without its directory.
func (c Command) Program() string {
	if len(c.Args) == 0 {
		return ""
	}
	return filepath.Base(c.Args[0].Text)
}

// Path resolves w against the command's directory. It is empty when either is not known.
func (c Command) Path(w Word) string {
	switch {
	case w.Dynamic || w.Text == "" || w.Text == "-":
		return ""
	case filepath.IsAbs(w.Text):
		return filepath.Clean(w.Text)
	case c.Dir == "":
		return ""
	}
	return filepath.Join(c.Dir, w.Text)
}

// IsShell reports whether the program is a POSIX-like shell.
func (c Command) IsShell() bool { return InList(c.Program(), "sh bash zsh dash ksh ash") }

func (c Command) shellOptions() Options { return LeadingOptions(c.Args[1:], "-o -O --rcfile") }

// WrittenFiles returns the files that receive the command's output, and that output if it is known.
func (c Command) WrittenFiles() (files []Word, text string) {
	files = redirectTargets(c, syntax.RdrOut, syntax.AppOut, syntax.RdrClob)
	if c.Program() == "tee" {
		files = append(files, AllOptions(c.Args[1:], "").Operands...)
	}
	if len(files) > 0 {
		text, _ = c.output()
	}
	return files, text
}

// output returns the text that the command prints or the file that it copies, if the line shows it.
func (c Command) output() (text string, file Word) {
	switch c.Program() {
	case "echo", "printf":
		args := Texts(c.Args[1:])
		for len(args) > 0 && InList(args[0], `-e -n -ne -en -- %s %s\n %b %s;\n`) {
			args = args[1:]
		}
		return strings.ReplaceAll(strings.Join(args, " "), `\n`, "\n"), Word{}
	case "cat", "zcat", "gunzip", "gzip", "pv":
		if files := AllOptions(c.Args[1:], "").Operands; len(files) > 0 && files[0].Text != "-" {
			return "", files[0]
		}
		return c.Input, c.Source
	case "tee", "envsubst", "sed":
		return c.Input, c.Source
	case "pg_dump", "pg_dumpall", "mysqldump":
		return "", Word{c.Program(), true}
	}
	return "", Word{}
}

// InList reports whether name is in a list separated by spaces.
func InList(name, list string) bool { return text.InList(name, list, ' ') }

func AnyInList(names []string, list string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return InList(name, list) })
}

func appendNew[T comparable](list []T, items ...T) []T {
	var zero T
	for _, item := range items {
		if item != zero && len(list) < maxListed && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Options is an argument list, parsed as by getopt.
type Options struct {
	flags    []flag
	Operands []Word
}

type flag struct {
	name  string
	value Word
}

// AllOptions parses flags in any position. Those in valueFlags take a value.
func AllOptions(args []Word, valueFlags string) Options { return readOptions(args, valueFlags, true) }

// LeadingOptions is like AllOptions, but stops at the first operand.
func LeadingOptions(args []Word, valueFlags string) Options {
	return readOptions(args, valueFlags, false)
}

func readOptions(args []Word, valueFlags string, permute bool) (o Options) {
	for len(args) > 0 {
		arg := args[0]
		isFlag := len(arg.Text) > 1 && arg.Text[0] == '-'
		if !isFlag && !permute {
			break
		}
		args = args[1:]
		if arg.Text == "--" {
			break
		}
		if !isFlag {
			o.Operands = append(o.Operands, arg)
			continue
		}
		o.flags = append(o.flags, splitFlags(arg, valueFlags)...)
		last := &o.flags[len(o.flags)-1]
		hasValue := last.value.Text != "" || strings.HasSuffix(arg.Text, "=")
		if InList(last.name, valueFlags) && !hasValue && len(args) > 0 {
			last.value, args = args[0], args[1:]
		}
	}
	o.Operands = append(o.Operands, args...)
	return o
}

// splitFlags reads one argument: `--name=value`, or a cluster such as `-dmSname`.
func splitFlags(arg Word, valueFlags string) (flags []flag) {
	if name, value, _ := strings.Cut(arg.Text, "="); strings.HasPrefix(name, "--") || InList(name, valueFlags) {
		return []flag{{name, Word{value, arg.Dynamic}}}
	}
	for i := 1; i < len(arg.Text); i++ {
		name := "-" + arg.Text[i:i+1]
		if InList(name, valueFlags) {
			return append(flags, flag{name, Word{arg.Text[i+1:], arg.Dynamic}})
		}
		flags = append(flags, flag{name: name})
	}
	return flags
}

func (o Options) Has(names string) bool {
	return slices.ContainsFunc(o.flags, func(f flag) bool { return InList(f.name, names) })
}

// Value returns the value of the last of the named flags.
func (o Options) Value(names string) Word {
	for _, f := range slices.Backward(o.flags) {
		if InList(f.name, names) {
			return f.value
		}
	}
	return Word{}
}

// Values returns the values of all the named flags, in order.
func (o Options) Values(names string) (values []Word) {
	for _, f := range o.flags {
		if InList(f.name, names) {
			values = append(values, f.value)
		}
	}
	return values
}

// Subcommand splits the operands into a subcommand and its arguments.
func (o Options) Subcommand() (string, []Word) {
	if len(o.Operands) == 0 {
		return "", nil
	}
	return o.Operands[0].Text, o.Operands[1:]
}

// HasAnyArg reports whether any argument, up to its `=`, is among names.
func HasAnyArg(args []Word, names string) bool {
	return slices.ContainsFunc(args, func(w Word) bool {
		name, _, _ := strings.Cut(w.Text, "=")
		return InList(name, names)
	})
}

func skip(args []Word, n int) []Word { return args[min(n, len(args)):] }
