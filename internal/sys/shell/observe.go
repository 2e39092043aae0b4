package shell

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
)

// Facts is what the text of a command line reveals. Paths are absolute, and those known only at run time are left
// out. None is looked up on disk, so a path may be a directory or not exist.
type Facts struct {
	Reads  []string // files that it shows
	Writes []string // files that it changes
	Dirs   []string // directories that it goes to

	// Started has only what still runs after the line, so apply Stopped first.
	Started, Stopped []Service

	Check     bool // it runs tests, a linter, a type check or a build
	Proves    bool // an exit status of 0 means that every check in it passed
	Probe     bool // a nonzero exit status is an answer, as from grep, and not an error
	ShowsDiff bool // it prints the changed lines of a worktree

	// Key is the line without cd, output filters and the like, so that a rerun has the same key. It may hold secrets.
	Key string
	Dir string // where the first command of Key runs; empty when that is not known
}

// Observe analyzes a command line that runs in dir. If it cannot be parsed, only Key and Dir are set.
func Observe(line, dir string) Facts {
	facts := Facts{Key: strings.TrimSpace(line), Dir: dir}
	commands, err := flatten(line, dir)
	if err != nil {
		return facts
	}
	proves := true
	for _, c := range commands {
		facts.Reads = appendPaths(facts.Reads, c, filesRead(c))
		facts.Writes = appendPaths(facts.Writes, c, filesWritten(c))
		facts.Dirs = appendPaths(facts.Dirs, c, dirsEntered(c))
		started, stopped := services(c)
		facts.Started = appendNew(withoutStopped(facts.Started, stopped), started...)
		facts.Stopped = appendNew(facts.Stopped, stopped...)
		facts.ShowsDiff = facts.ShowsDiff || showsDiff(c)
		if isCheck(c) {
			facts.Check, proves = true, proves && c.provenBySuccess
		}
	}
	facts.Proves = facts.Check && proves
	facts.Probe = onlyProbesCanFail(commands)
	if core := essentialCommands(commands); len(core) > 0 {
		facts.Key, facts.Dir = rerunKey(core), core[0].Dir
	}
	return facts
}

func withoutStopped(list, gone []Service) []Service {
	return slices.DeleteFunc(list, func(s Service) bool {
		return slices.Contains(gone, s) || slices.Contains(gone, Service{Kind: s.Kind})
	})
}

// isIncidental recognizes a command that only sets up another or filters its output.
func isIncidental(c Command) bool {
	isFilter := c.piped && InList(c.Program(), "head tail grep egrep rg tee cat less sed awk sort uniq wc cut tr jq")
	isSetUp := len(c.Args) == 0 || InList(c.Program(), "cd pushd popd set echo printf true : exit sleep source .")
	return isFilter || isSetUp || c.inSubstitution
}

// essentialCommands returns the commands that a rerun would repeat. It drops those before the first check.
func essentialCommands(commands []Command) []Command {
	first := max(slices.IndexFunc(commands, isCheck), 0)
	return slices.DeleteFunc(slices.Clone(commands[first:]), func(c Command) bool { return isIncidental(c) && !isCheck(c) })
}

func rerunKey(commands []Command) string {
	parts := make([]string, len(commands))
	for i, c := range commands {
		parts[i] = Join(Texts(c.Args))
		if c.Input != "" {
			parts[i] += fmt.Sprintf(" <<%08x", crc32.ChecksumIEEE([]byte(c.Input)))
		}
	}
	return strings.Join(parts, "; ")
}

func onlyProbesCanFail(commands []Command) bool {
	found := false
	for _, c := range commands {
		switch {
		case !c.canFailLine:
		case isProbe(c):
			found = true
		case !isIncidental(c):
			return false
		}
	}
	return found
}

func isProbe(c Command) bool {
	switch c.Program() {
	case "git":
		verb, args := gitOptions(c).Subcommand()
		return InList(verb, "grep check-ignore") || InList(verb, "diff diff-index rev-parse show-ref merge-base config ls-files") &&
			HasAnyArg(args, "--quiet -q --exit-code --no-index --is-ancestor --get --error-unmatch")
	case "tmux":
		return HasAnyArg(c.Args, "has-session has")
	case "systemctl":
		return HasAnyArg(c.Args, "is-active is-enabled status")
	case "kill":
		return HasAnyArg(c.Args, "-0")
	case "nc":
		return AllOptions(c.Args[1:], "").Has("-z")
	}
	return InList(c.Program(), "grep egrep fgrep zgrep rg ag ack test [ diff cmp which type command hash pgrep pidof lsof")
}

func showsDiff(c Command) bool {
	if c.Program() != "git" || c.inSubstitution {
		return false
	}
	verb, args := gitOptions(c).Subcommand()
	if InList(verb, "log diff show diff-index") && HasAnyArg(args, "-p --patch") {
		return true
	}
	return InList(verb, "diff show") && !HasAnyArg(args, "--stat --shortstat --numstat --name-only --name-status --quiet --check --no-patch -s")
}

func gitOptions(c Command) Options {
	return LeadingOptions(c.Args[1:], "-C -c --git-dir --work-tree --namespace")
}

// checker describes programs that run tests, a linter, a type check or a build.
type checker struct {
	names           string
	subcommands     string // if set, only these check
	takesTasks      bool   // its operands are task names, for isCheckName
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

// isModifier recognizes an operand that is not the task, such as `+nightly`, `A=1` or the 4 of `-j 4`.
func isModifier(operand string) bool {
	isNumber := strings.Trim(operand, "0123456789") == ""
	return isNumber || operand == "clean" || strings.HasPrefix(operand, "+") || strings.Contains(operand, "=")
}

// isCheckName recognizes the name of a task or script such as `test:unit` or `run_tests`.
func isCheckName(name string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":-_.", r) })
	return AnyInList(parts, "test tests runtests lint check typecheck vet verify build compile assemble e2e spec") &&
		!AnyInList(parts, "watch deploy publish release clean install setup")
}

// isCheckScript recognizes a project's own script, run by its path or by an interpreter.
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
