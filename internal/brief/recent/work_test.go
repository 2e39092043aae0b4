package recent

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/brief/withhold"
	"reanchor/internal/config"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text"
)

func ran(command string, exit int, output string) agent.Entry {
	e := agent.Entry{Kind: agent.ShellCall, Text: command, Dir: "/shop", Output: output}
	e.SetExit(&exit)
	return e
}

func edited(path, content string) agent.Entry {
	return agent.Entry{Kind: agent.EditCall, Paths: []string{"/shop/" + path}, Text: content, Outcome: agent.Succeeded}
}

// describe takes the entries oldest first.
func describe(summary string, entries ...agent.Entry) Work {
	slices.Reverse(entries)
	return Describe(entries, Place{Root: "/shop", Filter: withhold.NewFilter(config.Default(), "/shop", nil), Compacted: true, SummaryDetails: summary})
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSteps(t *testing.T) {
	work := describe("",
		ran("cd /shop/db && ./migrate.sh up 2>&1 | tail -3", 0, "applying\napplied 0042_refunds\n\n"),
		ran("ls internal/ && git ls-tree HEAD && curl -s localhost:3000 && gh pr view 12 && ./seed.sh --help", 0, "x"),
		ran("go test ./... | tail", 0, "ok"),
		ran("./sede.sh", 127, "sh: ./sede.sh: not found"),
		ran("./import.sh orders", 1, "imported 500 rows\nrelation orders does not exist"),
		ran("kubectl get pods && docker compose logs db", 0, "x"),
		ran("curl -XPOST localhost/pay", 0, "paid"),
		agent.Entry{Kind: agent.ShellCall, Text: "./mine.sh", ByPerson: true, Output: "done\n?? diary.txt"},
		ran("./load.sh && go test ./...", 1, "FAIL"),
		ran("python seed.py", 127, "python: not found"),
		ran("python3 seed.py", 0, "seeded 12 rows"),
		ran("gh pr create --fill", 0, "https://example.com/shop/pull/7\nDone."),
		ran("make reindex", 0, "first"),
		ran("make reindex", 0, "second"),
		agent.Entry{Kind: agent.ShellCall, Text: "make reset", Outcome: agent.Refused},
		agent.Entry{Kind: agent.OtherCall, Tool: "mcp__tracker__create_issue", Text: "Refunds", Output: "made #812", Outcome: agent.Succeeded},
		agent.Entry{Kind: agent.OtherCall, Tool: "mcp__tracker__list_issues", Outcome: agent.Succeeded},
	)
	line := func(s Step) string {
		return strings.Join([]string{s.Command, s.Dir, s.Outcome, s.Result, fmt.Sprint(s.Runs), s.Replaces}, "|")
	}
	wantLines(t, text.Map(work.Steps, line),
		"mcp__tracker__create_issue Refunds||succeeded|made #812|1|",
		"make reset||refused, did not run||1|",
		"make reindex||exit 0|second|2|",
		"gh pr create --fill||exit 0|https://example.com/shop/pull/7|1|",
		"python3 seed.py||exit 0|seeded 12 rows|1|python seed.py",
		"./load.sh && go test ./...||exit 1||1|",
		"./mine.sh||run by the user|done|1|",
		"curl -XPOST localhost/pay||exit 0|paid|1|",
		"./import.sh orders||exit 1||1|",
		"./migrate.sh up 2>&1 | tail -3|db|exit 0|applied 0042_refunds|1|")
}

func TestNamesAreRankedByUseAndRecency(t *testing.T) {
	entries := []agent.Entry{edited("old.go", "oldHelper()"), edited("tax/rate.go", "roundCents(x) // and/or"), edited("tax/rate.go", "roundCents(KnownName)")}
	for range 20 {
		entries = append(entries, ran("true", 0, ""))
	}
	entries = append(entries,
		agent.Entry{Kind: agent.ReadCall, Paths: []string{"/shop/wrong/path.go"}, Outcome: agent.Failed},
		ran("grep -n rate_table tax/rate.go", 0, ""), ran("gh issue view '#4521'", 0, ""))
	line := func(n Name) string { return strings.TrimSpace(string(n.Kind) + " " + n.Text + " " + n.File) }
	wantLines(t, text.Map(describe("KnownName", entries...).Names, line),
		"file tax/rate.go", "reference #4521", "symbol rate_table tax/rate.go", "symbol roundCents tax/rate.go", "file old.go", "symbol oldHelper old.go")
}

func TestOnlyTheSummaryOfThisCompactionIsKnown(t *testing.T) {
	summary, edit := agent.Entry{Kind: agent.Summary, Text: "roundCents in tax.go"}, edited("tax.go", "roundCents")
	if names := describe("", edit, summary).Names; len(names) != 0 {
		t.Errorf("got %v, which the summary has", names)
	}
	if names := describe("", summary, edit).Names; len(names) != 2 {
		t.Errorf("got %v, but the earlier summary is gone", names)
	}
}

func TestReportsAndTheLastMessage(t *testing.T) {
	report := func(task, output string) agent.Entry {
		return agent.Entry{Kind: agent.SubagentCall, Text: task + "\nthe long prompt", Output: output, Outcome: agent.Succeeded}
	}
	work := describe("roundCents", report("Callers", "Three call total_due."), report("Known", "It is roundCents."),
		agent.Entry{Kind: agent.FromAgent, Text: "Next I fix the callers."}, ran("ls", 0, ""))
	wantLines(t, text.Map(work.Reports, func(r Report) string { return r.Task + ": " + r.Text }), "Callers: Three call total_due.")
	wantLines(t, []string{fmt.Sprint(work.LastMessage, work.CallsSince)}, "Next I fix the callers.1")
}

func TestSecretsAndHiddenFilesStayOut(t *testing.T) {
	work := describe("",
		edited("prod.env", "DB=orchid_lantern"),
		ran("cat > prod.env <<E\nDB=walrus_pepper\nE", 0, ""),
		ran("apply_patch <<E\n*** Add File: b.env\n+walrus_pepper\nE", 0, ""),
		agent.Entry{Kind: agent.SubagentCall, Text: "Scan", Output: "prod.env:1:tundra_violet\nsee total_due", Outcome: agent.Succeeded},
		ran("./show.sh prod.env", 0, "DB=tundra_violet"),
		ran("./login.sh --password=maple_9084_quartz", 0, "token=ghp_"+strings.Repeat("a1B2", 9)))
	fixture.WantText(t, fmt.Sprint(work), "prod.env", "!orchid", "!walrus", "!tundra", "!maple", "!a1B2")
}

func TestDetails(t *testing.T) {
	wantLines(t, Details(`See (https://example.com/a?b=1), ./cmd/shop/main.go:12 and tax.RoundCents in #4521; commit 3f9f561. `+
		`grep --dry-run "a\nrate_table" plain words 1234567 2>/dev/null`),
		"https://example.com/a?b=1", "cmd/shop/main.go", "RoundCents", "#4521", "3f9f561", "rate_table")
}
