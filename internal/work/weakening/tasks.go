package weakening

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

const (
	maxTaskDepth = 8
	maxTaskRuns  = 200 // for one check, in one version of the files
)

// A task is a target of a Makefile, a script of a package.json, or a shell script, which has no name.
type task struct{ file, name string }

// A step is a command that a task runs in the end.
type step struct {
	shell.Command
	tasks  []task // that lead to it, from the outermost
	tool   string
	proven bool // its failure is that of the check
}

// A resolver follows tasks to their steps, in one version of the files.
type resolver struct {
	read  func(path string) string
	runs  int
	steps []step
	stack []task
	// unsure is set if a line could not be read, and handlesStatus if a script looks at exit statuses itself.
	unsure, handlesStatus bool
}

func isMakefile(file string) bool {
	return shell.InList(path.Base(file), "Makefile makefile GNUmakefile") || path.Ext(file) == ".mk"
}

// runTask reports whether the task exists. call has its directory and its arguments.
func (r *resolver) runTask(t task, call shell.Command, proven bool) bool {
	r.runs++
	r.unsure = r.unsure || r.runs > maxTaskRuns
	if len(r.stack) >= maxTaskDepth || slices.Contains(r.stack, t) || r.unsure {
		return true
	}
	var lines []string
	switch content := r.read(t.file); {
	case content == "", strings.Contains(content, "\x00"):
		return false
	case isMakefile(t.file):
		m := parseMakefile(r.withIncludes(t.file))
		if t.name == "" {
			t.name = m.first
		}
		if m.rules[t.name] == nil {
			return false
		}
		for _, setting := range shell.Texts(call.Args) {
			if name, value, ok := strings.Cut(setting, "="); ok {
				m.variables[name] = value
			}
		}
		lines, call.Args = m.script(t.name), nil
		r.unsure = m.budget < 0
	case path.Base(t.file) == "package.json":
		scripts := r.scripts(t.file)
		if _, exists := scripts[t.name]; !exists {
			return false
		}
		lines = []string{scripts["pre"+t.name], scripts[t.name] + " " + strings.Join(shell.Texts(call.Args), " "), scripts["post"+t.name]}
	case pattern(`^#!.*sh -\w*e`).matches(content):
		lines = []string{"set -e\n" + content}
	case strings.HasPrefix(content, "#!") && !pattern(`^#!.*sh\b`).matches(content):
		return false
	default:
		lines = []string{content}
	}
	r.stack = append(r.stack, t)
	for _, l := range lines {
		if !r.unsure {
			r.runLine(l, call, proven)
		}
	}
	r.stack = r.stack[:len(r.stack)-1]
	return true
}

func (r *resolver) withIncludes(file string) string {
	return pattern(`(?m)^-?include [\w./-]+$`).regexp().ReplaceAllStringFunc(r.read(file), func(l string) string {
		return r.read(inRepository(path.Dir(file), strings.Fields(l)[1]))
	})
}

// inRepository returns a path from the root. The root's own parent is the root, so no path leaves the repository.
func inRepository(dir, file string) string { return path.Join("/", dir, file)[1:] }

func (r *resolver) scripts(file string) map[string]string {
	var manifest struct{ Scripts map[string]string }
	r.unsure = json.Unmarshal([]byte(r.read(file)), &manifest) != nil || r.unsure
	return manifest.Scripts
}

func (r *resolver) runLine(script string, call shell.Command, proven bool) {
	commands, err := shell.Expand(script, call)
	r.unsure = r.unsure || err != nil
	r.handlesStatus = r.handlesStatus || pattern(`\$\?|PIPESTATUS|\bexit "?\$|(?s)\b(?:if|while|for) .*\bexit [1-9]`).matches(script)
	for i, c := range commands {
		isProven := proven && shell.EffectOf(commands, i).Proven
		if c.Dir == "" {
			c.Dir = call.Dir
		}
		if len(c.Args) == 0 || r.delegate(c, isProven) || len(r.stack) == 0 {
			continue
		}
		s := step{Command: c, tasks: slices.Clone(r.stack), proven: isProven}
		if checks := shell.Observe(shell.Join(shell.Texts(c.Args)), c.Dir).Checks; len(checks) > 0 {
			s.tool = checks[0].Tool
			if s.tool == "" {
				s.tool = c.Program()
			}
		}
		r.steps = append(r.steps, s)
	}
}

// delegate runs the tasks that a command names, and reports whether there were any.
func (r *resolver) delegate(c shell.Command, proven bool) (found bool) {
	run := func(dir, file, name string, args []shell.Word) {
		found = r.runTask(task{inRepository(dir, file), name}, shell.Command{Dir: dir, Args: args}, proven) || found
	}
	switch program := c.Program(); {
	case shell.InList(program, "make gmake"):
		options := shell.AllOptions(c.Args[1:], "-C -f --directory --file")
		dir := path.Join(c.Dir, options.Value("-C --directory").Text)
		proven = proven && !options.Has("-i -n --ignore-errors")
		targets := filter(shell.Texts(options.Operands), func(s string) bool { return !strings.Contains(s, "=") })
		if len(targets) == 0 {
			targets = []string{""}
		}
		names := []string{options.Value("-f --file").Text, "Makefile", "GNUmakefile", "makefile"}
		if len(r.stack) > 0 && names[0] == "" && isMakefile(r.stack[len(r.stack)-1].file) && dir == c.Dir {
			names[0] = path.Base(r.stack[len(r.stack)-1].file)
		}
		at := slices.IndexFunc(names, func(name string) bool { return name != "" && r.read(inRepository(dir, name)) != "" })
		for _, target := range targets {
			run(dir, names[max(at, 0)], target, options.Operands)
		}
	case shell.InList(program, "npm pnpm yarn bun"):
		options := shell.LeadingOptions(c.Args[1:], "-C --prefix --dir --cwd --filter -F -w --workspace")
		name, args := options.Subcommand()
		if shell.InList(name, "run run-script") {
			name, args = shell.LeadingOptions(args, "").Subcommand()
		} else if name == "t" {
			name = "test"
		} else if program == "bun" && name == "test" || name == "ci" {
			return false
		}
		if !options.Has("-r --recursive --filter -F -w --workspace") && !shell.HasAnyArg(args, "--workspaces -ws --workspace") {
			args = filter(args, func(w shell.Word) bool { return w.Text != "--" })
			run(path.Join(c.Dir, options.Value("-C --prefix --dir --cwd").Text), "package.json", name, args)
		}
	case shell.InList(program, "run-s run-p npm-run-all concurrently"):
		for _, name := range slices.Sorted(maps.Keys(r.scripts(inRepository(c.Dir, "package.json")))) {
			if slices.ContainsFunc(c.Args[1:], func(w shell.Word) bool { ok, _ := path.Match(strings.TrimPrefix(w.Text, "npm:"), name); return ok }) {
				run(c.Dir, "package.json", name, nil)
			}
		}
	default:
		args := c.Args
		if c.IsShell() || shell.InList(program, "source .") {
			args = shell.LeadingOptions(args[1:], "-o").Operands
		} else if !strings.Contains(args[0].Text, "/") {
			return false
		}
		if len(args) > 0 && !args[0].Dynamic && slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(args[0].Text)) {
			run(c.Dir, args[0].Text, "", args[1:])
		}
	}
	return found
}
