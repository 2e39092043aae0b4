package classify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// project is outside the temporary directories, and need not exist.
var project = Place{Dir: "/home/dev/project", Worktree: "/home/dev/project"}

type example struct{ actions, line string }

func corpus(t testing.TB, pattern string) (examples []example) {
	t.Setenv("HOME", "/home/dev")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	files, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, file := range files {
		for row := range strings.SplitSeq(fixture.ReadFile(t, file), "\n") {
			if actions, line, ok := strings.Cut(row, "\t"); ok && row[0] != '#' {
				examples = append(examples, example{actions, strings.ReplaceAll(line, "⏎", "\n")})
			}
		}
	}
	return examples
}

func actions(found []Finding) []string {
	list := []string{"-"}
	for i, f := range found {
		list = append(list[:i], string(f.Action))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func TestCorpus(t *testing.T) {
	for _, e := range corpus(t, "*.tsv") {
		if got := actions(Command(e.line, project)); !slices.Equal(got, slices.Sorted(strings.SplitSeq(e.actions, ","))) {
			t.Errorf("%q: got %v, want %s", e.line, got, e.actions)
		}
	}
}

func TestWrappingKeepsFindings(t *testing.T) {
	examples := corpus(t, "corpus.tsv")
	wrappers := []string{ // % is the line, and @ is the line in quotes.
		"(\n%\n)", "true && {\n%\n} | cat", "x=$(\n%\n)", "for i in 1 2; do\n%\ndone",
		"sudo sh -c @", "eval @", "timeout 5 env A=b bash -lc @", "xargs sh -c @",
	}
	fixture.Property(t, func(t *rapid.T) {
		e := rapid.SampledFrom(examples).Draw(t, "example")
		line := e.line
		for _, w := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 1, 3).Draw(t, "wrappers") {
			line = strings.NewReplacer("%", line, "@", shell.Join([]string{line})).Replace(w)
		}
		if got := actions(Command(line, project)); e.actions != "-" && !slices.Contains(got, e.actions) {
			t.Fatalf("%q: got %v, want %s", line, got, e.actions)
		}
	})
}

func TestTargetsAndFiles(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := fixture.Repo(t, map[string]string{
		"Makefile":     "R := origin\nall: send\nsend:\n\t@git push $(R) a\n",
		"package.json": `{"name":"pkg","scripts":{"go":"npm run up","up":"git push origin b"}}`,
		"deploy/a.yml": "",
		"do.sh":        "case $1 in up) git push origin \"$2\";; *) ls;; esac\r\n",
	})
	fixture.Git(t, dir, "config", "alias.up", "push -f")
	place := Place{dir, dir, dir, []config.Rule{{Command: "shipit rel*", Action: protocol.Deploy, Unless: []string{"--try"}}}}
	for line, want := range map[string]string{
		"git push":                                 "push origin main",
		"git up":                                   "push origin main (force)",
		"git switch -c x && git push o HEAD":       "push o x",
		"git push o +a:refs/heads/b :c":            "push o b (force); push o c (delete)",
		"git push o feature/$X":                    "push o ?",
		"cd $X && git push":                        "push ? ?",
		"git push --tags":                          "push origin --tags",
		"make":                                     "push origin a",
		"npm run go":                               "push origin b",
		"inspector deploy":                         "",
		"acmectl deploy --env live":                "deploy acmectl live",
		"ssh ops@web systemctl restart a":          "deploy web",
		"npm publish":                              "publish pkg",
		"./do.sh up c; ./do.sh down":               "push origin c",
		"kubectl --context c -n n apply -f a":      "deploy c n",
		"shipit release a; shipit release b --try": "deploy a",
		strings.Repeat("( ", 100_000) + "git push": "push ?",
		strings.Repeat("env ", 1000) + "git push":  "push ?",
		strings.Repeat("ls a; ", 200_000):          "",
	} {
		var got []string
		for _, f := range Command(line, place) {
			got = append(got, string(f.Action)+" "+f.Target)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%.60q: got %q, want %q", line, got, want)
		}
	}
}

func TestTool(t *testing.T) {
	for name, want := range map[string]string{
		"github__create_issue": "mutate", "github__merge_pull_request": "push", "github__get_commit": "-", "github__pull_request_read": "-",
		"jira__deleteIssue": "delete", "slack__slack_post_message": "mutate", "memory__create_entities": "-", "gitlab__list_merge_requests": "-",
	} {
		if got := actions(Tool("mcp__"+name, nil)); got[0] != want {
			t.Errorf("%s: got %v, want %s", name, got, want)
		}
	}
}

func FuzzCommand(f *testing.F) {
	for _, e := range corpus(f, "corpus.tsv") {
		f.Add(e.line)
	}
	f.Fuzz(func(_ *testing.T, line string) { // without Command's recovery, so that a panic shows
		(&scanner{Place: project}).script(line, call{Command: shell.Command{Dir: project.Dir}})
	})
}

func BenchmarkOrdinaryCommand(b *testing.B) {
	for b.Loop() {
		Command("cd api && go test ./... 2>&1 | tail -20; git status", project)
	}
}
