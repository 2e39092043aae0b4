package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestDiscards(t *testing.T) {
	files := strings.Fields("a.txt .env docs/b.txt docs/c.md")
	for line, want := range map[string]string{
		"rm a.txt docs":                        "a.txt",
		"rm -rf docs/":                         "docs/b.txt docs/c.md",
		"rm -rf *":                             "a.txt docs/b.txt docs/c.md",
		"rm docs/*.{txt,pdf}":                  "docs/b.txt",
		"rm '*.txt' $name":                     "",
		"cd docs && rm ../a.txt":               "a.txt",
		"echo >a.txt; echo >>.env":             "a.txt",
		"echo | tee a.txt | tee -a .env":       "a.txt",
		"cp /x/b.txt docs; cp -n /x a.txt":     "docs/b.txt",
		"dd if=/dev/zero of=a.txt":             "a.txt",
		"rsync -a --delete /x/ docs":           "docs/b.txt docs/c.md",
		"find . -type f -name '*.txt' -delete": "a.txt docs/b.txt",
		"find docs -exec rm {} +":              "docs/b.txt docs/c.md",
		"find . -empty -delete":                "",
		"git checkout HEAD -- '*.txt'":         "a.txt docs/b.txt",
		"git -C docs restore .":                "docs/b.txt docs/c.md",
		"git restore --staged .":               "",
		"git checkout -b docs":                 "",
		"git clean -fd -e '*.md' docs":         "docs/b.txt",
		"git clean -nfd":                       "",
	} {
		commands, err := flatten(line, "/repo")
		var discards []Discard
		for _, c := range commands {
			discards = append(discards, c.Discards()...)
		}
		got := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return !slices.ContainsFunc(discards, func(d Discard) bool { return d.Covers("/repo/" + file) })
		})
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestWritesUnnamed(t *testing.T) {
	for line, want := range map[string]bool{
		"grep -rn x . | head >out.txt": false, "go test ./...": true, "git add -A && git commit -m x": false, "sed -i s/a/b/ a.txt": false,
		"docker ps": false, "reanchor note done x": false, "curl -s localhost": false, "mv a b": false,

		"git stash": true, "git pull": true, "gofmt -w .": true, "python3 -c 'x'": true, "./tidy": true, "rm *.txt": true, "ls | xargs rm": true,
		"curl -o a.txt localhost": true, "sort -o a.txt a.txt": true, "tar xf a.tar": true, `echo >"$out"`: true, "if then (": true,
	} {
		if got := Observe(line, "/repo").WritesUnnamed; got != want {
			t.Errorf("%s: got %t, want %t", line, got, want)
		}
	}
}
