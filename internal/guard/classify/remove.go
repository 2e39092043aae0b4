package classify

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

func (s *scanner) rm(c call) {
	if shell.AllOptions(c.args(), "").Has("-r -R --recursive") {
		s.removeOperands(c)
	}
}

func (s *scanner) removeOperands(c call) {
	operands := shell.AllOptions(c.args(), "").Operands
	for _, operand := range operands {
		s.removeTree(c.forOneOf(operands, operand), operand, true)
	}
}

// removeTree reports the removal of everything under a path, and of the path itself if whole is set.
func (s *scanner) removeTree(c call, w shell.Word, whole bool) {
	if c.inContainer && c.host == "" || w.Text == "" {
		return
	}
	known := w
	if w.Dynamic { // Judge it by its literal prefix.
		cut := max(strings.IndexAny(w.Text, "$`*?[{"), 0)
		if cut == 0 && !strings.ContainsAny(w.Text[:1], "*?[{~") {
			return
		}
		known = shell.Word{Text: w.Text[:cut] + "_"}
		if strings.HasPrefix(w.Text, "~") {
			known.Text = "/" + known.Text
		}
	}
	path := c.Path(known)
	if !whole && path != "" {
		path = filepath.Join(path, "_")
	}
	if c.host != "" {
		if !isTempOrCache(path) {
			s.report(c, protocol.Delete, c.host+":"+targetText(w))
		}
		return
	}
	if path != "" && s.isProtectedPath(path) {
		if !w.Dynamic {
			w.Text = c.Path(w)
		}
		s.report(c, protocol.Delete, targetText(w))
	}
}

// isProtectedPath reports whether path is a worktree, its .git, or outside the worktrees and not temporary.
func (s *scanner) isProtectedPath(path string) bool {
	var roots []string
	if here := cmp.Or(s.Worktree, s.Dir); !s.isThrowaway(here) {
		roots = append(roots, here)
	}
	if s.RunDir != "" {
		roots = append(roots, cmp.Or(repository(s.RunDir).Root, s.RunDir))
	}
	for _, resolve := range []func(string) string{filepath.Clean, fsutil.ResolveParent} {
		path := resolve(path)
		if slices.ContainsFunc(roots, func(root string) bool { return fsutil.IsWithin(root, path) || path == filepath.Join(root, ".git") }) {
			return true
		}
		if slices.ContainsFunc(roots, func(root string) bool { return isInside(path, root) }) || isTempOrCache(path) {
			return false
		}
	}
	return true
}

// find handles -delete and -exec. The {} of -exec stands for an unknown file under each root.
func (s *scanner) find(c call) {
	args := c.args()
	for len(args) > 0 && shell.InList(args[0].Text, "-H -L -P") {
		args = args[1:]
	}
	roots := args
	if i := slices.IndexFunc(args, func(w shell.Word) bool { return isFlag(w) || shell.InList(w.Text, "( !") }); i >= 0 {
		roots = args[:i]
	}
	if len(roots) == 0 {
		roots = splitWords(".")
	}
	const execs = "-exec -execdir -ok -okdir"
	removes := shell.HasAnyArg(args, "-delete")
	for rest := argsAfter(args, execs); len(rest) > 0; rest = argsAfter(rest, execs) {
		var inner []shell.Word
		for ; len(rest) > 0 && !shell.InList(rest[0].Text, "; +"); rest = rest[1:] {
			text := strings.ReplaceAll(rest[0].Text, "{}", "${item}")
			inner = append(inner, shell.Word{Text: text, Dynamic: rest[0].Dynamic || text != rest[0].Text})
		}
		removes = removes || len(inner) > 0 && c.withArgs(inner).name() == "rm"
		s.derivedCommand(c.withArgs(inner).withWords(c.Args[:1], roots))
	}
	if removes {
		for _, root := range roots {
			s.removeTree(c, root, false)
		}
	}
}

// copyFiles handles rsync and scp: a copy to another host, and a local one that deletes what the source lacks.
func (s *scanner) copyFiles(c call) {
	valueFlags := "-e -f --rsh --exclude --include --filter --exclude-from"
	if c.name() == "scp" {
		valueFlags = "-P -i -o -F -J -l"
	}
	opts := shell.AllOptions(c.args(), valueFlags)
	if len(opts.Operands) < 2 || opts.Has("-n --list-only") {
		return
	}
	last := opts.Operands[len(opts.Operands)-1]
	if host, _, remote := strings.Cut(last.Text, ":"); remote && !strings.Contains(host, "/") {
		if !isLocalHost(hostOf(last)) {
			s.report(c, protocol.Deploy, hostOf(last))
		}
	} else if hasFlag(c.args(), "--del|--delete*") {
		s.removeTree(c, last, false)
	}
}
