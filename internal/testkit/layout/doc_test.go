package layout

import (
	"path"
	"strings"
	"testing"
)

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
