package classify

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const (
	interpreters     = "python node tsx ts-node ruby php perl deno pwsh"
	scriptExtensions = ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .php .phar .pl .ps1"
)

func isScriptName(name string) bool {
	return strings.HasPrefix(name, "./") || strings.Contains(name, "bin/") || shell.InList(filepath.Ext(name), scriptExtensions)
}

// recordWrites remembers what a command writes to a file, since a later command may run it.
func (s *scanner) recordWrites(c call) {
	files, content := c.WrittenFiles()
	for _, file := range files {
		if path := c.Path(file); path != "" && content != "" && len(s.files[path]) < maxFile {
			s.cacheFile(path, s.files[path]+content+"\n") // Every write is treated as an append.
		}
	}
}

func (s *scanner) cacheFile(path, content string) {
	if s.files == nil {
		s.files = map[string]string{}
	}
	s.files[path] = content
}

func (s *scanner) readFile(path string) string {
	content, known := s.files[path]
	if !known && path != "" && s.filesRead < maxFiles {
		s.filesRead++
		content, _ = textfile.Read(path, maxFile)
		s.cacheFile(path, content)
	}
	return content
}

// locate returns the path of a file that c names, or "" if c is not local. The line's own directory replaces an
// unknown one, as in "$(dirname "$0")/x.sh".
func (s *scanner) locate(c call, w shell.Word) string {
	if c.host != "" || c.inContainer {
		return ""
	}
	c.Dir = cmp.Or(c.Dir, s.Dir)
	if i := strings.LastIndex(w.Text, ")/"); w.Dynamic && i >= 0 {
		w = shell.Word{Text: w.Text[i+2:]}
	}
	return c.Path(w)
}

// readScript reads a file of commands, unless c came from another file: only one level is followed.
func (s *scanner) readScript(c call, path string) string {
	if c.sourceFile != "" && c.sourceFile != path {
		return ""
	}
	return s.readFile(path)
}

// expandOnce calls scan, unless that would recurse into key.
func (s *scanner) expandOnce(key string, scan func()) {
	if !slices.Contains(s.expanding, key) && len(s.expanding) < maxDepth {
		s.expanding = append(s.expanding, key)
		scan()
		s.expanding = s.expanding[:len(s.expanding)-1]
	}
}

// localScript scans a command that has no row. It may run one of the project's scripts, or be an unknown program.
func (s *scanner) localScript(c call) {
	isShell := c.IsShell() || shell.InList(c.Program(), "source .")
	if !isShell && !shell.InList(strings.TrimRight(c.name(), "0123456789."), interpreters) {
		before := s.reports
		isFile := strings.Contains(c.Args[0].Text, "/") || isScriptName(c.Args[0].Text)
		if judged := isFile && s.scriptFile(c, c.Args, false); !judged && s.reports == before {
			s.unknownProgram(c)
		}
		return
	}
	opts := shell.LeadingOptions(c.args(), "-o -r --require --import --loader")
	args := opts.Operands
	if isShell && (len(args) == 0 || opts.Has("-s")) {
		args = append([]shell.Word{c.Source}, args...)
		if c.host != "" && c.sourceFile == "" { // The script is on this machine.
			s.script(s.readFile(shell.Command{Dir: s.Dir}.Path(c.Source)), c.withArgs(nil))
		}
	}
	runsNoFile := opts.Has("-n -c --check --test") || !isShell && opts.Has("-e -p")
	if runsNoFile || len(args) == 0 || args[0].Text == "" {
		return
	}
	if row := findRow(c.withArgs(args).name()); row != nil && !isShell {
		s.applyRow(row, c.withArgs(args))
	} else {
		s.scriptFile(c, args, isShell)
	}
}

// scriptFile scans the file args[0]. Only a shell script is read, and judged by its content.
func (s *scanner) scriptFile(c call, args []shell.Word, runByShell bool) (judged bool) {
	file := args[0]
	return s.byContentOrName(c, filepath.Base(file.Text), targetText(file), args[1:], func() bool {
		path := s.locate(c, file)
		isSystem := strings.HasPrefix(path, "/usr/") && !isInside(path, s.Worktree) || isInside(path, "/bin")
		otherExtension := filepath.Ext(path) != "" && !shell.InList(filepath.Ext(path), ".sh .bash .zsh")
		if !runByShell && (isSystem || otherExtension) {
			return false
		}
		content := s.readScript(c, path)
		first, _, _ := strings.Cut(content, "\n")
		otherInterpreter := !runByShell && strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh")
		if content == "" || strings.ContainsRune(content, 0) || otherInterpreter {
			return false
		}
		inner := c.withArgs(args[1:])
		inner.sourceFile = path
		s.expandOnce(path, func() { s.script(content, inner) })
		return true
	})
}

// byContentOrName judges a script or task by what scan finds in it, or by its name if scan finds nothing. A name
// that says deploy always counts, because a deployment's last step is often an unknown program. It returns
// false if neither the content nor the arguments could say what happens.
func (s *scanner) byContentOrName(c call, name, target string, args []shell.Word, scan func() (read bool)) (judged bool) {
	if shell.InList(c.envValue("DRY_RUN DRYRUN"), "1 true yes") || hasFlag(args, "--check|--plan|--list") {
		return true
	}
	earlier := s.found
	s.found = nil
	read := scan()
	inside := s.found
	s.found = earlier
	for _, f := range inside {
		s.add(f)
	}
	action := actionOfName(name)
	if len(args) > 0 && !isFlag(args[0]) {
		if shell.InList(args[0].Text, readingArguments) {
			return true
		}
		if action == "" && !read && shell.InList(args[0].Text, "deploy publish migrate") {
			action = actionOfName(args[0].Text)
		}
	}
	sameKind := slices.ContainsFunc(inside, func(f Finding) bool { return f.Action == action })
	if len(inside) == 0 || action == protocol.Deploy && !sameKind {
		s.report(c, action, target)
	}
	return read
}
