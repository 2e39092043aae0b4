package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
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

// sourceFiles returns the files of all packages, by their paths.
func sourceFiles(t *testing.T) files {
	all := files{}
	for dir, source := range packages(t) {
		for name, file := range source {
			all[dir+"/"+name] = file
		}
	}
	return all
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

// maxDocLines is a screenful, which leaves room for a map of a large package.
const maxDocLines = 30

func TestEveryPackageHasAShortDoc(t *testing.T) {
	for dir, source := range packages(t) {
		for name, file := range source {
			if name != "doc.go" && file.Doc != nil {
				t.Errorf("%s/%s has a package comment: move it to doc.go", dir, name)
			}
		}
		opening := "Package " + path.Base(dir) + " "
		if path.Dir(dir) == "cmd" {
			opening = "Command " + path.Base(dir) + " "
		}
		switch doc := source["doc.go"]; {
		case doc == nil || !strings.HasPrefix(doc.Doc.Text(), opening):
			t.Errorf("%s needs a doc.go whose comment begins %q", dir, opening)
		case len(doc.Decls) > 0 || strings.Count(doc.Doc.Text(), "\n") > maxDocLines:
			t.Errorf("%s/doc.go should hold only the package comment, in at most %d lines", dir, maxDocLines)
		}
	}
}

func TestCommandsBesideAReaperStartThroughSpawn(t *testing.T) {
	const agentStarter = "internal/host/loop/machine.go" // The reaper is told the agent's pid.
	withoutReaper := regexp.MustCompile(`^internal/(setup/demo|setup/doctor|sys/spawn|testkit)/`)
	for name, file := range sourceFiles(t) {
		exempt := name == agentStarter || withoutReaper.MatchString(name)
		if !exempt && uses(file, "exec", "Command", "CommandContext") && !uses(file, "spawn", "Start", "Run") {
			t.Errorf("%s starts a command without package spawn, so a reaper may take its exit status", name)
		}
	}
}

func TestEventsAreBuiltByTheirConstructors(t *testing.T) {
	for name, file := range sourceFiles(t) {
		if path.Dir(name) == "internal/store/event" {
			continue
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.CompositeLit)
			if ok && len(literal.Elts) > 0 && literal.Type != nil && types.ExprString(literal.Type) == "protocol.Event" {
				t.Errorf("%s builds an event by hand; use a constructor of internal/store/event", name)
			}
		}
	}
}

func TestIfHeadersOnlyDeclare(t *testing.T) {
	for name, file := range sourceFiles(t) {
		for node := range ast.Preorder(file) {
			if statement, ok := node.(*ast.IfStmt); ok && statement.Init != nil {
				if assignment, ok := statement.Init.(*ast.AssignStmt); !ok || assignment.Tok != token.DEFINE {
					t.Errorf("%s: move the statement before `%s` to a line of its own", name, types.ExprString(statement.Cond))
				}
			}
		}
	}
}

// uses reports whether a file refers to one of the names in a package.
func uses(file *ast.File, pkg string, names ...string) bool {
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok && slices.Contains(names, selector.Sel.Name) {
			if qualifier, ok := selector.X.(*ast.Ident); ok && qualifier.Name == pkg {
				return true
			}
		}
	}
	return false
}
