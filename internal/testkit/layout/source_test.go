package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

const module = "reanchor/"

// files are a package's parsed files by name, for every system and without its tests.
type files map[string]*ast.File

// packages reads the module's packages, by their directories.
func packages(t *testing.T) map[string]files {
	t.Helper()
	root, found := os.DirFS("../../.."), map[string]files{}
	visit := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		dir := path.Dir(name)
		if found[dir] == nil {
			found[dir] = files{}
		}
		if strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		found[dir][entry.Name()], err = parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments|parser.SkipObjectResolution)
		return err
	}
	for _, top := range []string{"cmd", "e2e", "internal", "protocol", "recovery", "supervisor"} {
		if err := fs.WalkDir(root, top, visit); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func (f files) imports() map[string]bool {
	paths := map[string]bool{}
	for _, file := range f {
		for _, spec := range file.Imports {
			paths[strings.Trim(spec.Path.Value, `"`)] = true
		}
	}
	return paths
}
