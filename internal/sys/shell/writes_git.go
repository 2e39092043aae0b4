package shell

import (
	"os"
	"path/filepath"
	"strings"
)

func (c Command) gitWrites(contents map[string]string) []Write {
	verb, args := gitOptions(c).Subcommand()
	if verb == "apply" {
		return c.gitApplyWrites(args, contents)
	}
	c.Dir = gitDir(c)
	opts := AllOptions(args, "-s --source -b -B -e --exclude")
	switch {
	case opts.Has("-n"):
	case verb == "mv":
		return c.copyWrites(verb, opts)
	case verb == "rm" && !opts.Has("--cached"):
		return c.writesTo(pathspecs(opts.Operands), opts.Has("-r"))
	case verb == "clean":
		return c.writesTo(pathspecs(opts.Operands), false)
	case verb == "restore" && isOtherRevision(opts.Value("-s --source")) && (!opts.Has("--staged -S") || opts.Has("--worktree -W")):
		return c.writesTo(pathspecs(opts.Operands), true)
	case verb == "checkout" && len(opts.Operands) > 1 && !opts.Has("-b -B") && isOtherRevision(opts.Operands[0]):
		_, paths := cutAtDashes(args)
		if len(paths) == len(opts.Operands)-1 || paths == nil && !c.mayBePath(opts.Operands[0]) {
			return c.writesTo(pathspecs(opts.Operands[1:]), true)
		}
	}
	return nil
}

// isOtherRevision is false for HEAD, from which a checkout only puts files back.
func isOtherRevision(w Word) bool { return w.Text != "" && !InList(w.Text, "HEAD @") }

// mayBePath tells a path from a revision. A file that is being put back may not exist, so an extension counts too.
func (c Command) mayBePath(w Word) bool {
	_, err := os.Lstat(c.Path(w))
	return err == nil || w.Dynamic || strings.Trim(filepath.Ext(w.Text), ".0123456789") != ""
}

// pathspecs returns git's pathspecs as globs. It returns none if one has magic such as ":!", which may exclude files.
func pathspecs(words []Word) (paths []Word) {
	for _, w := range words {
		if strings.HasPrefix(w.Text, ":") {
			return nil
		}
		if !w.Dynamic && strings.HasPrefix(w.Text, "*") {
			w.Text = "**/" + w.Text // Git's star matches slashes too.
		}
		paths = append(paths, w)
	}
	return paths
}
