package layout

import (
	"go/ast"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestPromisedNamesStay(t *testing.T) {
	all := packages(t)
	var exported []string
	for _, dir := range []string{"protocol", "recovery", "supervisor"} {
		for _, file := range all[dir] {
			exported = append(exported, exportedIn(dir, file)...)
		}
	}
	fixture.Promised(t, "testdata/promised.txt", exported)
}

// exportedIn returns a file's exported names, with the fields and methods of its exported types.
func exportedIn(dir string, file *ast.File) (names []string) {
	add := func(parts ...string) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !ast.IsExported(part) }) {
			names = append(names, dir+"."+strings.Join(parts, "."))
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				add(node.Name.Name)
			} else {
				add(typeName(node.Recv.List[0].Type), node.Name.Name)
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				add(name.Name)
			}
		case *ast.TypeSpec:
			add(node.Name.Name)
			for _, member := range members(node.Type) {
				if member.Names == nil {
					add(node.Name.Name, typeName(member.Type))
				}
				for _, name := range member.Names {
					add(node.Name.Name, name.Name)
				}
			}
		default:
			return true
		}
		return false
	})
	return names
}

func members(of ast.Expr) []*ast.Field {
	switch of := of.(type) {
	case *ast.StructType:
		return of.Fields.List
	case *ast.InterfaceType:
		return of.Methods.List
	}
	return nil
}

func typeName(of ast.Expr) string {
	switch of := of.(type) {
	case *ast.Ident:
		return of.Name
	case *ast.SelectorExpr:
		return of.Sel.Name
	case *ast.StarExpr:
		return typeName(of.X)
	case *ast.IndexExpr:
		return typeName(of.X)
	}
	return ""
}
