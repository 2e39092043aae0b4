package layout

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// order lists the parts of the module. A package may import its own part and the earlier ones.
var order = []string{
	"protocol",
	"internal/text", "internal/sys", "internal/config", "internal/store", "internal/agent", "internal/guard",
	"internal/work", "internal/brief", "internal/report", "internal/host", "internal/setup", "internal/testkit",
	"recovery", "supervisor", "cmd", "e2e",
}

// rank returns the index in order of the part that holds dir, or -1 if none does.
func rank(dir string) int {
	return slices.IndexFunc(order, func(part string) bool { return strings.HasPrefix(dir+"/", part+"/") })
}

// isAdapter reports whether dir is the package of one agent.
func isAdapter(dir string) bool {
	shared := []string{"argv", "generic", "profile", "registry"}
	return path.Dir(dir) == "internal/agent" && !slices.Contains(shared, path.Base(dir))
}

// importProblem returns the reason why one package may not import another, or "" if it may.
func importProblem(from, to string) string {
	switch {
	case rank(to) > rank(from):
		return "a package may import only its own group and the groups before it in CONTRIBUTING.md"
	case from == "supervisor" && to == "recovery":
		return "the hook and the host talk only through the files and variables of internal/store"
	case isAdapter(to) && from != "internal/agent/registry":
		return "ask internal/agent/registry for the adapter, and put what is particular to the agent behind an interface of internal/agent"
	}
	return ""
}

func TestEveryPackageIsInAGroup(t *testing.T) {
	for dir := range packages(t) {
		if rank(dir) < 0 {
			t.Errorf("%s is in no group: move it below one of %s", dir, strings.Join(order, ", "))
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	for from, source := range packages(t) {
		for imported := range source.imports() {
			if to, ours := strings.CutPrefix(imported, module); ours && importProblem(from, to) != "" {
				t.Errorf("%s imports %s: %s", from, to, importProblem(from, to))
			}
		}
	}
}

func TestWrongImportsAreRefused(t *testing.T) {
	for _, pair := range [][2]string{
		{"protocol", "internal/text"},
		{"internal/brief", "recovery"},
		{"internal/config", "internal/guard/approval"},
		{"internal/work/probe", "internal/brief"},
		{"internal/text/redact", "internal/sys/git"},
		{"supervisor", "recovery"},
		{"recovery", "supervisor"},
		{"recovery", "cmd/reanchor"},
		{"supervisor", "internal/agent/claude"},
		{"internal/agent/codex", "internal/agent/claude"},
	} {
		if importProblem(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}

// Every test helper imports package testing, so helpers need no list here.
func TestNoTestHelperIsLinked(t *testing.T) {
	all, seen := packages(t), map[string]bool{}
	var follow func(chain []string)
	follow = func(chain []string) {
		for imported := range all[chain[len(chain)-1]].imports() {
			if imported == "testing" {
				t.Errorf("the binary links a helper of the tests: %s", strings.Join(chain, " -> "))
			}
			if dir, ours := strings.CutPrefix(imported, module); ours && !seen[dir] {
				seen[dir] = true
				follow(append(slices.Clone(chain), dir))
			}
		}
	}
	follow([]string{"cmd/reanchor"})
	if !seen["protocol"] {
		t.Fatal("the binary's imports were not found")
	}
}
