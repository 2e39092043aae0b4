package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fileViewer describes a program that shows the files among its operands.
type fileViewer struct {
	names       string
	valueFlags  string
	scriptFlags string // if set, the first operand is a script or pattern unless one of these is given
	quietFlags  string // flags with which the contents are not shown
}

const (
	sedValueFlags    = "-e -f -l --expression --file"
	copyValueFlags   = "-t -m -o -g -S --target-directory"
	rsyncValueFlags  = "-e -f --rsh --exclude --include --filter --exclude-from --include-from --files-from --link-dest --chmod"
	rsyncDeleteFlags = "--del --delete --delete-before --delete-after"
)

var fileViewers = [...]fileViewer{
	{names: "cat tac more"},
	{names: "less", valueFlags: "-p -x -P"},
	{names: "head tail", valueFlags: "-n -c --lines --bytes"},
	{names: "bat batcat", valueFlags: "-l -r -H --language --line-range --style --theme --paging --color"},
	{names: "nl", valueFlags: "-b -n -s -w -v -i"},
	{names: "sed gsed", valueFlags: sedValueFlags, scriptFlags: "-e -f --expression --file", quietFlags: "-i --in-place"},
	{names: "awk gawk mawk", valueFlags: "-F -v -f", scriptFlags: "-f"},
	{
		names: "grep egrep fgrep", valueFlags: "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context",
		scriptFlags: "-e -f --regexp --file", quietFlags: "-q -l -L -c -r -R --quiet --count --files-with-matches --recursive",
	},
	{
		names:       "rg",
		valueFlags:  "-e -f -m -A -B -C -g -t -T -r -j -M --regexp --file --glob --type --max-count --context --color --sort --max-depth",
		scriptFlags: "-e -f --regexp --file", quietFlags: "-q -l -c --quiet --count --files --files-with-matches",
	},
}

func (r fileViewer) files(opts Options) []Word {
	if r.scriptFlags != "" && !opts.Has(r.scriptFlags) {
		return skip(opts.Operands, 1)
	}
	return opts.Operands
}

func filesRead(c Command) []Word {
	files := redirectTargets(c, syntax.RdrIn)
	for _, r := range &fileViewers {
		if !InList(c.Program(), r.names) {
			continue
		}
		if opts := AllOptions(c.Args[1:], r.valueFlags); !opts.Has(r.quietFlags) {
			files = append(files, r.files(opts)...)
		}
	}
	return slices.DeleteFunc(files, func(w Word) bool {
		return w.Text == "." || strings.HasSuffix(w.Text, "/") || strings.HasPrefix(w.Text, "+")
	})
}

func filesWritten(c Command) []Word {
	files := redirectTargets(c, syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll)
	switch c.Program() {
	case "tee", "rm":
		files = append(files, AllOptions(c.Args[1:], "").Operands...)
	case "touch", "truncate":
		files = append(files, AllOptions(c.Args[1:], "-d -r -t -s --date --reference --size").Operands...)
	case "sed", "gsed", "perl", "ruby":
		files = append(files, editedInPlace(c)...)
	case "cp", "mv", "install", "ln":
		files = append(files, destinations(AllOptions(c.Args[1:], copyValueFlags))...)
	}
	return files
}

func editedInPlace(c Command) []Word {
	var plain []Word
	for _, arg := range c.Args[1:] {
		if strings.HasPrefix(arg.Text, "-i") {
			arg.Text = "-i" // the rest is a backup's suffix
		}
		if arg.Text != "" { // BSD sed takes an empty suffix as an argument
			plain = append(plain, arg)
		}
	}
	opts, scriptFlags := AllOptions(plain, sedValueFlags), "-e -f --expression --file"
	if InList(c.Program(), "perl ruby") { // The flags after a script's name are the script's.
		opts, scriptFlags = LeadingOptions(plain, "-e -E -F -I -M -m -r"), "-e -E"
	}
	if !opts.Has("-i --in-place") {
		return nil
	}
	return fileViewer{scriptFlags: scriptFlags}.files(opts)
}

func destinations(opts Options) (files []Word) {
	sources, target := opts.Operands, opts.Value("-t --target-directory")
	if target.Text == "" {
		if len(sources) < 2 {
			return nil
		}
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		if len(sources) == 1 && target.Text != "." && !strings.HasSuffix(target.Text, "/") {
			return []Word{target}
		}
	}
	for _, source := range sources {
		files = append(files, Word{filepath.Join(target.Text, filepath.Base(source.Text)), target.Dynamic || source.Dynamic})
	}
	return files
}

func dirsEntered(c Command) []Word {
	switch c.Program() {
	case "cd", "pushd":
		return LeadingOptions(c.Args[1:], "").Operands
	case "git":
		if gitOptions(c).Has("-C") {
			return []Word{{Text: gitDir(c)}}
		}
	}
	return nil
}

// gitDir returns the directory in which a git command works.
func gitDir(c Command) string {
	for _, dir := range gitOptions(c).Values("-C") {
		c.Dir = c.Path(dir)
	}
	return c.Dir
}

func ddOutput(args []Word) []Word {
	for _, arg := range args {
		if file, isOutput := strings.CutPrefix(arg.Text, "of="); isOutput {
			return []Word{{file, arg.Dynamic}}
		}
	}
	return nil
}

// splitFind separates the directories that find searches from its tests and actions.
func splitFind(args []Word) (roots, expression []Word) {
	first := slices.IndexFunc(args, func(w Word) bool { return strings.HasPrefix(w.Text, "-") || InList(w.Text, "( !") })
	switch {
	case first < 0:
		return args, nil
	case first == 0:
		return []Word{{Text: "."}}, args
	}
	return args[:first], args[first:]
}

func redirectTargets(c Command, ops ...syntax.RedirOperator) (files []Word) {
	for _, r := range c.redirects {
		if slices.Contains(ops, r.op) {
			files = append(files, r.target)
		}
	}
	return files
}

func appendPaths(paths []string, c Command, files []Word) []string {
	for _, file := range files {
		if path := c.Path(file); !isDevice(path) {
			paths = appendNew(paths, path)
		}
	}
	return paths
}

func isDevice(path string) bool {
	return strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/")
}
