package layout

import (
	"go/ast"
	"slices"
	"testing"
)

// These never run in a process that collects orphans.
var packagesWithoutAReaper = []string{"internal/setup/demo", "internal/setup/doctor", "internal/testkit/fakeagent", "internal/testkit/fixture", "internal/testkit/storetest"}

// agentStarter makes the command for the agent, whose pid the reaper is told.
const agentStarter = "internal/host/loop/machine.go"

func TestCommandsBesideAReaperStartThroughSpawn(t *testing.T) {
	for dir, source := range packages(t) {
		for name, file := range source {
			path := dir + "/" + name
			makesCommands := uses(file, "exec", "Command", "CommandContext")
			if makesCommands && !uses(file, "spawn", "Start", "Run") && !slices.Contains(packagesWithoutAReaper, dir) && path != agentStarter {
				t.Errorf("%s starts a command without package spawn, so a reaper may take its exit status", path)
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
