package layout

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// layer is higher for a package that is nearer the command line.
func layer(dir string) int {
	switch top, _, _ := strings.Cut(dir, "/"); top {
	case "protocol":
		return 0
	case "internal":
		return 1
	case "supervisor", "recovery":
		return 2
	}
	return 3
}

// isAdapter leaves out generic, which serves every agent that has no adapter.
func isAdapter(dir string) bool {
	return path.Dir(dir) == "internal/agent" && path.Base(dir) != "registry" && path.Base(dir) != "generic"
}

// objection says why one package may not import another. It is empty if it may.
func objection(from, to string) string {
	switch {
	case layer(to) > layer(from), layer(to) == layer(from) && !strings.HasPrefix(to, "internal/"):
		return "imports point one way: cmd, then supervisor or recovery, then internal, then protocol"
	case isAdapter(to) && from != "internal/agent/registry":
		return "ask internal/agent/registry for the adapter, and put what is particular to the agent behind an interface of internal/agent"
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	for from, source := range packages(t) {
		for imported := range source.imports() {
			if to, ours := strings.CutPrefix(imported, module); ours && objection(from, to) != "" {
				t.Errorf("%s imports %s: %s", from, to, objection(from, to))
			}
		}
	}
}

func TestWrongImportsAreObjectedTo(t *testing.T) {
	for _, pair := range [][2]string{
		{"protocol", "internal/text"},
		{"internal/brief", "recovery"},
		{"supervisor", "recovery"},
		{"recovery", "supervisor"},
		{"recovery", "cmd/reanchor"},
		{"supervisor", "internal/agent/claude"},
		{"internal/agent/codex", "internal/agent/claude"},
	} {
		if objection(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}

// Every helper of the tests imports package testing, so a new one needs no listing here.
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
