package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// anchors gives the fragments that GitHub makes of a page's headings.
func (p Page) anchors() (fragments []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(p.prose, -1) {
		words := regexp.MustCompile(`[^\pL\d _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		fragments = append(fragments, strings.ReplaceAll(words, " ", "-"))
	}
	return fragments
}

func TestLinksResolveAndTheReadmeListsEveryPage(t *testing.T) {
	pages, anchors, listed := Pages(t), map[string]bool{}, map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, fragment := range page.anchors() {
			anchors[page.Path+"#"+fragment] = true
		}
	}
	for _, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):\s]+)\)`).FindAllStringSubmatch(page.prose, -1) {
			file, fragment, _ := strings.Cut(link[1], "#")
			target := page.Path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.Path), file)
			}
			if _, err := os.Stat(filepath.Join(Root, target)); err != nil || fragment != "" && !anchors[target+"#"+fragment] {
				t.Errorf("%s: %s leads nowhere", page.Path, link[1])
			}
			listed[target] = listed[target] || page.Path == "README.md"
		}
	}
	for _, page := range pages {
		if !listed[page.Path] {
			t.Errorf("README.md does not link to %s", page.Path)
		}
	}
}
