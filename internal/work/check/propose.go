package check

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
)

const (
	maxTargets       = 8  // with more packages or files than this, a command tests the whole project
	maxCommands      = 12 // applies to the narrow and the wider checks separately
	maxManifestBytes = 1 << 20
)

// A suite is a project's tests.
type suite struct {
	dir        string
	runTargets string // the command to which targets are appended
	runAll     string
}

func (s suite) inDir(command string) string {
	if s.dir == "." {
		return command
	}
	return redact.Line("(cd " + shell.Join([]string{"./" + s.dir}) + " && " + command + ")")
}

// commandFor returns the command that tests the targets. An empty target means the whole suite.
func (s suite) commandFor(targets []string) string {
	if len(targets) > maxTargets || slices.Contains(targets, "") {
		return s.inDir(s.runAll)
	}
	slices.Sort(targets)
	return s.inDir(s.runTargets + " " + redact.Line(shell.Join(targets)))
}

// propose returns the commands to run and the documents to read for files, which come riskiest first.
func propose(root fs.FS, files []File, surfaces []config.Surface) (checks, wider, reopen []string) {
	checks, wider, reopen = []string{}, []string{}, []string{}
	p, targets := projects{files: root, listings: map[string][]string{}, suites: map[string]cachedSuite{}}, map[suite][]string{}
	var suites []suite
	for _, f := range files {
		if f.Before {
			continue
		}
		hasOwnCheck := false
		for _, s := range surfaces {
			if matchesGlobs(s.Paths, f.Path) {
				wider, hasOwnCheck = appendNew(wider, redact.Line(s.Check)), hasOwnCheck || s.Check != ""
				for _, document := range s.Reopen {
					reopen = appendNew(reopen, redact.Line(document))
				}
			}
		}
		isProse := risk.IsDoc(f.Path) && !risk.IsFixture(f.Path)
		if isProse || matchesGlobs([]string{"node_modules", ".venv", "__pycache__", ".context", ".gitignore"}, f.Path) {
			continue
		}
		s, target := p.suiteFor(f.Path)
		if s.runAll == "" {
			continue
		}
		if targets[s] == nil {
			suites = append(suites, s)
		}
		if len(targets[s]) <= maxTargets && !slices.Contains(targets[s], target) {
			targets[s] = append(targets[s], target)
		}
		if f.Risk <= risk.Data && !hasOwnCheck {
			wider = appendNew(wider, p.widestCommand(s))
		}
	}
	for _, s := range suites[:min(len(suites), maxCommands)] {
		checks = appendNew(checks, s.commandFor(targets[s]))
	}
	wider = slices.DeleteFunc(wider, func(command string) bool { return slices.Contains(checks, command) })
	return checks, wider[:min(len(wider), maxCommands)], reopen
}

// projects finds the project that a file belongs to, and its tests. Only suiteFor needs the caches to be set.
type projects struct {
	files    fs.FS
	listings map[string][]string
	suites   map[string]cachedSuite
}

type cachedSuite struct {
	suite  suite
	target string
}

// suiteFor returns the suite that covers file, and the target to run in it, or "" for all.
func (p projects) suiteFor(file string) (suite, string) {
	dir, base, ext := path.Dir(file), path.Base(file), path.Ext(file)
	if ext == ".py" {
		if s, target := p.pythonFileSuite(file); s.runAll != "" {
			return s, target
		}
	}
	if shell.InList(base, "go.mod go.sum") {
		s, _ := p.goSuite(dir)
		return s, ""
	}
	key := dir + "/*" + ext
	found, cached := p.suites[key]
	if !cached {
		found.suite, found.target = p.suiteIn(dir, ext)
		p.suites[key] = found
	}
	return found.suite, found.target
}

func (p projects) suiteIn(dir, ext string) (s suite, target string) {
	// A file in no known language, such as a template or a migration, belongs to the nearest project.
	home, _ := p.nearest(dir, "go.mod", "Cargo.toml", "package.json", "pyproject.toml")
	is := func(extensions, manifest string) bool {
		return shell.InList(ext, extensions) || !shell.InList(ext, ".go .rs .js .jsx .ts .tsx .py") && p.has(home, manifest)
	}
	switch {
	case is(".go", "go.mod"):
		s, target = p.goSuite(dir)
	case is(".rs", "Cargo.toml"):
		if crate, found := p.nearest(dir, "Cargo.toml"); found {
			s = suite{dir: crate, runAll: "cargo test"}
		}
	case is(".js .jsx .mjs .cjs .ts .tsx .vue .svelte", "package.json"):
		s = p.nodeSuite(dir)
	case is("", "pyproject.toml"):
		s = p.pytestSuite(home)
	}
	if s.runAll == "" || target == "" && s.runTargets != "" && !shell.InList(ext, ".go .py") {
		return cmp.Or(p.makeSuite(dir), s), ""
	}
	return s, target
}

// widestCommand returns the command that tests the whole workspace around s.
func (p projects) widestCommand(s suite) string {
	if s.runAll == "cargo test" && strings.Contains(p.read(".", "Cargo.toml"), "[workspace]") {
		return "cargo test --workspace"
	}
	if s.dir != "." && p.has(s.dir, "package.json") {
		s = cmp.Or(p.nodeSuite(path.Dir(s.dir)), s)
	}
	return s.inDir(s.runAll)
}

func (p projects) goSuite(dir string) (suite, string) {
	if above, _, found := strings.Cut("/"+dir+"/", "/testdata/"); found {
		dir = path.Clean("." + above)
	}
	module, found := p.nearest(dir, "go.mod")
	if !found {
		return suite{}, ""
	}
	s := suite{module, "go test", "go test ./..."}
	if !slices.ContainsFunc(p.list(dir), func(name string) bool { return strings.HasSuffix(name, ".go") }) {
		return s, ""
	}
	return s, dotRelative(module, dir)
}

type manifest struct {
	Scripts        map[string]string `json:"scripts"`
	PackageManager string            `json:"packageManager"`
	Bin            json.RawMessage   `json:"bin"`
}

func (p projects) manifest(dir string) (m manifest) {
	_ = json.Unmarshal([]byte(p.read(dir, "package.json")), &m) // A broken manifest has no scripts.
	return m
}

func (p projects) nodeSuite(from string) suite {
	for _, dir := range dirAndParents(from) {
		scripts := p.manifest(dir).Scripts
		for _, name := range []string{"test", "test:unit", "check", "typecheck", "lint", "build"} {
			if script := scripts[name]; script == "" || strings.Contains(script, "no test specified") {
				continue
			}
			manager := p.packageManager(dir)
			if name != "test" || manager == "bun" { // `bun test` is bun's own runner
				manager += " run"
			}
			return suite{dir: dir, runAll: manager + " " + name}
		}
	}
	return suite{}
}

func (p projects) packageManager(from string) string {
	for _, dir := range dirAndParents(from) {
		switch name, _, _ := strings.Cut(p.manifest(dir).PackageManager, "@"); {
		case shell.InList(name, "npm pnpm yarn bun"):
			return name
		case p.has(dir, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
			return "pnpm"
		case p.has(dir, "bun.lock", "bun.lockb"):
			return "bun"
		case p.has(dir, "yarn.lock"):
			return "yarn"
		case p.has(dir, "package-lock.json"):
			return "npm"
		}
	}
	return "npm"
}

func (p projects) pythonFileSuite(file string) (suite, string) {
	dir, base := path.Dir(file), path.Base(file)
	home, _ := p.nearest(dir, "pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini")
	names := []string{"test_" + base, strings.TrimSuffix(base, ".py") + "_test.py"}
	if strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py") {
		names = []string{base}
	}
	_, mirrored, _ := strings.Cut(strings.TrimPrefix(dotRelative(home, dir)[1:], "/src"), "/")
	_, inPackage, _ := strings.Cut(mirrored, "/")
	tests := path.Join(home, "tests")
	places := []string{dir, path.Join(dir, "tests"), path.Join(tests, mirrored), path.Join(tests, inPackage), tests, path.Join(home, "test")}
	for _, place := range places {
		for _, name := range names {
			if p.has(place, name) {
				return p.newPytestSuite(home), dotRelative(home, path.Join(place, name))
			}
		}
	}
	return p.pytestSuite(home), ""
}

// pytestSuite returns an empty suite for a project with no sign of tests.
func (p projects) pytestSuite(home string) suite {
	for _, name := range p.list(home) {
		isSign := shell.InList(name, "pytest.ini conftest.py") || strings.HasPrefix(name, "test_") && isPython(name)
		if shell.InList(name, "tests test") {
			isSign = p.has(home, "pyproject.toml", "setup.py") || slices.ContainsFunc(p.list(path.Join(home, name)), isPython)
		}
		if isSign {
			return p.newPytestSuite(home)
		}
	}
	return suite{}
}

func isPython(name string) bool { return strings.HasSuffix(name, ".py") }

func (p projects) newPytestSuite(home string) suite {
	command := "pytest"
	if _, found := p.nearest(home, "uv.lock"); found {
		command = "uv run pytest"
	} else if p.has(home, "poetry.lock") {
		command = "poetry run pytest"
	}
	return suite{home, command, command}
}

func (p projects) makeSuite(from string) suite {
	for _, dir := range dirAndParents(from) {
		var targets []string
		for line := range strings.Lines(p.read(dir, "GNUmakefile") + "\n" + p.read(dir, "Makefile") + "\n" + p.read(dir, "makefile")) {
			names, rest, hasColon := strings.Cut(line, ":")
			if hasColon && !strings.HasPrefix(rest, "=") && !strings.ContainsAny(names, "\t#=") {
				targets = append(targets, strings.Fields(names)...)
			}
		}
		for _, name := range []string{"test", "tests", "check", "lint"} {
			if slices.Contains(targets, name) {
				return suite{dir: dir, runAll: "make " + name}
			}
		}
	}
	return suite{}
}

// nearest searches upwards for a directory that has one of the names. It falls back on the root.
func (p projects) nearest(from string, names ...string) (string, bool) {
	for _, dir := range dirAndParents(from) {
		if p.has(dir, names...) {
			return dir, true
		}
	}
	return ".", false
}

func (p projects) has(dir string, names ...string) bool {
	listing := p.list(dir)
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(listing, name)
		return found
	})
}

func (p projects) list(dir string) []string {
	names, cached := p.listings[dir]
	if cached {
		return names
	}
	entries, _ := fs.ReadDir(p.files, dir) // The work may have deleted it.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if p.listings != nil {
		p.listings[dir] = names
	}
	return names
}

func (p projects) read(dir, name string) string {
	file := path.Join(dir, name)
	if info, err := fs.Stat(p.files, file); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifestBytes {
		return ""
	}
	data, _ := fs.ReadFile(p.files, file)
	return textfile.Decode(data)
}

func dirAndParents(dir string) []string {
	dirs := []string{dir}
	for dir != "." {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// dotRelative starts a path with "./", so that no command takes it for an option or a module.
func dotRelative(dir, file string) string {
	if file == dir {
		return "."
	}
	return "./" + strings.TrimPrefix(file, dir+"/")
}
