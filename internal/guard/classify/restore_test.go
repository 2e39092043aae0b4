package classify

import (
	"slices"
	"testing"

	"reanchor/internal/sys/shell"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestRestoreBeyondNamedPathsIsADelete(t *testing.T) {
	dir := fixture.Repo(t, map[string]string{"src/a.go": ""})
	for arguments, want := range map[string]bool{
		"": false, "--json": false, "--run x": false, "start --diff": false, "start --to /tmp/x": false, "--help": false,
		"3 --yes src/a.go gone.txt": false, "3 -y -- src": false, "3 --delete src/a.go": false,

		"start": true, "start --yes": true, "--run x last-pass -y": true, "3 --lost --yes": true, "3 --yes .": true, "3 --yes src/..": true,
		"3 --yes ..": true, "3 --yes *": true, `3 --yes "$files"`: true, "3 --delete src": true, "3 --yes --diff=false": true, "3 --yes --to=": true,
	} {
		findings := Command("/opt/bin/reanchor restore "+arguments, Place{Dir: dir, Worktree: dir})
		if got := len(findings) == 1 && findings[0].Action == protocol.Delete; got != want {
			t.Errorf("restore %s: got %+v, want a delete: %t", arguments, findings, want)
		}
	}
}

func TestDiscardsInScriptsAndTasksAreFound(t *testing.T) {
	dir := fixture.Repo(t, map[string]string{"Makefile": "clean:\n\trm -rf out\n", "tidy.sh": "cd out && rm -f *.csv\n"})
	for line, want := range map[string]bool{"make clean": true, "sh tidy.sh": true, "sudo rm -r out": true, "ssh host rm -r out": false, "cat tidy.sh": false} {
		_, discards := Scan(line, Place{Dir: dir, Worktree: dir})
		if got := slices.ContainsFunc(discards, func(d shell.Discard) bool { return d.Covers(dir + "/out/a.csv") }); got != want {
			t.Errorf("%s: got %+v, want out/a.csv among them: %t", line, discards, want)
		}
	}
}
