package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// copyWrites reads cp, mv, install and ln.
func (c Command) copyWrites(program string, opts Options) (writes []Write) {
	sources, target, last := opts.Operands, opts.Value("-t --target-directory"), len(opts.Operands)-1
	intoDirectory := true
	switch {
	case program == "install" && opts.Has("-d --directory"):
		return c.newDirectories(sources)
	case target.Text != "":
	case program == "ln" && last == 0:
		target = Word{Text: "."}
	case last < 1:
		return nil
	default:
		sources, target = sources[:last], sources[last]
		replaces := opts.Has("-T --no-target-directory") || program == "ln" && opts.Has("-n -h --no-dereference")
		intoDirectory = !replaces && c.receivesFiles(target, sources)
	}
	if program == "mv" {
		writes = c.writesTo(sources, true)
	}
	if intoDirectory {
		return append(writes, c.writesInto(target, sources)...)
	}
	return append(writes, c.writesTo([]Word{target}, false)...)
}

// receivesFiles reports whether the target of a copy is a directory to put the sources in.
func (c Command) receivesFiles(target Word, sources []Word) bool {
	return len(sources) > 1 || target.Text == "." || strings.HasSuffix(target.Text, "/") || isDirectory(c.Path(target))
}

// writesInto returns the paths that sources get in a directory, or the directory itself for those that are not known.
func (c Command) writesInto(dir Word, sources []Word) []Write {
	if c.pathOrGlob(dir) == "" {
		return nil
	}
	var files []Word
	for _, source := range sources[:min(len(sources), maxListed)] {
		names := []string{source.Text}
		if base := filepath.Base(source.Text); source.Dynamic && (isPattern(base) || !source.isGlob()) {
			// In the destination, the glob would match files that are not copied.
			names, _ = filepath.Glob(c.pathOrGlob(source))
		}
		if len(names) == 0 {
			files = append(files, dir)
		}
		for _, name := range names {
			files = append(files, Word{filepath.Join(dir.Text, filepath.Base(name)), dir.Dynamic})
		}
	}
	return c.writesTo(files, false)
}

func (c Command) rsyncWrites(opts Options) (writes []Write) {
	last := len(opts.Operands) - 1
	if last < 1 || opts.Has("-n --list-only") {
		return nil
	}
	sources, target := opts.Operands[:last], opts.Operands[last]
	isFiltered := opts.Has("-f --filter --exclude --exclude-from --files-from")
	if opts.Has("--remove-source-files") {
		writes = c.writesTo(slices.DeleteFunc(slices.Clone(sources), isRemote), !isFiltered)
	}
	if isRemote(target) {
		return writes
	}
	intoDirectory := c.receivesFiles(target, sources)
	for _, source := range sources {
		found := c.writesTo([]Word{target}, false)
		// A source that ends in a slash stands for its contents.
		if intoDirectory && !strings.HasSuffix(source.Text, "/") {
			found = c.writesInto(target, []Word{source})
		}
		for _, write := range found {
			writes = append(writes, Write{write.Path, opts.Has(rsyncDeleteFlags) && !isFiltered && !source.Dynamic})
		}
	}
	return writes
}

func isRemote(w Word) bool {
	first, _, _ := strings.Cut(w.Text, "/")
	return strings.Contains(first, ":")
}
