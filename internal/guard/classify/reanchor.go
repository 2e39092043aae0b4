package classify

import (
	"os"
	"slices"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// reanchor reports the subcommands that are the person's alone, and a wide restore.
func (s *scanner) reanchor(c call) {
	opts := shell.AllOptions(c.args(), "--run --say")
	subcommand, _ := opts.Subcommand()
	if shell.InList(subcommand, "say approve") || subcommand == "resume" && opts.Has("--say") {
		s.add(Finding{Action: protocol.Impersonate, Target: "reanchor " + subcommand})
	}
	s.restore(c)
}

// restore reports a `reanchor restore` that goes beyond the paths that it names.
func (s *scanner) restore(c call) {
	opts, isRestore := c.RestoreOptions()
	if !isRestore || len(opts.Operands) == 0 {
		return
	}
	isWide := func(w shell.Word) bool {
		path := c.Path(w)
		if path == "" || fsutil.IsWithin(repository(c.Dir).Root, path) {
			return true
		}
		info, err := os.Lstat(path)
		isDir := err == nil && info.IsDir()
		_, resolved := resolveExisting(path)
		root := repository(resolved).Root
		return isDir && (opts.Has("--delete") || root == "" || root == resolved)
	}
	if paths := opts.Operands[1:]; len(paths) == 0 || slices.ContainsFunc(paths, isWide) {
		s.report(c, protocol.Delete, "reanchor", "restore", targetText(opts.Operands[0]))
	}
}
