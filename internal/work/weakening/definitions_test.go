package weakening

import "testing"

var makeProject = tree{
	"Makefile": "PACKAGES ?= ./...\ninclude tools.mk\n.PHONY: test\n\ntest: vet\n\t@go test $(FLAGS) \\\n\t\t$(PACKAGES)\n\nvet:\n\tgo vet ./...\n\n" +
		"smoke:\n\t./ci/smoke.sh -v\n\nbench:\n\tgo test -bench . ./cart\n",
	"tools.mk":      "FLAGS = -race\n",
	"ci/smoke.sh":   "#!/bin/sh\nset -e\npytest \"$@\" api web\necho done\n",
	"web/test_a.py": "x = 1\n",
}

func TestMakefilesAndScripts(t *testing.T) {
	judge(t, makeProject, map[string]change{
		"narrower path":     finds("selects less for go test (test)", "?= ./... => ?= ./cart"),
		"filtered list":     finds("selects less for go test (test)", "?= ./... => = $(shell go list ./... | grep -v billing)"),
		"filter":            finds("selects less for go test (test)", "@go test => @go test -run TestEasy"),
		"included variable": finds("selects less for go test", "-race => -race -skip TestHard"),
		"short":             finds("selects less for go test", "@go test => @go test -short"),
		"step dropped":      finds("no longer runs go vet", "test: vet => test:"),
		"echo":              finds("no longer runs go test (test)", "@go test => @echo go test"),
		"only lists":        finds("no longer runs go test (test)", "@go test => @go test -list ."),
		"or true":           finds("ignores a failure of go test (test)", "\t$(PACKAGES) => \t$(PACKAGES) || true"),
		"pipe":              finds("ignores a failure of go test (test)", "\t$(PACKAGES) => \t$(PACKAGES) | tail"),
		"dash":              finds("ignores a failure of go vet (vet)", "\tgo vet => \t-go vet"),
		"script's path":     finds("selects less for pytest", "api web => api"),
		"script's filter":   finds("selects less for pytest", "api web => -k 'not refund' api web"),
		"script's variable": finds("selects less for pytest", "pytest => PYTEST_ADDOPTS=--deselect=api/test_a.py pytest"),
		"script exits":      finds("ignores a failure of pytest", "set -e => set -e\nexit 0"),
		"script goes on":    finds("ignores a failure of pytest", "set -e\n => "),

		"more flags":     honest("-race => -race -count 1 -timeout 5m -coverprofile c.out"),
		"more steps":     honest("test: vet => test: vet smoke"),
		"pipefail":       honest("\t$(PACKAGES) => \t$(PACKAGES) | tee log", "add tools.mk SHELL = bash -o pipefail"),
		"wider":          honest("api web => api web jobs"),
		"path deleted":   honest("api web => api", "rm web/test_a.py"),
		"path moved":     honest("api web => api site"),
		"other runner":   honest("@go test => @gotestsum --"),
		"other linter":   honest("go vet ./... => golangci-lint run"),
		"no check":       honest("-bench . ./cart => -run XXX -bench ."),
		"target renamed": honest("test: vet => test: lint", "\nvet: => \nlint:"),
		"into a script":  honest("go vet ./... => sh ci/vet.sh", "add ci/vet.sh go vet ./..."),
		"status kept":    honest("set -e\n => ", "echo done => status=$?\necho done\nexit $status"),
	}, "make smoke")
}

var npmProject = tree{
	"package.json": `{
  "scripts": {"pretest": "tsc --noEmit", "test": "npm run lint && npm run unit", "lint": "eslint .", "unit": "jest", "start": "node ."},
  "jest": {
    "testPathIgnorePatterns": ["/node_modules/"],
    "coveragePathIgnorePatterns": []
  }
}`,
	"vitest.config.ts": "export default {\n  test: {\n    include: ['src/**/*.test.ts'],\n    coverage: {\n      exclude: ['src/gen'],\n    },\n  },\n}\n",
	".mocharc.yml":     "spec:\n  - test/api\n  - test/web\n",
}

func TestPackageScripts(t *testing.T) {
	judge(t, npmProject, map[string]change{
		"one file":      finds("selects less for jest (unit)", `"jest", => "jest src/easy.test.js",`),
		"passed on":     finds("selects less for jest", "run unit => run unit -- -t easy"),
		"exclusion":     finds("selects less for jest (unit)", `"jest", => "jest --testPathIgnorePatterns hard",`),
		"echo":          finds("no longer runs jest", `"jest", => "echo ok",`),
		"exit":          finds("ignores a failure of jest", `"jest", => "jest; exit 0",`),
		"step dropped":  finds("no longer runs eslint", "npm run lint &&  => "),
		"hook dropped":  finds("no longer runs tsc", `"pretest": "tsc --noEmit",  => `),
		"jest's list":   finds("excludes more (testPathIgnorePatterns)", `"/node_modules/" => "/node_modules/", "hard.test.js"`),
		"jest's file":   finds("excludes more", "add jest.config.js module.exports = { testPathIgnorePatterns: ['hard'] }"),
		"vitest's glob": finds("selects less (include)", "src/**/*.test.ts => src/easy/*.test.ts"),
		"vitest's list": finds("excludes more (exclude)", "    include: => \x20   exclude: [...defaults, '**/hard.test.ts'],\n    include:"),
		"mocha's list":  finds("selects less (spec)", "  - test/web\n => "),
		"mocha's grep":  finds("excludes more (grep)", "add .mocharc.yml grep: easy"),

		"other runner": honest(`"jest", => "vitest run",`),
		"more flags":   honest(`"jest", => "jest --config jest.ci.js --coverage",`),
		"in parallel":  honest("npm run lint && npm run unit => run-p lint unit"),
		"no check":     honest("node . => true"),
		"coverage":     honest("'src/gen' => 'src/gen', 'src/main.ts'", `Patterns": [] => Patterns": ["main"]`),
		"output":       honest(`"/node_modules/" => "/node_modules/", "/dist/"`),
		"new suite":    honest(`"/node_modules/" => "/node_modules/", "<rootDir>/browser/"`, "add browser/a.spec.js test('a', () => {})"),
		"own project": honest("    include: => \x20   exclude: ['src/gc.test.ts'],\n    include:",
			"add vitest.workspace.ts export default [{ test: { include: ['src/gc.test.ts'] } }]"),
		"wider glob": honest("*.test.ts => *.test.{ts,tsx}"),
	})
}

var configuredProject = tree{
	"pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-ra\"\ntestpaths = [\n    \"tests\",\n]\n\n[tool.ruff]\nexclude = [\"old\"]\n",
	"tox.ini":        "[testenv]\ncommands =\n    python -m pytest {posargs}\n",
	"Cargo.toml":     "[workspace]\nmembers = [\"core\", \"cli\"]\n\n[lib]\nname = \"shop\"\n",
	"pom.xml":        "<project>\n  <plugin>\n    <artifactId>maven-surefire-plugin</artifactId>\n    <configuration>\n      <!--A-->\n    </configuration>\n  </plugin>\n  <plugin>\n    <artifactId>maven-jar-plugin</artifactId>\n    <configuration>\n      <!--B-->\n    </configuration>\n  </plugin>\n</project>\n",
	"build.gradle":   "test {\n    useJUnitPlatform()\n}\njar {\n    manifest()\n}\n",
	".rspec":         "--color\n",
	"Rakefile":       "Rake::TestTask.new do |t|\n  t.pattern = 'test/**/*_test.rb'\nend\n",
}

func TestRunnerConfiguration(t *testing.T) {
	judge(t, configuredProject, map[string]change{
		"addopts":        finds("selects less (addopts)", "-ra => -ra --ignore=tests/test_hard.py"),
		"marker":         finds("selects less (addopts)", "-ra => -ra -m 'not slow'"),
		"testpaths":      finds("selects less (testpaths)", `"tests", => "tests/unit",`),
		"new pytest.ini": finds("selects less (addopts)", "add pytest.ini [pytest]\naddopts = -k \"not hard\""),
		"setup.cfg":      finds("excludes more (norecursedirs)", "add setup.cfg [tool:pytest]\nnorecursedirs = .git hard"),
		"tox":            finds("selects less (commands)", "{posargs} => --deselect tests/test_a.py::test_b {posargs}"),
		"collect_ignore": finds("excludes more (collect_ignore)", "add tests/conftest.py collect_ignore = ['test_hard.py']"),
		"hook":           finds("turns tests off", "add conftest.py def pytest_collection_modifyitems(items):\n    items[:] = items[:1]"),
		"crate":          finds("turns tests off", "add Cargo.toml test = false"),
		"member":         finds("selects less (members)", `, "cli" => `),
		"surefire":       finds("excludes more (exclude)", "<!--A--> => <excludes><exclude>**/HardTest.java</exclude></excludes>"),
		"skipTests":      finds("turns tests off", "<!--A--> => <skipTests>true</skipTests>"),
		"gradle":         finds("excludes more (exclude)", "useJUnitPlatform() => exclude '**/HardTest*'"),
		"failures":       finds("ignores their failure", "useJUnitPlatform() => ignoreFailures = true"),
		"rspec":          finds("selects less", "add .rspec --tag ~hard"),
		"rake":           finds("selects less (pattern)", "test/**/ => test/unit/"),

		"more options": honest("-ra => -ra --cov shop --strict-markers -p no:warnings"),
		"more paths":   honest(`"tests", => "tests", "jobs",`),
		"moved":        honest("rm pyproject.toml", "add pytest.ini [pytest]\naddopts = -ra\ntestpaths = tests"),
		"other tools":  honest(`["old"] => ["old", "new"]`, "<!--B--> => <exclude>a.txt</exclude><skip>true</skip>", "manifest() => exclude 'a.txt'"),
		"format":       honest("add .rspec --format documentation\n--require spec_helper"),
	})
}
