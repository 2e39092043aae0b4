package claude

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestDecodeCapturedHooks(t *testing.T) {
	checkCaptured(t, "hooks", func(t *testing.T, line []byte) string {
		hook, err := Adapter{}.Decode(line)
		if err != nil {
			t.Fatal(err)
		}
		heading := strings.TrimSpace(hook.EventName + " " + hook.Subagent)
		if hook.CanInjectContext {
			heading += " (carries)"
		}
		return heading + "\n" + describe("  ", hook.Events)
	})
}

func checkCaptured(t *testing.T, dir string, read func(*testing.T, []byte) string) {
	paths, _ := filepath.Glob(filepath.Join("testdata", dir, "*.jsonl"))
	if len(paths) == 0 {
		t.Fatal("nothing captured in", dir)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var got strings.Builder
			for line := range bytes.Lines(readFile(t, path)) {
				got.WriteString(read(t, line))
			}
			fixture.Golden(t, strings.TrimSuffix(path, ".jsonl")+".golden", got.String())
		})
	}
}

func describe(indent string, events []protocol.Event) string {
	var out strings.Builder
	for _, e := range events {
		out.WriteString(indent + string(e.Kind))
		for _, field := range [][2]string{
			{"id", e.ID}, {"parent", e.Parent}, {"reason", string(e.Reason)}, {"name", e.Name},
			{"text", e.Text}, {"path", e.Path}, {"dir", e.Dir},
		} {
			if field[1] != "" {
				fmt.Fprintf(&out, " %s=%q", field[0], field[1])
			}
		}
		if e.Exit != nil {
			fmt.Fprintf(&out, " exit=%d", *e.Exit)
		}
		if e.Tokens != (protocol.Tokens{}) {
			fmt.Fprintf(&out, " tokens=%+v", e.Tokens)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func BenchmarkDecode(b *testing.B) {
	lines := bytes.Split(bytes.TrimSpace(readFile(b, "testdata/hooks/tools.jsonl")), []byte("\n"))
	for i := 0; b.Loop(); i++ {
		if _, err := (Adapter{}).Decode(lines[i%len(lines)]); err != nil {
			b.Fatal(err)
		}
	}
}
