package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is a simple command that a line would run, with its wrappers taken off.
type Command struct {
	Args       []Word // empty for a bare redirection, or that of a compound command
	Dir        string // empty when it is not known
	redirects  []redirect
	Input      string   // a here-document, a here-string, or text that is piped in
	Source     Word     // the file that is its input, if one is
	Env        []string // NAME=VALUE settings that are written before it or exported earlier
	UnderXargs bool     // xargs gives it more arguments
	position
}

// position is how a command's place in the line ties it to the line's exit status.
type position struct {
	provenBySuccess bool // if the line succeeds, the command ran and succeeded
	canFailLine     bool // if the command fails, that can be the line's status
	inCondition     bool // it is part of a condition, where `set -e` has no force
	piped           bool // it reads another command's output
	inSubstitution  bool // it is in a substitution
	background      bool // it runs in the background
}

type redirect struct {
	op     syntax.RedirOperator
	target Word
}

// Program is the command's name without its directory.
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

// IsShell reports whether the program reads scripts of this language.
func (c Command) IsShell() bool { return InList(c.Program(), "sh bash zsh dash ksh ash") }

func (c Command) shellOptions() Options { return LeadingOptions(c.Args[1:], "-o -O --rcfile") }

// WrittenFiles lists the files that the command's text is sent to, and that text as far as it is known.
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

// output is the text that the command prints, or the file that it copies, where the line tells.
func (c Command) output() (text string, file Word) {
	switch c.Program() {
	case "echo", "printf":
		args := Texts(c.Args[1:])
		for len(args) > 0 && (InList(args[0], `-e -n -ne -en -- %s %s\n %b %s;\n`)) {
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

// InList reports whether name is in a list separated by spaces. Such lists cost nothing at start-up.
func InList(name, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == name {
			return name != ""
		}
	}
	return false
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
