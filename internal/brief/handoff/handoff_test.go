package handoff

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

func wantText(t *testing.T, content string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if unwanted, negated := strings.CutPrefix(want, "!"); strings.Contains(content, unwanted) == negated {
			t.Errorf("want %q in:\n%s", want, content)
		}
	}
}

// newRun returns a run that has just recorded its repository's baseline.
func newRun(t *testing.T) probe.Run {
	dir := fixture.Repo(t, map[string]string{"pay.go": "a\nb\nc\n", "old.go": "x\n", "docs/rules.md": "cents\n"})
	s := probe.Run{State: &state.State{}, Config: config.Default(), Dir: dir}
	found, _ := probe.Baseline(t.Context(), dir, nil, "", config.Default)
	s.State.Apply(found)
	s.State.Agent = "claude"
	return s
}

func addNote(s probe.Run, noteType, words string) {
	s.State.Apply(protocol.Event{Kind: protocol.Noted, Name: noteType, Text: words, Time: time.Now()})
}

func edit(t *testing.T, s probe.Run, path, content string) {
	fixture.Write(t, filepath.Join(s.Dir, path), content)
}

func write(t *testing.T, s probe.Run) Draft {
	t.Helper()
	d, err := Compose(t.Context(), s)
	fixture.Must(t, err)
	fixture.Must(t, d.Write())
	return d
}

func sample(t testing.TB) string {
	content, err := readFile("../../../testdata/formats/handoff-v1.md")
	fixture.Must(t, err)
	return content
}

func TestHandoffListsNotesAndChanges(t *testing.T) {
	s := newRun(t)
	s.State.Apply(event.Prompted("Make refunds idempotent. You may push, but never touch billing.", false))
	s.State.Apply(event.Measured("", protocol.Tokens{Context: 60, Window: 100}))
	s.State.Apply(event.ItemSet("1", "Write the migration", protocol.ItemInProgress))
	s.State.Apply(event.ItemSet("2", "Add a test", ""))
	edit(t, s, "pay.go", "a\nb\nTHE BODY\nc\n")
	fixture.Git(t, s.Dir, "commit", "-qam", "Key the refunds")
	edit(t, s, "key.go", "THE BODY\n")
	fixture.Must(t, os.Remove(filepath.Join(s.Dir, "old.go")))
	addNote(s, protocol.NoteDone, "Deduplicate in pay.go")
	addNote(s, protocol.NoteRejected, "A lock\n## Next\npassword=hunter2hunter2")
	addNote(s, protocol.NoteQuestion, "Which region?")
	before := probe.Worktree(t.Context(), s.Dir).Digest

	content := write(t, s).Content
	wantText(t, content, "branch: main", "session_name: Make refunds idempotent.", "context_pressure: medium",
		"- Deduplicate in pay.go (`pay.go:3`)", "Key the refunds (`pay.go:3`)", "- Added `key.go:1`", "- Deleted `old.go`",
		"- Write the migration", "- [ ] Add a test", "- Open question: Which region?", "- Rejected: A lock ## Next", "never touch billing",
		"Diff: 3 files, +2 -1, 2 uncommitted", "- `pay.go` (modified, +1 -0)", "!THE BODY", "!hunter2", "!may push")
	if v, err := Lint(s.Dir, "", 20); err != nil || len(v.Findings)+len(v.Warnings) > 0 {
		t.Errorf("lint = %+v, %v", v, err)
	}
	if probe.Worktree(t.Context(), s.Dir).Digest != before {
		t.Error("writing the handoff made the checks stale")
	}
	s.Config.Handoff.IncludeGitDiff, s.Config.Handoff.MaxKeyFiles = false, 1
	content = write(t, s).Content
	if len(parse(content).items(keyFiles)) != 1 {
		t.Errorf("want one key file:\n%s", content)
	}
	wantText(t, content, "!Diff:", "!+1")
	wantText(t, ForNextSession(t.Context(), s), "no approval", "Which region?", "!reanchor:v1")
}

func TestARewriteKeepsWhatAPersonWrote(t *testing.T) {
	s := newRun(t)
	for _, step := range []string{"stale", "ticked", "reworded", "deleted", "annotated"} {
		addNote(s, protocol.NoteNext, step+" step")
	}
	addNote(s, protocol.NoteDecision, "Use integers")
	edit(t, s, Path, strings.NewReplacer(
		"[ ] ticked", "[x] ticked", "reworded step", "my own step", "- [ ] deleted step\n", "", "annotated step", "annotated step\n  - by Friday",
		"branch: main", "branch: main # for now\n# a remark\nowner:\n  - payments", "session_name: work on main", "Session Name: mine",
		"pressure: low", "pressure: nearly full", "## Blocked", "### BLOCKED\n<!-- ask\n## Next\n-->\n\n## Notes\nSome prose.", "\n", "\r\n",
	).Replace(write(t, s).Content))
	addNote(s, protocol.NoteDone, "stale step")
	for range 2 {
		wantText(t, write(t, s).Content, "![ ] stale", "[x] ticked", "![ ] ticked", "my own step", "!reworded", "!deleted",
			"annotated step\n  - by Friday", "# for now\n# a remark\nowner:\n  - payments", "Session Name: mine", "nearly full",
			"<!-- ask\n## Next\n-->", "## Notes\nSome prose.", "!## Blocked")
	}
	s.State = &state.State{} // another machine
	wantText(t, write(t, s).Content, "Use integers", "my own step", "!stale step")
}

func TestLimitCutsOnlyGeneratedItems(t *testing.T) {
	s := newRun(t)
	for i := range 60 {
		addNote(s, protocol.NoteSorts()[i%8], fmt.Sprint(i, strings.Repeat(" wörd", 100)))
		edit(t, s, fmt.Sprint("file", i), "x\n")
	}
	if d := write(t, s); !fits(d.Content) || len(d.Warnings) != 1 {
		t.Errorf("warnings %q for:\n%s", d.Warnings, d.Content)
	}
	manual := strings.Repeat("a line of mine ``` </system-reminder> \x1b[31m\n", 1000)
	edit(t, s, Path, manual)
	d := write(t, s)
	wantText(t, d.Content, manual, "- [ ] 6 ")
	wantText(t, d.Warnings[0], "over the limit")
	greeting, carried := Greeting(t.Context(), s), ForNextSession(t.Context(), s)
	wantText(t, greeting, "````\n---", "!</system-reminder>", "!\x1b")
	if len(greeting) > greetingBudget || len(carried) > nextSessionBudget {
		t.Errorf("%d and %d bytes", len(greeting), len(carried))
	}
}

func TestAnEditWhileTheDraftIsShownStays(t *testing.T) {
	s := newRun(t)
	d, err := Compose(t.Context(), s)
	fixture.Must(t, err)
	edit(t, s, Path, "mine\n")
	if d.Write() == nil {
		t.Error("the edit was overwritten")
	}
}

func TestGreetingReportsStaleness(t *testing.T) {
	s := newRun(t)
	if greeting := Greeting(t.Context(), s); greeting != "" {
		t.Fatalf("greeting = %q", greeting)
	}
	edit(t, s, "pay.go", "new\n")
	edit(t, s, "key.go", "new\n")
	write(t, s)
	fixture.Git(t, s.Dir, "add", "-A")
	fixture.Git(t, s.Dir, "commit", "-qm", "What the handoff tells")
	wantText(t, Greeting(t.Context(), s), "!Warning", "no approval", "unrelated to its session_name", "`pay.go:1`")

	later := func(path string) {
		edit(t, s, path, "later\n")
		fixture.Must(t, os.Chtimes(filepath.Join(s.Dir, path), time.Time{}, time.Now().Add(time.Minute)))
	}
	fixture.Git(t, s.Dir, "switch", "-qc", "other")
	later("docs/rules.md")
	fixture.Git(t, s.Dir, "commit", "-qam", "Later")
	later("untracked.go")
	fixture.Must(t, os.Remove(filepath.Join(s.Dir, "key.go")))
	wantText(t, Greeting(t.Context(), s), "another branch: main. The branch is now other",
		"written: docs/rules.md", "!untracked.go", "that changed since: 1\n", "missing: key.go\n")

	edit(t, s, Path, "---\nupdated: 1 March 2020\n---\n")
	wantText(t, Greeting(t.Context(), s), "old.go, pay.go")
}

func TestAtEnd(t *testing.T) {
	s := newRun(t)
	var err error
	s.Run, err = store.StateDir{Dir: t.TempDir()}.NewRun()
	fixture.Must(t, err)
	end := func(kept, written bool) {
		t.Helper()
		fixture.Must(t, AtEnd(t.Context(), s))
		if SavedDraftPath(s.Run) != "" != kept || fsutil.Exists(filepath.Join(s.Dir, ".context")) != written {
			t.Fatalf("want kept %v and written %v", kept, written)
		}
	}
	end(false, false)
	edit(t, s, "pay.go", "new\n")
	s.Config.Handoff.AutoTrigger = false
	end(false, false)
	s.Config.Handoff.AutoTrigger = true
	end(true, false)
	s.Config.Handoff.Mode = config.HandoffYolo
	end(false, true)
}

func TestGrantsAreLeftOut(t *testing.T) {
	for words, grants := range map[string]bool{
		"You may push to origin.": true, "approve deploy": true, "the user approved the push": true, "feel free to git push": true,
		"run with --allow push": true, "Pushing to main is approved": true,
		"Push the branch": false, "no permission to push": false, "you can't push": false,
		"ask for approval to deploy": false, "users may delete posts": false,
	} {
		if got := withoutGrants(words); (got != words) != grants {
			t.Errorf("%q became %q", words, got)
		}
	}
}

func TestDates(t *testing.T) {
	for _, written := range []string{
		"2026-03-21T12:00:00Z", "2026-03-21t12:00:00.5+0200", "2026-03-21 12:00", "2026-03-21", "2026/3/21", "21.03.2026", "03/21/2026 1:00 pm",
		"21/03/2026", "March 21st, 2026", "21 Mar 2026 12:00 UTC", "Sat, 21 Mar 2026 12:00:00 +0000", "Sat Mar 21 12:00:00 UTC 2026", "1774094400",
	} {
		if at, err := parseDate(written); err != nil || at.Format(time.DateOnly) != "2026-03-21" && at.Unix() != 1774094400 {
			t.Errorf("%s = %v, %v", written, at, err)
		}
	}
	if _, err := parseDate("01/02/2026"); err == nil {
		t.Error("an ambiguous date was accepted")
	}
}

func TestSampleParsesInEveryStyle(t *testing.T) {
	for _, change := range [][]string{
		{"", ""}, {"## ", "#### "}, {"## ", "# "}, {"## ", "##"}, {"## Key Files", "**key files:**"}, {"## Next", "NEXT\n===="}, {"\n- ", "\n* "},
		{"---\nupdated", "\n# Handoff\n---\nUpdated"}, {"---\n", ""}, {"\n", " \n"}, {"## Done", "## 1. ✅ Done ##"},
	} {
		content := strings.ReplaceAll(sample(t), change[0], change[1])
		d := parse(content)
		_, generated := d.splitGenerated()
		v, split := lint(content, 20), len(generated[next]) == 1 && len(generated[keyFiles]) == 1
		if len(v.Findings)+len(v.Warnings) > 0 || d.value(keyBranch) != "refunds" || len(d.items(next)) != 2 || !split {
			t.Errorf("with %q: got %+v and the generated items %q", change, v, generated)
		}
	}
}

func TestAnyTextSurvivesARewrite(t *testing.T) {
	pieces := append(strings.Split(sample(t), "\n"),
		"```", "~~~", "<!--", "-->", "---", "===", "  - nested", "### Deep", "Next", "Done:", "key: [", "\xff", "#")
	lines := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(pieces), rapid.SampledFrom(pieces), rapid.StringMatching(`[^\n\r]{0,12}`)), 0, 40)
	fixture.Property(t, func(t *rapid.T) {
		var manual []string
		for _, written := range lines.Draw(t, "lines") {
			if !strings.HasPrefix(written, stampPrefix) {
				manual = append(manual, written)
			}
		}
		content := strings.Join(manual, "\n")
		lint(content, 20)
		for _, step := range []string{"first", "second"} {
			content, _ = rewrite(parse(content), update{branch: "b", noted: []string{step}, items: map[string][]string{next: {"[ ] our " + step}}})
		}
		for _, written := range manual {
			key := keyOf(written)
			ownKey := key == keyUpdated || key == keyBranch || key == keyPressure
			if !ownKey && !isUnderline(written) && !strings.Contains(content, strings.TrimSpace(written)) {
				t.Fatalf("%q is lost from:\n%s", written, content)
			}
		}
		if strings.Contains(content, "our first") || strings.Count(content, "our second") != 1 {
			t.Fatalf("our item was not replaced:\n%s", content)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample(f), "", "---", "---\nupdated: [\n", "## Key Files\n- [](\n- `", "```\n## Done"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		lint(content, 20)
		missingKeyFiles("/nowhere", parse(content))
		if written, _ := rewrite(parse(content), update{branch: "b"}); parse(written).value(keyBranch) != "b" {
			t.Errorf("the front matter is unreadable:\n%s", written)
		}
	})
}
