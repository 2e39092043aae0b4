package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/textfile"
)

// Root is the path from the directory in which a test runs to the repository's root.
var Root = findRoot()

func findRoot() string {
	dir, _ := os.Getwd()
	root := "."
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		root = filepath.Join(root, "..")
	}
	return root
}

// A Part is generated text and the file that it belongs in.
type Part struct {
	Path, Text string
	// Inset is set if the text goes between the marks of a page that is not otherwise generated.
	Inset bool
	// Varies matches text that differs between runs, which does not make a page stale.
	Varies *regexp.Regexp
}

const (
	maxPage   = 4 << 20
	beginMark = "<!-- scripts/generate: begin -->\n"
	endMark   = "<!-- scripts/generate: end -->\n"
)

// Check fails the test if the part is stale. Under scripts/generate it writes the part instead.
func (p Part) Check(t *testing.T) {
	t.Helper()
	path := filepath.Join(Root, p.Path)
	have, _ := textfile.Read(path, maxPage) // A missing file counts as stale.
	want := p.Text
	if p.Inset {
		before, rest, _ := strings.Cut(have, beginMark)
		_, after, found := strings.Cut(rest, endMark)
		if !found {
			t.Fatalf("%s lacks the lines\n%s%s", p.Path, beginMark, endMark)
		}
		want = before + beginMark + p.Text + endMark + after
	}
	switch diff := cmp.Diff(p.withoutVarying(have), p.withoutVarying(want)); {
	case diff == "":
	case os.Getenv("REANCHOR_GENERATE") != "":
		fixture.Must(t, os.WriteFile(path, []byte(want), 0o644))
	default:
		t.Errorf("%s is stale; run scripts/generate (-have +want):\n%s", p.Path, diff)
	}
}

func (p Part) withoutVarying(text string) string {
	if p.Varies == nil {
		return text
	}
	return p.Varies.ReplaceAllString(text, "")
}

type table struct {
	heads []string
	rows  [][]string
}

func newTable(heads ...string) *table { return &table{heads: heads} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// String begins with a blank line, and is empty without rows.
func (t *table) String() string {
	if len(t.rows) == 0 {
		return ""
	}
	text := fmt.Sprintf("\n| %s |\n%s|\n", strings.Join(t.heads, " | "), strings.Repeat("|---", len(t.heads)))
	for _, row := range t.rows {
		for _, cell := range row {
			text += "| " + strings.ReplaceAll(cell, "|", `\|`) + " "
		}
		text += "|\n"
	}
	return text
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func codeList(words []string) string { return code(strings.Join(words, "`, `")) }
