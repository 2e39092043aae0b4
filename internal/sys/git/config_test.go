package git

import (
	"os/exec"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// configFromGit returns what git itself reads in the file, or false if git refuses it.
func configFromGit(content string) (Config, bool) {
	list := exec.Command("git", "config", "--file", "-", "--list", "--null")
	list.Stdin = strings.NewReader(content)
	out, err := list.Output()
	settings := Config{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		if key, value, _ := strings.Cut(entry, "\n"); key != "" {
			settings.Add(key, value)
		}
	}
	return settings, err == nil
}

func TestConfigIsReadAsGitReadsIt(t *testing.T) {
	line := rapid.SampledFrom([]string{
		"[core]", "[Core] Bare", `[remote "My \"own\" \\ ]"]`, "[branch.Main]", `[url  "a.b:c"] x=1 ; why`, "", "# [no]", "\t; no = 1",
		"\tbare = true", "flag", "empty =", "a-b=c=d", `p = "  two  " words # comment`, `p = "a # b;c"`, `alias = "!f() { echo \"$1\"\n; }"`,
		"long = one \\\n  two", `path = C:\\dir\tx  `, "name = Zoë  Ünal", `q = a"b"c ""`,
	})
	fixture.Property(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		content := strings.Join(append([]string{"[first]"}, rapid.SliceOfN(line, 1, 12).Draw(t, "lines")...), end)
		want, accepted := configFromGit(content)
		got := Config{}
		got.Parse(content, nil)
		if diff := cmp.Diff(want, got); diff != "" || !accepted {
			t.Fatalf("git accepts it: %v; the difference (-git +ours):\n%s", accepted, diff)
		}
	})
}

func TestConfigIsReadUpToItsFirstError(t *testing.T) {
	for _, broken := range []string{"[open", `[a "open`, `[a "x\`, `v = "open`, `v = \q`, "= 1", "two words"} {
		for _, after := range []string{"", "\n[core]\nafter = 1\n"} {
			var included []string
			got := Config{}
			got.Parse("[Include]\nother = x\nPath = a~/b\n"+broken+after, func(path string) { included = append(included, path) })
			if len(got) != 2 || !cmp.Equal(included, []string{"a~/b"}) {
				t.Errorf("%q: got %v, and included %q", broken+after, got, included)
			}
		}
	}
}
