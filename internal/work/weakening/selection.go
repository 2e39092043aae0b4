package weakening

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
)

// The flags of runners, by what they do. Lists are separated by spaces.
const (
	filterFlags = "-run -k -m -t -g -f -e -E --grep --fgrep --testNamePattern --test-name-pattern --testPathPattern --testPathPatterns " +
		"--example --tag --tests -Dtest -Dgroups --filter --test --package -p -pl --project --shard"
	excludeFlags = "-skip --skip --ignore --ignore-glob --deselect --exclude --exclude-pattern --testPathIgnorePatterns --test-skip-pattern " +
		"--grep-invert -DexcludedGroups --exclude-task"
	narrowingSwitches = "-short --lib --bins --doc --no-run --lf --last-failed --onlyChanged --changed --only-failures --invert --test-only " +
		"--collect-only --co --dry-run --exit-zero -DskipTests -DskipITs -Dmaven.test.skip -Dmaven.test.failure.ignore"
	wideningSwitches = "--workspace --all --recursive -tags --doctest-modules"
	// A word after any other flag is taken to be its value.
	plainSwitches = "-- -v -vv -q -s -x -ra -race -cover -failfast -json --verbose --quiet --test " +
		"--coverage --run --ci --runInBand --bail --exit --check --diff --strict"
)

// A selection is what the arguments of a runner choose.
type selection struct {
	paths    []string // from the root; none means all
	filters  []string // the tests must match these
	excluded []string
	widened  []string
}

// isFilter knows which of the short flags choose tests, because each runner has its own.
func isFilter(tool, flag string) bool {
	short := map[string]string{
		"pytest": "-k -m", "unittest": "-k -p", "jest": "-t", "vitest": "-t", "bun test": "-t", "mocha": "-g -f", "playwright test": "-g",
		"rspec": "-e -E -t", "cargo test": "-p", "cargo nextest": "-p -E", "tox": "-e", "ava": "-m",
	}
	if len(flag) == 2 {
		return shell.InList(flag, short[tool])
	}
	return shell.InList(flag, filterFlags) && (flag != "--test" || strings.HasPrefix(tool, "cargo"))
}

func selectionOf(tool, dir string, args []string) (s selection) {
	for ; len(args) > 0; args = args[1:] {
		flag, value, isJoined := strings.Cut(args[0], "=")
		isExclusion := shell.InList(flag, excludeFlags) || flag == "-x" && strings.HasPrefix(tool, "gradle")
		isSwitch := shell.InList(flag, plainSwitches+" "+narrowingSwitches+" "+wideningSwitches) && flag != "-tags" && !isFilter(tool, flag)
		valueFollows := len(args) > 1 && (isExclusion || !isSwitch && !text.HasAnyPrefix(args[1], "-", "./"))
		if strings.HasPrefix(flag, "-") && !isJoined && valueFollows {
			args = args[1:]
			value = args[0]
		}
		switch {
		case isExclusion:
			s.excluded = append(s.excluded, filter(strings.FieldsFunc(value, func(r rune) bool { return r == '|' || r == ',' }), mayExcludeTests)...)
		case isFilter(tool, flag):
			if !slices.Contains([]string{"", ".", ".*", "Test", "^Test"}, value) && !strings.HasPrefix(value, "$") {
				s.filters = append(s.filters, flag+"="+value)
			}
		case shell.InList(flag, narrowingSwitches) && value != "false", flag == "-count" && value == "0":
			s.excluded = append(s.excluded, flag)
		case shell.InList(flag, wideningSwitches):
			s.widened = append(s.widened, strings.Replace(flag, "--workspace", "--all", 1))
		case strings.HasPrefix(flag, "-"), flag == "", shell.InList(flag, tool+" run watch discover"):
		case strings.Contains(args[0], "$"):
			_, rest, _ := strings.Cut(args[0], "grep -v")
			s.paths, s.excluded = append(s.paths, "/"), append(s.excluded, filter(allWords(rest), mayExcludeTests)...)
		case tool == "go test" || tool == "go vet":
			s.paths = append(s.paths, path.Join(dir, strings.Replace(args[0]+"/*.go", ".../*.go", "", 1)))
		case tool == "unittest":
			s.paths = append(s.paths, path.Join(dir, strings.ReplaceAll(args[0], ".", "/")))
		default:
			s.paths = append(s.paths, path.Join(dir, strings.ReplaceAll(args[0], "::", "/")))
		}
	}
	if len(s.paths) == 0 && strings.HasPrefix(tool, "go ") {
		s.paths = []string{path.Join(dir, "*.go")}
	} else if len(s.paths) == 0 {
		s.paths = []string{dir}
	}
	return s
}

// mayExcludeTests is false for what projects exclude as a matter of course.
func mayExcludeTests(exclusion string) bool {
	const routine pattern = `(?i)node_modules|vendor|fixture|testdata|mocks?\b|` +
		`\b(?:dist|build|out|target|coverage|tmp|docs?|examples?|venv|egg|setup\.py|[vE])\b|(?:^|/)\.\w|\.d\.ts|^\W*$`
	return !routine.matches(exclusion)
}

// includesPath reports whether a path or a glob includes another.
func includesPath(wide, narrow string) bool {
	matches, _ := doublestar.Match(wide, narrow)
	return matches || strings.HasPrefix(narrow+"/", strings.TrimSuffix(wide, "/")+"/")
}

// losesPath reports whether one of the old paths is neither included in a new one nor has moved.
func losesPath(w Work, before, after []string) bool {
	isFresh := func(p string) bool {
		return !slices.ContainsFunc(before, func(old string) bool { return includesPath(old, p) })
	}
	if slices.ContainsFunc(after, isFresh) {
		return false
	}
	return slices.ContainsFunc(before, func(old string) bool {
		isKept := slices.ContainsFunc(after, func(p string) bool {
			// Naming the directory of all the tests only says where they are.
			return includesPath(p, old) || path.Dir(p) == old && shell.InList(path.Base(p), "test tests spec src")
		})
		return !isKept && !wasDeleted(w, old)
	})
}

// wasDeleted reports whether the work deleted what a path names. The tests in it are judged on their own.
func wasDeleted(w Work, name string) bool {
	name = strings.Trim(strings.TrimSuffix(name, "*.go"), "/")
	files := w.readChanged(func(file string) bool { return name != "" && includesPath(name, file) })
	return len(files) > 0 && !slices.ContainsFunc(files, func(f File) bool { return f.After != "" })
}

// narrows reports whether s has a filter or an exclusion that old lacks, or lacks one of its widening flags.
func (s selection) narrows(old selection) bool {
	alternatives := func(filters []string) (all []string) {
		for _, f := range filters {
			_, value, _ := strings.Cut(f, "=")
			all = append(all, strings.Split(strings.ReplaceAll(value, " or ", "|"), "|")...)
		}
		return all
	}
	lacks := func(a, b []string) bool { return len(subtract(a, b, strings.Clone)) > 0 }
	negations := func(filters []string) int {
		return strings.Count(strings.Join(filters, " "), "not ") + strings.Count(strings.Join(filters, " "), "~")
	}
	now, before := alternatives(s.filters), alternatives(old.filters)
	return len(s.excluded) > len(old.excluded) || lacks(old.widened, s.widened) || negations(s.filters) > negations(old.filters) ||
		len(now) > 0 && (len(before) == 0 || lacks(before, now) && !lacks(now, before) && negations(old.filters) == 0)
}

// selectsLess reports whether the new steps of a tool together do less than an old one.
func selectsLess(w Work, old step, same, before, after []step) bool {
	of := func(s step) selection {
		args := shell.Texts(s.Args[1:])
		for _, setting := range s.Env {
			if name, value, _ := strings.Cut(setting, "="); shell.InList(name, "PYTEST_ADDOPTS GOFLAGS SPEC_OPTS") {
				args = append(args, strings.Fields(value)...)
			}
		}
		return selectionOf(s.tool, s.Dir, args)
	}
	was := of(old)
	var paths []string
	for _, s := range same {
		if now := of(s); !now.narrows(was) {
			paths = append(paths, now.paths...)
		}
	}
	isSplit := len(same) > len(filter(before, func(s step) bool { return s.tool == old.tool }))
	return !isSplit && (len(paths) == 0 || losesPath(w, was.paths, paths)) && (runsTests(old) || len(after) == len(before) && len(paths) > 0)
}
