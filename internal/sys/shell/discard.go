package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"
)

// Discard describes the files that a command removes, overwrites or reverts. Nothing is looked up on disk.
type Discard struct {
	Path      string // absolute
	Pattern   string // if set, it is about what matches this below Path
	Recursive bool   // it is also about the files in a directory
	WholeTree bool   // it is about the whole worktree that Path is in
	// Names and SparedNames are patterns for the names of files, as find and git clean take them.
	Names, SparedNames []string

	SparesTracked, SparesUntracked, SparesIgnored bool

	ByGit           bool // git picks the files by their state, so the command's author may not know which
	RemovesWorktree bool // it may name any linked worktree
	Moves           bool // the files are only moved, and so not destroyed
}

// Covers reports whether the file at an absolute path is among those that are named.
func (d Discard) Covers(path string) bool {
	below, isBelow := strings.CutPrefix(path, strings.TrimSuffix(d.Path, "/")+"/")
	isNamed := path == d.Path || isBelow && d.Recursive
	if d.Pattern != "" {
		isNamed = isBelow && d.matches(below)
	}
	if !isNamed {
		return false
	}
	hasName := func(pattern string) bool {
		return doublestar.MatchUnvalidated("**/"+strings.Trim(pattern, "/")+"{,/**}", below)
	}
	return (d.Names == nil || slices.ContainsFunc(d.Names, hasName)) && !slices.ContainsFunc(d.SparedNames, hasName)
}

func (d Discard) matches(path string) bool {
	pattern := d.Pattern
	if d.ByGit && strings.HasPrefix(pattern, "*") {
		pattern = "**/" + pattern // Git's star matches slashes too.
	} else if strings.HasPrefix(path, ".") && strings.ContainsAny(pattern[:1], "*?") {
		return false // The shell's does not match a leading dot.
	}
	return doublestar.MatchUnvalidated(pattern, path) || d.Recursive && doublestar.MatchUnvalidated(pattern+"/**", path)
}

// Discards lists what the command is known to discard. Paths that are known only at run time are left out.
func (c Command) Discards() []Discard {
	found := c.discardsOf(redirectTargets(c, syntax.RdrOut, syntax.RdrClob, syntax.RdrAll), Discard{})
	if len(c.Args) == 0 || c.onlyPretends() {
		return found
	}
	return append(found, c.discardsByProgram()...)
}

func (c Command) discardsByProgram() []Discard {
	args := c.Args[1:]
	switch c.Program() {
	case "rm", "unlink":
		opts := AllOptions(args, "")
		return c.discardsOf(opts.Operands, Discard{Recursive: opts.Has("-r -R --recursive")})
	case "rimraf":
		return c.discardsOf(AllOptions(args, "").Operands, Discard{Recursive: true})
	case "shred", "truncate":
		return c.discardsOf(AllOptions(args, "-n -r -s").Operands, Discard{})
	case "tee":
		if opts := AllOptions(args, ""); !opts.Has("-a --append") {
			return c.discardsOf(opts.Operands, Discard{})
		}
	case "dd":
		return c.discardsOf(ddOutput(args), Discard{})
	case "cp", "mv", "install", "ln":
		return c.copyDiscards(AllOptions(args, copyValueFlags))
	case "rsync":
		opts := AllOptions(args, rsyncValueFlags)
		if last := len(opts.Operands) - 1; last > 0 && opts.Has(rsyncDeleteFlags) && !opts.Has("-n") {
			return c.discardsOf(opts.Operands[last:], Discard{Recursive: true, SparedNames: Texts(opts.Values("--exclude"))})
		}
	case "find":
		return c.findDiscards()
	case "git":
		return c.gitDiscards()
	}
	return nil
}

// discardsOf returns a copy of kind for each path.
func (c Command) discardsOf(paths []Word, kind Discard) (found []Discard) {
	for _, w := range paths[:min(len(paths), maxListed)] {
		kind.Pattern = ""
		if (Word{w.Text, w.Dynamic || kind.ByGit}).isGlob() {
			dir, pattern := doublestar.SplitPattern(strings.TrimSuffix(w.Text, "/"))
			w, kind.Pattern = Word{Text: dir}, pattern
		}
		kind.Path = c.Path(w)
		if kind.Path != "" && !strings.HasPrefix(kind.Path, "/dev/") {
			found = append(found, kind)
		}
	}
	return found
}

func (c Command) copyDiscards(opts Options) (found []Discard) {
	last := len(opts.Operands) - 1
	if c.Program() == "mv" && last > 0 {
		found = c.discardsOf(opts.Operands[:last], Discard{Recursive: true, Moves: true})
	}
	if opts.Has("-n --no-clobber -b --backup") || c.Program() == "ln" && !opts.Has("-f --force") {
		return found
	}
	targets := destinations(opts)
	if last == 1 { // Only the disk could tell whether the last operand is a directory.
		source, dir := opts.Operands[0], opts.Operands[1]
		targets = append(targets, Word{filepath.Join(dir.Text, filepath.Base(source.Text)), dir.Dynamic || source.Dynamic})
	}
	return append(found, c.discardsOf(targets, Discard{})...)
}

// findDiscards goes by the tests of names. Where others decide, it cannot tell which files go.
func (c Command) findDiscards() []Discard {
	args := c.Args[1:]
	roots, expression := splitFind(args)
	kind := Discard{Recursive: true}
	for rest := expression; len(rest) > 0; rest = rest[1:] {
		switch test := rest[0].Text; {
		case test == "-delete", InList(test, "-exec -execdir") && len(rest) > 1 && filepath.Base(rest[1].Text) == "rm":
			return c.discardsOf(roots, kind)
		case InList(test, "-name -iname") && len(rest) > 1:
			kind.Names, rest = append(kind.Names, rest[1].Text), rest[1:]
		case InList(test, "-type -mindepth -maxdepth") && len(rest) > 1:
			rest = rest[1:]
		case InList(test, "-size -mtime -mmin -newer") && HasAnyArg(args, "-name -iname") && len(rest) > 1:
			rest = rest[1:]
		case !InList(test, "( ) -o -depth -print -prune"):
			return nil
		}
	}
	return nil
}

func (c Command) gitDiscards() []Discard {
	c.Dir = gitDir(c)
	verb, args := gitOptions(c).Subcommand()
	opts := AllOptions(args, "-e --exclude -s --source -b -B -c -C")
	here, forced := []Word{{Text: "."}}, opts.Has("-f --force --discard-changes")
	changes := Discard{Recursive: true, SparesUntracked: true, SparesIgnored: true, ByGit: true}
	allChanges := changes
	allChanges.WholeTree = true
	switch first, rest := opts.Subcommand(); {
	case verb == "reset" && opts.Has("--hard"), InList(verb, "checkout switch") && forced && !HasAnyArg(args, "--"),
		InList(verb, "checkout restore") && HasAnyArg(args, ":/"):
		return c.discardsOf(here, allChanges)
	case verb == "checkout" && !opts.Has("-b -B"), verb == "restore" && (!opts.Has("--staged -S") || opts.Has("--worktree -W")):
		return c.discardsOf(opts.Operands, changes) // A branch's name matches no file.
	case verb == "rm" && forced && !opts.Has("--cached -n"):
		return c.discardsOf(opts.Operands, Discard{Recursive: true, SparesUntracked: true, SparesIgnored: true})
	case verb == "clean" && forced && !opts.Has("-n"):
		if first != "" {
			here = opts.Operands
		}
		return c.discardsOf(here, Discard{
			Recursive: true, SparesTracked: true, SparesUntracked: opts.Has("-X"), SparesIgnored: !opts.Has("-x -X"),
			SparedNames: Texts(opts.Values("-e --exclude")), ByGit: true,
		})
	case verb == "worktree" && first == "remove":
		// Without --force git refuses a dirty worktree, but not one with ignored files.
		kind := Discard{Recursive: true, SparesTracked: !forced, SparesUntracked: !forced, ByGit: true, RemovesWorktree: true}
		if found := c.discardsOf(rest, kind); found != nil {
			return found
		}
		return c.discardsOf(here, Discard{RemovesWorktree: true, ByGit: true})
	}
	return nil
}

// writesUnnamedFiles reports whether the command may change a file that Facts.Writes lacks.
func (c Command) writesUnnamedFiles() bool {
	written, program := filesWritten(c), c.Program()
	switch {
	case slices.ContainsFunc(written, func(w Word) bool { return c.Path(w) == "" && w.Text != "-" }):
		return true
	case isCheck(c): // It runs the project's own code, which may clean up or update snapshots.
		return true
	case InList(program, namesItsFiles):
		return c.UnderXargs
	case InList(program, "curl wget sort"):
		return program == "wget" || AllOptions(c.Args[1:], "").Has("-o -O --output")
	}
	c.redirects = nil
	return c.edits(Command{}) != NoEdits && (c.changes() != ChangesNothing || program == "git") && program != "reanchor"
}

const namesItsFiles = "rm tee touch truncate sed gsed cp mv install ln"

// mayRemove reports whether the command removes files, or runs a script from the line that may.
func (c Command) mayRemove() bool {
	return InList(c.Program(), "rm unlink rimraf shred") || c.Program() == "find" && HasAnyArg(c.Args, "-delete rm") || c.changes() == RunsScript
}

// restores reports whether the command is `reanchor restore`, with a checkpoint to restore.
func (c Command) restores() bool {
	opts, isRestore := c.RestoreOptions()
	return isRestore && len(opts.Operands) > 0
}

// RestoreOptions returns the arguments of a `reanchor restore` that may write to a worktree.
func (c Command) RestoreOptions() (opts Options, isRestore bool) {
	if c.Program() != "reanchor" {
		return Options{}, false
	}
	opts = AllOptions(c.Args[1:], "--run --to")
	subcommand, rest := opts.Subcommand()
	opts.Operands = rest
	isOn := func(flag string) bool { return opts.Has(flag) && opts.Value(flag).Text == "" }
	return opts, subcommand == "restore" && !isOn("--diff") && !isOn("--help") && !isOn("-h") && opts.Value("--to").Text == ""
}
