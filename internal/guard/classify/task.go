package classify

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// taskRunners are judged by the names of the tasks that they are given.
const taskRunners = "task rake rails turbo nx mage invoke inv fab poe mise composer gulp grunt moon mix gradle gradlew sbt fastlane " +
	"tox nox run-s run-p npm-run-all"

func (s *scanner) taskRunner(c call) {
	before := len(s.found)
	name := c.name()
	if row := findRow(name); row != nil {
		s.applyRow(row, c)
	}
	if len(s.found) > before || hasFlag(c.args(), "-n|-m|-T|-l|--list|--summary|--graph") || c.envValue("RAILS_ENV MIX_ENV") == "test" {
		return
	}
	opts := shell.AllOptions(c.args(), "-x -p -P -D -d --exclude-task --filter --tests --projects")
	tasks := slices.Concat(opts.Operands, splitWords(flagValue(c.args(), "--target|--targets").Text))
	first, _ := opts.Subcommand()
	isBuiltIn := shell.InList(name, "rails mix composer mise") &&
		shell.InList(first, "g generate new test require show routes runner install add use release") ||
		name == "nx" && first == "migrate" // It updates the workspace's own files.
	isTestEnv := shell.HasAnyArg(tasks, "RAILS_ENV") && strings.Contains(joinWords(tasks), "=test")
	if isBuiltIn || isTestEnv {
		return
	}
	// The other operands may be values, such as an environment, so they stay among each task's words.
	tasks = slices.DeleteFunc(tasks, func(task shell.Word) bool {
		return strings.ContainsAny(task.Text, "/=") || actionOfName(task.Text) == ""
	})
	for _, task := range tasks {
		s.report(c.forOneOf(tasks, task), actionOfName(task.Text), targetText(task))
	}
}

type manifest struct {
	Name    string            `json:"name"`
	Scripts map[string]string `json:"scripts"`
}

func (s *scanner) findManifest(c call) (m manifest, path string) {
	for dir := s.locate(c, shell.Word{Text: "."}); dir != ""; dir = filepath.Dir(dir) {
		path = filepath.Join(dir, "package.json")
		if content := s.readFile(path); content != "" {
			_ = json.Unmarshal([]byte(content), &m) // If it is broken, scripts are judged by name.
			break
		}
		if dir == s.Worktree || dir == filepath.Dir(dir) {
			break
		}
	}
	return m, path
}

// packageCommands are the subcommands of npm and the like that stay local and run no named script.
const packageCommands = "install i ci add remove rm uninstall update up upgrade ls list view info show outdated audit why pack init create " +
	"link unlink config cache search whoami login dedupe prune rebuild store pkg bin root"

func (s *scanner) packageManager(c call) {
	const selectors, chdir = "-F --filter --workspace", "-C --prefix --dir --cwd"
	valueFlags := selectors + " " + chdir + " --registry --tag --access --otp --loglevel --include --from"
	if c.name() == "npm" {
		valueFlags += " -w"
	}
	opts := shell.AllOptions(c.args(), valueFlags)
	if opts.Has(chdir) {
		c.Dir = c.Path(opts.Value(chdir))
	}
	selected, words := opts.Value(selectors+" -w"), opts.Operands
	if len(words) > 2 && shell.InList(words[0].Text, "workspace workspaces") {
		selected, words = words[1], words[2:]
	}
	if len(words) > 1 && words[0].Text == "npm" {
		words = words[1:]
	}
	if len(words) == 0 || shell.InList(words[0].Text, packageCommands) || isLocalEndpoint(c.args()) {
		return
	}
	switch command := words[0].Text; {
	case command == "publish":
		if len(words) > 1 {
			selected = words[1]
		} else if opts.Has("-r --recursive --workspaces") {
			selected = shell.Word{Dynamic: true}
		}
		m, _ := s.findManifest(c)
		s.report(c, protocol.Publish, cmp.Or(targetText(selected), m.Name))
	case shell.InList(command, "unpublish deprecate dist-tag owner access version"):
		s.applyRow(findRow("npm"), c)
	case shell.InList(command, "run run-script"):
		if len(words) > 1 {
			s.packageScript(c, words[1], selected)
		}
	case command != "deploy" || c.name() != "pnpm" || len(words) == 1: // `pnpm deploy DIR` copies a package
		s.packageScript(c, words[0], selected)
	}
}

func (s *scanner) packageScript(c call, script, selected shell.Word) {
	args := argsAfter(c.args(), script.Text)
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	m, path := s.findManifest(c)
	_, defined := m.Scripts[script.Text]
	inner := c.withArgs(append([]shell.Word{script}, args...))
	if !defined && c.name() != "npm" && (tablePrograms()[inner.name()] || isScriptName(script.Text)) {
		before := s.reports
		s.derivedCommand(inner.withWords(c.Args[:1])) // yarn, pnpm and bun run a program of that name
		// Some migration tools have the names that projects give to their own scripts.
		if s.reports > before || !shell.InList(script.Text, "migrate db-migrate") {
			return
		}
	}
	s.byContentOrName(c, script.Text, targetText(script), args, func() bool {
		if !defined || selected.Text != "" || s.readScript(c, path) == "" {
			return false
		}
		c.sourceFile, c.Dir = path, filepath.Dir(path)
		s.expandOnce(path+" "+script.Text, func() {
			s.script(m.Scripts["pre"+script.Text], c.withArgs(nil))
			s.script(m.Scripts[script.Text]+` "$@"`, c.withArgs(args))
			s.script(m.Scripts["post"+script.Text], c.withArgs(nil))
		})
		return true
	})
}

// maxExpansions bounds variable expansion in one Makefile, since variables may be recursive.
const maxExpansions = 5000

// makefile is a Makefile or a justfile, read loosely: both sides of a conditional count.
type makefile struct {
	defaultGoal string
	targets     map[string]*makeRule
	vars        map[string]string
	expansions  int
}

type makeRule struct {
	prerequisites, recipe []string
	seen                  bool
}

func (s *scanner) make(c call) {
	opts := shell.AllOptions(c.args(), "-C -f -I -o -W --directory --file --makefile --justfile")
	if opts.Has("-n -q --just-print --recon --question --list --show --summary") {
		return
	}
	for _, dir := range opts.Values("-C --directory") {
		c.Dir = c.Path(dir)
	}
	names, isJust := opts.Values("-f --file --makefile --justfile"), c.name() == "just"
	if len(names) == 0 && isJust {
		names = splitWords("justfile Justfile .justfile")
	} else if len(names) == 0 {
		names = splitWords("GNUmakefile makefile Makefile")
	}
	var path, content string
	for i := 0; i < len(names) && content == ""; i++ {
		path = s.locate(c, names[i])
		content = s.readScript(c, path)
	}
	file := parseMakefile(content)
	var goals []shell.Word
	for _, operand := range opts.Operands {
		if name, value, ok := strings.Cut(operand.Text, "="); ok {
			file.vars[name] = strings.ReplaceAll(value, "$", "$$")
			c.Env = append(slices.Clip(c.Env), operand.Text)
		} else if strings.Trim(operand.Text, "0123456789") != "" {
			goals = append(goals, operand)
		}
	}
	if len(goals) == 0 {
		goals = splitWords(file.defaultGoal)
	}
	// An operand that is no goal may be an argument, as in `just deploy staging`.
	known := slices.DeleteFunc(slices.Clone(goals), func(goal shell.Word) bool { return file.targets[goal.Text] == nil && actionOfName(goal.Text) == "" })
	for _, goal := range goals {
		s.makeTarget(c.forOneOf(known, goal), file, path, goal)
	}
}

func (s *scanner) makeTarget(c call, file *makefile, path string, goal shell.Word) {
	t := file.targets[goal.Text]
	if t != nil && t.seen {
		return
	}
	s.byContentOrName(c, filepath.Base(goal.Text), targetText(goal), nil, func() bool {
		if t == nil {
			return false
		}
		t.seen, c.sourceFile = true, path
		s.expandOnce(path+" "+goal.Text, func() {
			for _, need := range splitWords(file.expand(strings.Join(t.prerequisites, " "))) {
				if file.targets[need.Text] != nil {
					s.makeTarget(c.withWords(c.words, []shell.Word{need}), file, path, need)
				}
			}
			for _, line := range t.recipe {
				s.script(strings.TrimLeft(file.expand(line), "@-+ \t"), c.withArgs(nil))
			}
		})
		return true
	})
}

func parseMakefile(content string) *makefile {
	file := &makefile{targets: map[string]*makeRule{}, vars: map[string]string{"MAKE": "make"}}
	var current []*makeRule
	for line := range strings.SplitSeq(strings.ReplaceAll(content, "\\\n", " "), "\n") {
		if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " ") && len(current) > 0 {
			for _, t := range current {
				t.recipe = append(t.recipe, line)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		head, tail, isRule := strings.Cut(line, ":")
		name, value, hasEquals := strings.Cut(line, "=")
		colonIsOperator := len(name) > len(head) && len(name) <= len(head)+2 // := or ::=
		if hasEquals && (!isRule || colonIsOperator) {
			key := strings.TrimPrefix(strings.Trim(name, " :?+"), "export ")
			if strings.HasSuffix(name, "+") {
				value = file.vars[key] + value
			}
			file.vars[key], current = strings.TrimSpace(value), nil
		} else if isRule {
			needs, inline, _ := strings.Cut(strings.TrimPrefix(tail, ":"), ";")
			current = file.addRule(strings.Fields(head), needs, inline)
		}
	}
	return file
}

func (m *makefile) addRule(names []string, needs, inline string) (added []*makeRule) {
	for _, name := range names[:min(len(names), maxFiles)] {
		name = strings.TrimPrefix(name, "@")
		if m.targets[name] == nil {
			m.targets[name] = &makeRule{}
		}
		if m.defaultGoal == "" && !strings.HasPrefix(name, ".") && !strings.Contains(name, "%") {
			m.defaultGoal = name
		}
		t := m.targets[name]
		t.prerequisites, t.recipe = append(t.prerequisites, needs), append(t.recipe, inline)
		added = append(added, t)
	}
	return added
}

// expand turns make's variables into their values, or into shell variables of unknown value.
func (m *makefile) expand(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || rest == "" {
			return strings.NewReplacer("{{ ", "${", " }}", "}", "{{", "${", "}}", "}").Replace(out.String())
		}
		name := rest[:1]
		text = rest[1:]
		if name == "(" || name == "{" {
			end := closingBracket(rest)
			name, text = rest[1:end], rest[min(end+1, len(rest)):]
		}
		value, defined := m.vars[name]
		m.expansions += 1 + len(value)/maxTarget
		switch {
		case name == "$":
			out.WriteString("$")
		case defined && m.expansions < maxExpansions && !strings.Contains(value, "("+name+")"):
			out.WriteString(m.expand(value))
		case strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && name != "":
			out.WriteString("${" + name + "}")
		default:
			out.WriteString("${value}")
		}
	}
}

func closingBracket(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}
