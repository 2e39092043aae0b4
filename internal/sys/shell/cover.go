package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// Coverage says whether a check that passed includes another.
type Coverage int

const (
	NotCovered Coverage = iota
	// LikelyCovered means that the project's own task for such checks passed. What a task runs is not known.
	LikelyCovered
	Covered // by the same tool or task, on at least the same files and tests
)

const (
	// selectFlags choose tests by a pattern of their names.
	selectFlags = "-run -k -t --testNamePattern --grep"
	suiteFlags  = "-tags -m"
	// These flags change neither which tests run nor how strict a check is.
	neutralValueFlags = "-count -timeout --timeout -o --tb --reporter"
	neutralFlags      = neutralValueFlags + " -v -vv --verbose -q --quiet -s -x -failfast -json -cover"
	strictFlags       = "-race=" // These only add to what is checked.

	testTools       = "pytest py.test unittest jest vitest mocha ava rspec phpunit ctest gotestsum bats"
	lintTools       = "eslint oxlint biome ruff flake8 pylint staticcheck revive golangci-lint shellcheck rubocop"
	javaScriptTools = "node bun jest vitest mocha ava eslint oxlint biome"
)

// Covers compares two checks by their Check.Key.
func Covers(passedKey, failedKey string) Coverage {
	passed, ok := scopeOf(passedKey)
	failed, alsoOK := scopeOf(failedKey)
	switch {
	case !ok || !alsoOK:
		return NotCovered
	case passed.includes(failed):
		return Covered
	case passed.tool == "" && passed.isProjectTaskFor(failed):
		return LikelyCovered
	}
	return NotCovered
}

// scope is what a check looks at.
type scope struct {
	checkName
	program, dir string
	paths        []string // absolute; one that ends in "/" includes what is below it
	pattern      string
	flags        []string // those that may change its result
}

func scopeOf(key string) (s scope, ok bool) {
	commands, err := flatten(key, "")
	if err != nil || len(commands) == 0 {
		return s, false
	}
	c := commands[len(commands)-1]
	s.checkName, ok = nameCheck(c)
	s.program, s.dir = c.Program(), c.Dir
	for args := Texts(skip(c.Args, 1)); len(args) > 0; args = args[1:] {
		name, value, joined := strings.Cut(args[0], "=")
		if InList(name, selectFlags+" "+suiteFlags+" "+neutralValueFlags) && !joined && len(args) > 1 {
			args = args[1:]
			value = args[0]
		}
		switch {
		case InList(name, selectFlags):
			s.pattern = value
		case InList(name, neutralFlags), InList(name, "run --"), name == s.task, filepath.Base(name) == s.task, InList(name, s.tool):
		case strings.HasPrefix(name, "-"):
			s.flags = append(s.flags, name+"="+value)
		default:
			s.paths = append(s.paths, s.path(c, args[0]))
		}
	}
	return s, ok && s.dir != ""
}

func (s scope) path(c Command, operand string) string {
	base, recursive := strings.CutSuffix(operand, "...")
	path := c.Path(Word{Text: strings.ReplaceAll(base, "::", "/")}) // pytest names a test within its file.
	if recursive || s.program != "go" {
		return path + "/"
	}
	return path
}

func (s scope) includes(other scope) bool {
	compiles := s.program == "go" && other.tool == "go build"
	isSame := s.tool == other.tool && (s.tool != "" || s.program == other.program && s.task == other.task)
	if !isSame && !compiles {
		return false
	}
	flags := slices.DeleteFunc(slices.Clone(s.flags), func(flag string) bool { return InList(flag, strictFlags) && !slices.Contains(other.flags, flag) })
	if !containsAll(flags, other.flags) || !containsAll(other.flags, flags) || !compiles && !selectsAll(s.pattern, other.pattern) {
		return false
	}
	if len(s.paths) == 0 && len(other.paths) > 0 && InList(s.tool, testTools) {
		s.paths = []string{s.dir + "/"} // A runner without operands finds all that is below its directory.
	}
	if len(s.paths) == 0 || len(other.paths) == 0 {
		return len(s.paths) == len(other.paths) && s.dir == other.dir
	}
	return !slices.ContainsFunc(other.paths, func(path string) bool {
		return !slices.ContainsFunc(s.paths, func(own string) bool {
			return own == path || strings.HasSuffix(own, "/") && strings.HasPrefix(path+"/", own)
		})
	})
}

// selectsAll reports whether every name that matches narrow also matches wide, as far as plain alternatives show that.
func selectsAll(wide, narrow string) bool {
	return wide == "" || wide == narrow || !strings.ContainsAny(wide+narrow, "( ") && !slices.ContainsFunc(strings.Split(narrow, "|"), func(name string) bool {
		return !slices.ContainsFunc(strings.Split(wide, "|"), func(part string) bool { return strings.Contains(name, part) })
	})
}

// isProjectTaskFor reports whether s is a task such as `make test`, and other is the kind of check that it stands for.
func (s scope) isProjectTaskFor(other scope) bool {
	program, subcommand, _ := strings.Cut(other.tool, " ")
	inProject := strings.HasPrefix(other.dir+"/", s.dir+"/")
	otherLanguage := InList(s.program, "npm pnpm yarn bun") && !InList(program, javaScriptTools)
	if len(s.paths) > 0 || len(s.flags) > 0 || s.pattern != "" || !inProject || otherLanguage {
		return false
	}
	parts := slices.DeleteFunc(nameParts(filepath.Base(s.task)), func(part string) bool { return InList(part, "run sh ci all") })
	switch kind := strings.Join(parts, " "); {
	case InList(kind, "test tests"):
		// A suite with tags or a name of its own usually has a task of its own.
		words := nameParts(strings.NewReplacer("/", "-", "=", "-", other.dir, "").Replace(strings.Join(slices.Concat(other.paths, other.flags), "-")))
		return (InList(program, testTools) || subcommand == "test" || other.tool == "go build") && !AnyInList(words, "tags m integration e2e")
	case kind == "lint":
		return InList(program, lintTools) || InList(subcommand, "vet clippy")
	}
	return false
}
