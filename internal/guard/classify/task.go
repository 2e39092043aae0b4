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
		shell.InList(first, "g generate new test require show routes runner install add use release")
	isTestEnv := shell.HasAnyArg(tasks, "RAILS_ENV") && strings.Contains(joinWords(tasks), "=test")
	if isBuiltIn || isTestEnv {
		return
	}
	for _, task := range tasks {
		if !strings.ContainsAny(task.Text, "/=") {
			s.report(c, actionOfName(task.Text), targetText(task))
		}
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
		s.derivedCommand(inner) // yarn, pnpm and bun run a program of that name
		return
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
