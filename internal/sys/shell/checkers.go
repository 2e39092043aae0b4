package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// checker describes programs that run tests, a linter, a type check or a build.
type checker struct {
	names           string
	subcommands     string // if set, only these check
	takesTasks      bool   // its operands are task names, for isCheckName
	taskFlags       string // flags whose values are task names
	buildsByDefault bool
	valueFlags      string
	requiredArgs    string // it checks only with one of these arguments
	noCheckArgs     string // with one of these it checks nothing
}

const noCheckArgs = "--help -h -help --version --list -list --list-tests --listTests --collect-only --dry-run --showConfig --init"

var checkers = [...]checker{
	{names: "go", subcommands: "test vet build", valueFlags: "-C", noCheckArgs: "-n"},
	{names: "cargo", subcommands: "test t nextest check c clippy build b", valueFlags: "-C -Z --config"},
	{names: "cargo dotnet", subcommands: "fmt format", requiredArgs: "--check --verify-no-changes"},
	{names: "node bun", requiredArgs: "--test --check"},
	{names: "npm pnpm yarn bun", takesTasks: true, valueFlags: "-C -F --prefix --dir --cwd --filter --workspace"},
	{names: "npm", takesTasks: true, valueFlags: "-w"},
	{names: "make gmake", takesTasks: true, buildsByDefault: true, valueFlags: "-C -f -I --directory --file", noCheckArgs: "-n -q --just-print"},
	{
		names: "mise just task rake turbo composer poe", takesTasks: true, noCheckArgs: "-n --dry --show --summary",
		valueFlags: "-C -d -f -t -E -F --cd --dir --env --filter --justfile --taskfile --working-directory",
	},
	{names: "nx", takesTasks: true, taskFlags: "-t --target --targets", valueFlags: "-t --target --targets -p --projects"},
	{names: "mvn mvnw", subcommands: "test verify package compile install", valueFlags: "-pl -f -P -D"},
	{names: "gradle gradlew sbt", takesTasks: true, valueFlags: "-x -p -D -P", noCheckArgs: "-m"},
	{names: "dotnet swift zig bazel bazelisk deno mix flutter dart stack cabal meson rails", subcommands: "test build check lint analyze compile"},
	{names: "golangci-lint pre-commit", subcommands: "run"},
	{names: "ruff biome", subcommands: "check lint ci"},
	{names: "playwright cypress", subcommands: "test run"},
	{names: "next vite docker", subcommands: "build"},
	{names: "prettier black ruff", requiredArgs: "--check"},
	{names: "sh bash zsh dash ksh", requiredArgs: "-n", valueFlags: "-o"},
	{names: "cmake", requiredArgs: "--build"},
	{names: "pytest py.test unittest tox nox", noCheckArgs: "--co --fixtures --markers"},
	{names: "jest vitest mocha ava tsc vue-tsc eslint oxlint", noCheckArgs: "list --watch --watchAll"},
	{names: "mypy pyright flake8 pylint py_compile staticcheck revive gotestsum shellcheck actionlint"},
	{names: "rspec rubocop phpunit phpstan ctest ninja xcodebuild bats"},
}

const (
	testWords  = "test tests runtests e2e spec"
	checkWords = testWords + " lint check checks typecheck vet verify validate build compile assemble"
)

// checkName says what kind of check a command is.
type checkName struct {
	tool string // as in Check.Tool
	task string // the subcommand, task or script
}

func isCheck(c Command) bool {
	_, ok := nameCheck(c)
	return ok
}

func nameCheck(c Command) (checkName, bool) {
	if len(c.Args) == 0 || HasAnyArg(c.Args[1:], noCheckArgs) {
		return checkName{}, false
	}
	program, _, _ := strings.Cut(c.Program(), "@") // npx takes a version
	for _, k := range &checkers {
		if !InList(program, k.names) {
			continue
		}
		if name, ok := k.match(program, c); ok {
			return name, true
		}
	}
	return nameCheckScript(c)
}

func (k checker) match(program string, c Command) (checkName, bool) {
	args := c.Args[1:]
	own := args
	if c.IsShell() || InList(program, "node bun") {
		own = args[:len(args)-len(LeadingOptions(args, "-o --import --require -r").Operands)] // The rest is the script's.
	}
	if HasAnyArg(args, k.noCheckArgs) || k.requiredArgs != "" && !HasAnyArg(own, k.requiredArgs) {
		return checkName{}, false
	}
	opts := AllOptions(args, k.valueFlags)
	operands := slices.DeleteFunc(slices.Concat(opts.Values(k.taskFlags), opts.Operands), isModifier)
	switch {
	case len(operands) == 0 && k.buildsByDefault && HasAnyArg(args, "clean"):
		return checkName{}, false
	case k.takesTasks:
		return k.matchTask(program, operands)
	case program == "node" && HasAnyArg(own, "--test"):
		return checkName{"node test", "test"}, true
	case k.subcommands == "":
		return checkName{tool: program}, true
	case len(operands) > 0 && InList(operands[0].Text, k.subcommands):
		return checkName{program + " " + operands[0].Text, operands[0].Text}, true
	}
	return checkName{}, false
}

func (k checker) matchTask(program string, operands []Word) (checkName, bool) {
	tasks := Texts(operands)
	if k.buildsByDefault {
		isCheckTarget := func(task string) bool { return InList(task, "all ci") || isCheckName(task) }
		return checkName{task: strings.Join(tasks, ":")}, len(tasks) == 0 || slices.ContainsFunc(tasks, isCheckTarget)
	}
	isPackageManager := InList(program, "npm pnpm yarn bun")
	start := 0
	if len(tasks) > 2 && tasks[0] == "workspace" {
		start = 2
	}
	if len(tasks) > start+1 && InList(tasks[start], "run run-script r") {
		start++
	}
	for start < len(tasks) && InList(tasks[start], "fmt format :::") {
		start++
	}
	switch {
	case start == len(tasks):
		return checkName{}, false
	case tasks[start] == "ci":
		return checkName{task: "ci"}, start > 0 || !isPackageManager // `npm ci` installs.
	case program == "bun" && tasks[0] == "test":
		return checkName{"bun test", "test"}, true
	case tasks[start] == "t":
		return checkName{task: "test"}, true
	}
	if isPackageManager {
		// These also run the programs that a project has installed.
		if name, ok := nameCheck(Command{Args: operands[start:]}); ok {
			return name, true
		}
	}
	return checkName{task: tasks[start]}, isCheckName(tasks[start])
}

// isModifier recognizes an operand that is not the task, such as `+nightly`, `A=1` or the 4 of `-j 4`.
func isModifier(operand Word) bool {
	isNumber := strings.Trim(operand.Text, "0123456789") == ""
	return isNumber || operand.Text == "clean" || strings.HasPrefix(operand.Text, "+") || strings.Contains(operand.Text, "=")
}

func nameParts(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":-_.,#", r) })
}

// isCheckName recognizes the name of a task or script such as `test:unit` or `run_tests`.
func isCheckName(name string) bool {
	parts := nameParts(name)
	return AnyInList(parts, checkWords) && !AnyInList(parts, "watch deploy publish release clean install setup")
}

// nameCheckScript recognizes a project's own script, run by its path or by an interpreter.
func nameCheckScript(c Command) (checkName, bool) {
	script, args := c.Args[0].Text, c.Args[1:]
	if c.IsShell() || isPython(c.Program()) || InList(c.Program(), "node ruby") {
		opts := c.shellOptions()
		if opts.Has("-c -p") || !c.IsShell() && opts.Has("-e --eval") {
			return checkName{}, false
		}
		script, args = opts.Subcommand()
	} else if !strings.Contains(script, "/") || InList(filepath.Dir(script), "/bin /usr/bin") {
		return checkName{}, false
	}
	name, verb := filepath.Base(script), ""
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") && !strings.ContainsAny(args[0].Text, "/.") {
		verb = args[0].Text
	}
	if InList(filepath.Ext(name), ".sh .py") && InList(verb, "test lint check build") {
		return checkName{task: verb}, true
	}
	// A program such as `shop-test serve` has a check's word in its name, but its subcommand says what it does.
	namesSomethingElse := slices.ContainsFunc(nameParts(name), func(part string) bool {
		return !InList(part, checkWords) && !InList(part, "run all unit integration ci sh py js")
	})
	if namesSomethingElse && verb != "" && !isCheckName(verb) {
		return checkName{}, false
	}
	return checkName{task: name}, isCheckName(name) || strings.HasSuffix(script, ".ci/run")
}
