package risk

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/text"
)

// IsTest reports whether file is a test or a test's fixture.
func IsTest(file string) bool {
	base := path.Base(file)
	stem := strings.TrimSuffix(base, path.Ext(base))
	if text.HasAnySuffix(stem, "Test", "Tests") {
		return true
	}
	stem = strings.ToLower(stem)
	return text.HasAnySuffix(stem, "_test", ".test", "-test", "_tests", ".tests", "_spec", ".spec", ".cy") ||
		strings.HasPrefix(stem, "test_") || slices.Contains([]string{"conftest", "tests", "test"}, stem) ||
		inDirNamed(file, "test", "tests", "__tests__", "__mocks__", "__snapshots__", "testdata", "spec", "e2e", "cypress")
}

// IsFixture reports whether file is a sample that tests read, which may hold anything.
func IsFixture(file string) bool {
	return inDirNamed(file, "testdata", "fixtures", "__fixtures__", "__snapshots__") ||
		text.HasAnySuffix(strings.ToLower(file), ".txtar", ".golden", ".snap", ".patch", ".diff")
}

// IsDoc reports whether file is prose or an illustration of it. Code and
// configuration are not, even under docs/, since a check can depend on them.
func IsDoc(file string) bool {
	base := strings.ToLower(path.Base(file))
	ext := path.Ext(base)
	switch ext {
	case ".md", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc":
		return true
	case "", ".txt":
		switch strings.TrimSuffix(base, ext) {
		case "readme", "license", "licence", "copying", "notice", "authors", "contributors",
			"contributing", "changelog", "changes", "notes", "todo":
			return true
		}
		isBuildInput := strings.HasPrefix(base, "requirements") || base == "cmakelists.txt"
		return ext != "" && !isBuildInput && inDirNamed(file, "doc", "docs")
	case ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".html":
		return inDirNamed(file, "doc", "docs")
	}
	return false
}

// Generated reports whether file is a lock file, or vendored, generated or minified code.
func Generated(file string) bool {
	base := strings.ToLower(path.Base(file))
	switch base {
	case "go.sum", "go.work.sum", "npm-shrinkwrap.json", "package.resolved":
		return true
	}
	return text.HasAnySuffix(base, ".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl",
		".min.js", ".min.mjs", ".min.css", ".bundle.js", ".js.map", ".css.map",
		".pb.go", ".pb.gw.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", "_gen.go", ".gen.go", ".gen.ts",
		"_generated.go", ".g.dart", ".freezed.dart", ".designer.cs", ".pyc") ||
		strings.Contains(base, ".generated.") || strings.HasPrefix(base, "zz_generated") ||
		inDirNamed(file, "vendor", "node_modules", "third_party", "bower_components", "generated", "__generated__",
			"__pycache__", "dist", ".next", ".venv", "site-packages")
}

func inDirNamed(file string, dirs ...string) bool {
	parent, _ := path.Split(file)
	for dir := range strings.SplitSeq(strings.ToLower(parent), "/") {
		if slices.Contains(dirs, dir) {
			return true
		}
	}
	return false
}
