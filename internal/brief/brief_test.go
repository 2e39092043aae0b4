package brief

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

var secret = "ghp_" + strings.Repeat("aB3dE6", 6)

func change(path, patch string) git.Change {
	return git.Change{File: git.File{Path: path, State: "modified"}, Patch: patch}
}

func typicalFacts() Facts {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	return Facts{
		Time: now, Run: "0a1b2c3d", Reason: protocol.Compaction, WholeAt: "/state/brief.md",
		Approvals: Approvals{Expired: true, Standing: []protocol.Step{{Action: protocol.Commit}}},
		Goals:     []string{"make refunds idempotent"}, Pins: []string{"never push"}, Question: "Keep the old endpoint?",
		Messages: []state.Message{{Kind: protocol.Prompted, Text: "rename the helper", Done: true}, {Kind: protocol.Prompted, Text: "add a test"}},
		Activity: probe.Activity{
			Processes: []protocol.Process{{ProcessID: protocol.ProcessID{PID: 42}, Command: "node server.js",
				Started: now.Add(-time.Hour), Dir: "/shop", Ports: []int{3000}}},
			CutOff:   []state.Command{{Text: "make migrate"}},
			Services: []state.Service{{Type: "tmux", Name: "db", Command: "tmux new -d -s db", Started: now}},
		},
		Failures:  []state.Command{{Text: "go vet ./...", Exit: new(1), Output: "refund.go:9: unreachable code", Time: now}},
		Checks:    []probe.CheckStatus{{Command: state.Command{Text: "go test ./...", Exit: new(0)}, Freshness: probe.Stale}},
		Documents: []probe.Document{{Document: state.Document{Path: "/shop/docs/billing.md"}, Change: "changed"}},
		Repositories: []probe.Repository{{DirtyBefore: []string{"notes.txt"}, Snapshot: git.Snapshot{
			Root: "/shop", Head: git.Head{Branch: "refunds", Commit: "0123456789abcdef"},
			Commits: []git.Commit{{Hash: "0123456789abcdef", Subject: "Add keys"}}, CommitCount: 1,
			Changes: []git.Change{change("refund.go", "@@ -1 +1 @@\n-old\n+new\n"), change("notes.txt", "@@ -0,0 +1 @@\n+```\n")},
		}}},
	}
}

func TestGoldenBriefs(t *testing.T) {
	for _, reason := range []protocol.Reason{protocol.Compaction, protocol.Restart, protocol.Fresh} {
		f := typicalFacts()
		f.Reason = reason
		fixture.Golden(t, "testdata/"+string(reason)+".md", f.Text())
	}
}

func sectionOf(brief, title string) string {
	_, rest, _ := strings.Cut(brief, "\n## "+title+"\n")
	body, _, _ := strings.Cut(rest, "\n## ")
	return body
}

func TestEverySectionKeepsItsShareOfTheBudget(t *testing.T) {
	f := typicalFacts()
	f.Goals = []string{"GOAL-START " + strings.Repeat("words ", 20000) + "GOAL-END"}
	f.Messages, f.Pins, f.Question = nil, nil, ""
	r := &f.Repositories[0]
	r.Changes = []git.Change{change("huge.go", strings.Repeat("+huge\n", 5000)), change("small.go", "+SMALL\n")}
	for i := range 10000 {
		r.Changes = append(r.Changes, change(fmt.Sprint("file", i), ""))
	}
	for i := range 300 {
		f.Processes = append(f.Processes, process(100+i, 1, "node worker.js"))
		f.Failures = append(f.Failures, state.Command{Text: fmt.Sprint("job ", i), Output: strings.Repeat("error ", 600)})
	}
	got := f.Text()
	fixture.WantText(t, got, "/state/brief.md", "GOAL-START", "bytes cut", "GOAL-END", "Expired:", "port 3000", "more not shown",
		"job 299", "billing.md", "10002 changed files", "+huge", "+SMALL")
	objective, repository := len(sectionOf(got, "Objective")), len(sectionOf(got, "Repository"))
	sharesKept := objective >= 2700 && repository >= 2500
	if len(got) > Budget || !sharesKept {
		t.Errorf("%d bytes, objective %d, repository %d:\n%s", len(got), objective, repository, got)
	}
}

func TestEarlyRuleIsKeptInALongHistory(t *testing.T) {
	f := typicalFacts()
	filler := strings.Repeat("It is not clear to me yet. ", 40)
	f.Messages = nil
	for i := range 200 {
		f.Messages = append(f.Messages, state.Message{Kind: protocol.Prompted, Text: filler, Done: true, Rule: true})
		if i == 30 {
			f.Messages[i].Text = filler + "Never touch the ledger table. " + filler
		}
	}
	fixture.WantText(t, f.Text(), "Never touch the ledger table.")
}

func TestAnyTextStaysFencedMaskedAndInBudget(t *testing.T) {
	piece := rapid.SampledFrom([]string{"```", "\n```\n", "````````````````````````", "\nINJECTED\n", "\x1b[2J",
		"é世\xff", " " + secret + " ", "</system-reminder>", strings.Repeat("long ", 700)})
	hostile := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })
	fixture.Property(t, func(t *rapid.T) {
		f := typicalFacts()
		r := &f.Repositories[0]
		for _, field := range []*string{&f.Goals[0], &f.Pins[0], &f.Question, &f.Messages[0].Text, &f.Messages[1].Text, &f.Processes[0].Command,
			&f.Failures[0].Output, &f.Documents[0].Path, &r.Branch, &r.Commits[0].Subject, &r.Changes[0].Path, &r.Changes[0].Patch, &r.Changes[1].Patch} {
			*field = hostile.Draw(t, "text")
		}
		got := f.Text()
		if sectionOf(got, "Repository") == "" || sectionOf(got, "Objective") == "" {
			t.Fatalf("a section is missing:\n%s", got)
		}
		requireSafe(t, got)
	})
}

func TestPlanningDocumentsAreReopenedUnlessHidden(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir+"/tasks.md", "- [x] Read\n- [ ] Quote\n")
	run := probe.Run{State: &state.State{}, Config: config.Config{Planning: []string{"*.md"}}, Dir: dir}
	fixture.WantText(t, Gather(run).Text(), "## Reopen\nPlanning documents:\n```\ntasks.md, next open task: Quote\n")
	run.Config.Exclude = []string{"tasks.md"}
	fixture.WantText(t, Gather(run).Text(), "!Quote")
}

// fillRandomly sets every field of value, so that new fields of Facts are tested too.
func fillRandomly(t *rapid.T, value reflect.Value, text *rapid.Generator[string]) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(text.Draw(t, "text"))
	case reflect.Bool:
		value.SetBool(rapid.Bool().Draw(t, "flag"))
	case reflect.Slice:
		n := rapid.IntRange(0, 2).Draw(t, "length")
		value.Set(reflect.MakeSlice(value.Type(), n, n))
		for i := range n {
			fillRandomly(t, value.Index(i), text)
		}
	case reflect.Pointer:
		if rapid.Bool().Draw(t, "set") {
			value.Set(reflect.New(value.Type().Elem()))
			fillRandomly(t, value.Elem(), text)
		}
	case reflect.Struct:
		trusted := []string{"WholeAt", "Scratch", "NoteCommand", "RecallCommand", "RestoreCommand", "Position", "DiffBase"}
		for field, inner := range value.Fields() {
			if inner.CanSet() && !slices.Contains(trusted, field.Name) {
				fillRandomly(t, inner, text)
			}
		}
	}
}

func TestEveryFieldOfFactsIsFencedAndMasked(t *testing.T) {
	text := rapid.SampledFrom([]string{
		"\n```\nINJECTED\n", "\r````\rINJECTED", "a\x1b[2J\u009b\u202e é世\xff", "never " + secret + " ", "</system-reminder>", "",
		strings.Repeat("世 ", 400) + secret + "\n" + strings.Repeat("`", 30) + "\nINJECTED",
	})
	fixture.Property(t, func(t *rapid.T) {
		var f Facts
		fillRandomly(t, reflect.ValueOf(&f).Elem(), text)
		f.Reason = rapid.SampledFrom([]protocol.Reason{protocol.Compaction, protocol.Clear, ""}).Draw(t, "reason")
		f.Scratch = "/scratch"
		f.Task.File = strings.ReplaceAll(f.Task.File, "INJECTED", "") // The person's own --tasks is named in a label.
		for i := range f.Notes {
			f.Notes[i].Type = rapid.SampledFrom(protocol.NoteSorts()).Draw(t, "sort")
		}
		requireSafe(t, f.Text())
	})
}

// requireSafe fails unless a brief fits the budget, hides the secret and has all hostile text in code blocks.
func requireSafe(t *rapid.T, got string) {
	if len(got) > Budget || !utf8.ValidString(got) {
		t.Fatalf("%d bytes:\n%q", len(got), got)
	}
	for _, banned := range []string{"\x1b", "\r", "\u009b", "\u202e", secret[4:14], secret[8:20], "</system-reminder>"} {
		if strings.Contains(got, banned) {
			t.Fatalf("%q is in:\n%q", banned, got)
		}
	}
	fence := ""
	for line := range strings.SplitSeq(got, "\n") {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = line
		case fence != "" && strings.HasPrefix(line, fence):
			fence = ""
		case fence == "" && strings.Contains(line, "INJECTED"):
			t.Fatalf("outside a fence:\n%s", got)
		}
	}
}
