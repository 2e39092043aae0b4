package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// checker describes programs that run tests, a linter, a type check or a build.
type checker struct {
	names           string
	subcommands     string // the subcommands that do so, if only some do
	takesTasks      bool   // its operands name tasks, and the name tells
	buildsByDefault bool   // with no task it builds
	valueFlags      string // flags that take a value
	requiredArgs    string // it checks only with one of these arguments
	noCheckArgs     string // with one of these it checks nothing
}

// noCheckArgs are the arguments with which no program checks anything.
const noCheckArgs = "--help -h -help --version --list -list --list-tests --listTests --collect-only --dry-run --showConfig --init"

var checkers = [...]checker{
	{names: "go", subcommands: "test vet build", valueFlags: "-C", noCheckArgs: "-n"},
	{names: "cargo", subcommands: "test t nextest check c clippy build b", valueFlags: "-C -Z --config"},
	{names: "cargo dotnet", subcommands: "fmt format", requiredArgs: "--check --verify-no-changes"},
	{names: "npm pnpm yarn bun", takesTasks: true, valueFlags: "-C -F --prefix --dir --cwd --filter --workspace"},
	{names: "make gmake", takesTasks: true, buildsByDefault: true, valueFlags: "-C -f -I --directory --file", noCheckArgs: "-n -q --just-print"},
	{names: "just task rake turbo nx composer", takesTasks: true, noCheckArgs: "-n"},
	{names: "mvn mvnw", subcommands: "test verify package compile install", valueFlags: "-pl -f -P -D"},
	{names: "gradle gradlew sbt", takesTasks: true, valueFlags: "-x -p -D -P", noCheckArgs: "-m"},
	{names: "dotnet swift zig bazel bazelisk deno mix flutter dart stack cabal meson rails", subcommands: "test build check lint analyze compile"},
	{names: "golangci-lint pre-commit", subcommands: "run"},
	{names: "ruff biome", subcommands: "check lint ci"},
	{names: "playwright cypress", subcommands: "test run"},
	{names: "next vite docker", subcommands: "build"},
	{names: "prettier black ruff", requiredArgs: "--check"},
	{names: "node", requiredArgs: "--test"},
	{names: "cmake", requiredArgs: "--build"},
	{names: "pytest py.test unittest tox nox", noCheckArgs: "--co --fixtures --markers"},
	{names: "jest vitest mocha ava tsc vue-tsc eslint", noCheckArgs: "list --watch --watchAll"},
	{names: "mypy pyright flake8 pylint staticcheck gotestsum shellcheck rspec rubocop phpunit phpstan ctest ninja xcodebuild bats"},
}

func isCheck(c Command) bool {
	if len(c.Args) == 0 || HasAnyArg(c.Args[1:], noCheckArgs) {
		return false
	}
	for _, k := range &checkers {
		if InList(c.Program(), k.names) && k.matches(c.Args[1:]) {
			return true
		}
	}
	return isCheckScript(c)
}

func (k checker) matches(args []Word) bool {
	if HasAnyArg(args, k.noCheckArgs) || k.requiredArgs != "" && !HasAnyArg(args, k.requiredArgs) {
		return false
	}
	operands := slices.DeleteFunc(Texts(AllOptions(args, k.valueFlags).Operands), isModifier)
	switch {
	case len(operands) == 0:
		return k.buildsByDefault || !k.takesTasks && k.subcommands == ""
	case k.buildsByDefault:
		return slices.Contains(operands, "all") || slices.ContainsFunc(operands, isCheckName)
	case k.takesTasks:
		if operands[0] == "workspace" && len(operands) > 2 {
			operands = operands[2:]
		}
		if InList(operands[0], "run run-script") && len(operands) > 1 {
			operands = operands[1:]
		}
		return isCheckName(operands[0]) || InList(operands[0], "t tsc jest vitest eslint")
	}
	return k.subcommands == "" || InList(operands[0], k.subcommands)
}

// isModifier recognises an operand that comes before or beside the one that says what is done.
func isModifier(operand string) bool {
	return operand == "clean" || strings.HasPrefix(operand, "+") || strings.Contains(operand, "=") ||
		strings.Trim(operand, "0123456789") == ""
}

// isCheckName recognises the name of a task or script such as `test:unit` or `run_tests`.
func isCheckName(name string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":-_.", r) })
	has := func(list string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return InList(part, list) })
	}
	return has("test tests runtests lint check typecheck vet verify build compile assemble e2e spec") &&
		!has("watch deploy publish release clean install setup")
}

// isCheckScript recognises a project's own script, run by its path or by an interpreter.
func isCheckScript(c Command) bool {
	script := c.Args[0].Text
	if c.IsShell() || isPython(c.Program()) {
		opts := c.shellOptions()
		if opts.Has("-c -n") {
			return false
		}
		script, _ = opts.Subcommand()
	} else if !strings.Contains(script, "/") || InList(filepath.Dir(script), "/bin /usr/bin") {
		return false
	}
	name := filepath.Base(script)
	return isCheckName(name) || strings.HasSuffix(script, ".ci/run") || name == "manage.py" && HasAnyArg(c.Args, "test")
}
