package classify

import (
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	interpreters     = "python node tsx ts-node ruby php perl deno pwsh"
	scriptExtensions = ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .php .pl .ps1"
)

func isScriptName(name string) bool {
	return strings.HasPrefix(name, "./") || strings.Contains(name, "bin/") || shell.InList(filepath.Ext(name), scriptExtensions)
}

// recordWrites keeps what a command writes to a file, which a later one may run.
func (s *scanner) recordWrites(c call) {
	files, content := c.WrittenFiles()
	for _, file := range files {
		if path := c.Path(file); path != "" && content != "" && len(s.files[path]) < maxFile {
			s.cacheFile(path, s.files[path]+content+"\n") // whether it appends or not, all of it counts
		}
	}
}

func (s *scanner) cacheFile(path, content string) {
	if s.files == nil {
		s.files = map[string]string{}
	}
	s.files[path] = content
}

// readFile gives a regular file's text, or nothing.
func (s *scanner) readFile(path string) string {
	content, known := s.files[path]
	if !known && path != "" && s.filesRead < maxFiles {
		s.filesRead++
		content, _ = text.ReadFile(path, maxFile)
		s.cacheFile(path, content)
	}
	return content
}

// locate gives the path of a file that c names. One under an unknown directory, as in
// "$(dirname "$0")/x.sh", is looked for in the line's own.
func (s *scanner) locate(c call, w shell.Word) string {
	if c.host != "" || c.inContainer {
		return ""
	}
	if c.Dir == "" {
		c.Dir = s.Dir
	}
	if i := strings.LastIndex(w.Text, ")/"); w.Dynamic && i >= 0 {
		w = shell.Word{Text: w.Text[i+2:]}
	}
	return c.Path(w)
}

// readScript reads a file of commands, unless c itself came from another: one level is read.
func (s *scanner) readScript(c call, path string) string {
	if c.sourceFile != "" && c.sourceFile != path {
		return ""
	}
	return s.readFile(path)
}

// expandOnce runs look, unless it is already running under that key.
func (s *scanner) expandOnce(key string, scan func()) {
	if !slices.Contains(s.expanding, key) && len(s.expanding) < maxDepth {
		s.expanding = append(s.expanding, key)
		scan()
		s.expanding = s.expanding[:len(s.expanding)-1]
	}
}

// localScript looks at a command that no table knows, which may be one of the project's scripts.
func (s *scanner) localScript(c call) {
	args, name := c.Args, strings.TrimRight(c.name(), "0123456789.")
	isShell := c.IsShell() || shell.InList(c.Program(), "source .")
	if isShell || shell.InList(name, interpreters) {
		opts := shell.LeadingOptions(c.args(), "-o -r --require --import --loader")
		args = opts.Operands
		if isShell && (len(args) == 0 || opts.Has("-s")) {
			args = append([]shell.Word{c.Source}, args...)
			if c.host != "" && c.sourceFile == "" { // the script is on this machine
				s.script(s.readFile(shell.Command{Dir: s.Dir}.Path(c.Source)), c.withArgs(nil))
			}
		}
		if len(args) == 0 || args[0].Text == "" || opts.Has("-n -c --check --test") || !isShell && opts.Has("-e -p") {
			return
		}
		if !isShell && s.applyTable(c.withArgs(args).name(), c.withArgs(args)) {
			return
		}
	} else if !strings.Contains(args[0].Text, "/") && !isScriptName(args[0].Text) {
		return
	}
	file := args[0]
	s.byContentOrName(c, filepath.Base(file.Text), targetText(file), args[1:], func() bool {
		path := s.locate(c, file)
		if extension := filepath.Ext(path); !isShell && (extension != "" && !shell.InList(extension, ".sh .bash .zsh") || strings.HasPrefix(path, "/usr/") && !isInside(path, s.Worktree) || isInside(path, "/bin")) {
			return false
		}
		content := s.readScript(c, path)
		if first, _, _ := strings.Cut(content, "\n"); content == "" || strings.ContainsRune(content, 0) ||
			!isShell && strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh") {
			return false
		}
		inner := c.withArgs(args[1:])
		inner.sourceFile = path
		s.expandOnce(path, func() { s.script(content, inner) })
		return true
	})
}

// byContentOrName judges a script or task by what look finds in it, and by its name where that finds nothing.
// The name of a deployment always counts: its last step is often a program that no table knows.
func (s *scanner) byContentOrName(c call, name, target string, args []shell.Word, scan func() (read bool)) {
	if shell.InList(c.envValue("DRY_RUN DRYRUN"), "1 true yes") || hasFlag(args, "--check|--plan|--list") {
		return
	}
	earlier := s.found
	s.found = nil
	read := scan()
	inside := s.found
	s.found = earlier
	for _, f := range inside {
		s.report(call{Command: shell.Command{Dir: f.Dir}}, f.Action, f.Target)
	}
	action := actionOfName(name)
	if len(args) > 0 && !isFlag(args[0]) {
		if shell.InList(args[0].Text, "status help plan diff list check logs create new generate") {
			return
		}
		if action == "" && !read && shell.InList(args[0].Text, "deploy publish migrate") {
			action = actionOfName(args[0].Text)
		}
	}
	sameKind := slices.ContainsFunc(inside, func(f Finding) bool { return f.Action == action })
	if len(inside) == 0 || action == protocol.Deploy && !sameKind {
		s.report(c, action, target)
	}
}
