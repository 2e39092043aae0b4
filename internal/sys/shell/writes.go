package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Write is a path that a command line creates, changes, moves away or removes.
type Write struct {
	Path      string // absolute and clean; it may hold a glob
	Recursive bool   // everything under Path goes or changes too
}

// Writes returns the writes that a line shows, leaving out the paths that are known only at run time. Putting a file
// back, as `git restore` does, is no write. A command that changes only some files under a directory, and does not
// say which, writes to that directory without Recursive.
//
// It looks at the disk only where the meaning depends on it: the destination of a copy, a glob among its sources,
// the operands of mkdir, and whether the first operand of `git checkout` is a path.
func Writes(line, dir string) (writes []Write) {
	commands, _ := flatten(line, dir) // What was read before an error is still known.
	contents := map[string]string{}   // of the files that the line has written, one of which may be a patch
	for _, c := range commands {
		writes = appendNew(writes, c.writes(contents)...)
		files, content := c.WrittenFiles()
		for _, file := range files {
			if path := c.Path(file); path != "" {
				contents[path] = content
			}
		}
	}
	return writes
}

func (c Command) writes(contents map[string]string) []Write {
	targets := redirectTargets(c, syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll)
	for _, target := range redirectTargets(c, syntax.DplOut) {
		if strings.Trim(target.Text, "0123456789-") != "" { // `>&file`, and not `2>&1`
			targets = append(targets, target)
		}
	}
	writes := c.writesTo(targets, false)
	if len(c.Args) == 0 || c.onlyPretends() {
		return writes
	}
	c.redirects, c.Args = nil, expandBraces(c.Args)
	if c.UnderXargs && !slices.ContainsFunc(c.Args, func(w Word) bool { return strings.Contains(w.Text, "${item}") }) {
		c.Args = append(c.Args, Word{"${item}", true}) // So the last operand that is written is no destination.
	}
	return append(writes, c.writesByProgram(contents)...)
}

func (c Command) writesByProgram(contents map[string]string) []Write {
	if len(c.Args) == 0 {
		return nil
	}
	args := c.Args[1:]
	switch program := c.Program(); program {
	case "rm", "rmdir", "unlink", "shred", "sponge", "rimraf", "trash":
		opts := AllOptions(args, "-n -s")
		return c.writesTo(opts.Operands, opts.Has("-r -R --recursive") || InList(program, "rimraf trash"))
	case "mkdir":
		return c.newDirectories(AllOptions(args, "-m --mode").Operands)
	case "chmod", "chown", "chgrp":
		opts := AllOptions(args, "--reference")
		// A mode such as -x looks like a flag.
		if !opts.Has("--reference -r -w -x") {
			opts.Operands = skip(opts.Operands, 1)
		}
		return c.writesTo(opts.Operands, opts.Has("-R --recursive"))
	case "cp", "mv", "install", "ln":
		return c.copyWrites(program, AllOptions(args, copyValueFlags))
	case "rsync":
		return c.rsyncWrites(AllOptions(args, rsyncValueFlags))
	case "find":
		return c.findWrites()
	case "git":
		return c.gitWrites(contents)
	case "apply_patch", "applypatch":
		return c.agentPatchWrites(args, contents)
	case "patch":
		return c.patchWrites(contents)
	}
	return c.writesTo(slices.Concat(filesWritten(c), outputFiles(c), rewrittenFiles(c)), false)
}

func (c Command) writesTo(paths []Word, recursive bool) (writes []Write) {
	for _, w := range paths[:min(len(paths), maxListed)] {
		if path := c.pathOrGlob(w); path != "" && !isDevice(path) {
			writes = append(writes, Write{path, recursive})
		}
	}
	return writes
}

func (c Command) pathOrGlob(w Word) string { return c.Path(Word{w.Text, w.Dynamic && !w.isGlob()}) }

// newDirectories leaves out those that exist, because `mkdir -p` does nothing to them.
func (c Command) newDirectories(dirs []Word) []Write {
	return slices.DeleteFunc(c.writesTo(dirs, false), func(w Write) bool { return isDirectory(w.Path) })
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// expandBraces expands lists such as a.{go,bak}, because they change the number of operands.
func expandBraces(words []Word) (expanded []Word) {
	for _, w := range words {
		before, rest, _ := strings.Cut(w.Text, "{")
		list, after, closed := strings.Cut(rest, "}")
		if !w.isGlob() || !closed || !strings.Contains(list, ",") || strings.Contains(list+after, "{") || len(w.Text) > maxValue {
			expanded = append(expanded, w)
			continue
		}
		for item := range strings.SplitSeq(list, ",") {
			text := before + item + after
			expanded = append(expanded, Word{text, isPattern(text)})
		}
		if len(expanded) > maxListed {
			return words
		}
	}
	return expanded
}

// findWrites takes the directories that find searches for the files that it finds.
func (c Command) findWrites() (writes []Write) {
	roots, expression := splitFind(c.Args[1:])
	start := slices.IndexFunc(expression, func(w Word) bool { return InList(w.Text, "-delete -exec -execdir") })
	if start < 0 {
		return nil
	}
	findsAll := !slices.ContainsFunc(expression[:start], func(w Word) bool { return !InList(w.Text, "-depth -print -mindepth 1 -type f") })
	if expression[start].Text == "-delete" {
		return c.writesTo(roots, findsAll)
	}
	action := expression[start+1:]
	if end := slices.IndexFunc(action, func(w Word) bool { return InList(w.Text, "; +") }); end >= 0 {
		action = action[:end]
	}
	if len(action) == 0 || action[0].Text == "{}" || filepath.Base(action[0].Text) == "find" {
		return nil
	}
	for _, root := range roots[:min(len(roots), maxLoopItems)] {
		inner := Command{Dir: c.Dir}
		for _, arg := range action {
			if arg.Text == "{}" {
				arg = root
			} else if strings.Contains(arg.Text, "{}") {
				arg = Word{"${item}", true}
			}
			inner.Args = append(inner.Args, arg)
		}
		for _, write := range inner.writesByProgram(nil) {
			if isRoot := write.Path == c.pathOrGlob(root); isRoot || expression[start].Text == "-exec" {
				writes = append(writes, Write{write.Path, isRoot && findsAll})
			}
		}
	}
	return writes
}
