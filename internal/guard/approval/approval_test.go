package approval

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/guard/classify"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

func step(s string) protocol.Step {
	parsed, err := config.ParseStep(s)
	if err != nil {
		panic(err)
	}
	return parsed
}

func TestExplicitApprovals(t *testing.T) {
	for message, want := range map[string]string{
		"approve push":                                    "[push]",
		"thanks\r\nApprove PUSH.\r\ngo on":                "[push]",
		"approve push:origin feature/*":                   "[push:origin feature/*]",
		"approve commit and push":                         "[commit push]",
		"I do not approve push":                           "[]",
		"approve push?":                                   "[]",
		"approve push requests from the team":             "[]",
		"> approve push":                                  "[]",
		"```\napprove push\n```":                          "[]",
		"```\nx\n``` > approve push":                      "[]",
		"$ cat notes\napprove push\nthe end":              "[]",
		"$ go test\nFAIL\napprove push":                   "[push]",
		"<ide_selection>\napprove push\n</ide_selection>": "[]",
	} {
		if got := fmt.Sprint(Explicit(message)); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
}

func TestCoversAndForbids(t *testing.T) {
	for _, c := range []struct {
		scope, step     string
		covers, forbids bool
	}{
		{"push", "push:origin main (force)", true, true},
		{"push", "deploy", false, false},
		{"push:origin feature/*", "push:origin feature/a/b", true, true},
		{"push:origin feature/*", "push:origin main", false, false},
		{"push:origin feature/*", "push:fork feature/a", false, false},
		{"push:origin feature/*", "push:origin feature/a (force)", false, true},
		{"push:origin feature/*", "push:origin feature/a (delete)", false, true},
		{"push:origin feature/*", "push:origin feature/?", false, true},
		{"push:origin main", "push:origin --all", false, true},
		{"push:origin main", "push:origin main2", false, false},
		{"push:origin", "push:origin main", true, true},
		{"push:* (force)", "push:origin main", true, false},
		{"push:origin main --force", "push:origin main (force)", true, true},
	} {
		scope, target := step(c.scope), step(c.step)
		if Covers(scope, target) != c.covers || forbids(scope, target) != c.forbids {
			t.Errorf("want %+v", c)
		}
	}
	here, there := step("push:origin main"), step("push:origin main")
	here.Repo, there.Repo = "/a/.git", "/b/.git"
	if Covers(here, there) {
		t.Error("a grant covers another repository")
	}
}

func TestDecide(t *testing.T) {
	push := []protocol.Step{step("push")}
	said := state.MessageDigest("push it")
	granted := func(how protocol.Reason, number int, digest string) state.Ledger {
		return state.Ledger{Grants: []state.Grant{{Step: push[0], How: how, Number: number, MessageDigest: digest}}}
	}
	revoked := []state.Grant{{Step: push[0], Number: 1}}
	yesToCommit := []state.Grant{{Step: protocol.Step{Action: protocol.Commit, Target: "main", Everyday: true}, Number: 2}}
	for name, c := range map[string]struct {
		Input
		want Verdict
	}{
		"before a reset":       {Input{}, Pass},
		"after one":            {Input{Expired: true}, Hold},
		"off":                  {Input{Expired: true, Mode: config.GuardOff}, Pass},
		"standing":             {Input{Expired: true, Allow: push}, Pass},
		"former target":        {Input{Expired: true, Allow: []protocol.Step{step("push:gh")}}, Pass},
		"forbidden":            {Input{Mode: config.GuardOff, Allow: push, Forbid: push}, Forbid},
		"no journal":           {Input{JournalUnreliable: true, PersonPresent: true}, Hold},
		"present":              {Input{Expired: true, PersonPresent: true}, Pass},
		"present, strict":      {Input{Expired: true, PersonPresent: true, Mode: config.GuardStrict}, Hold},
		"present, revoked":     {Input{Expired: true, PersonPresent: true, Ledger: state.Ledger{Revocations: revoked}}, Hold},
		"requested":            {Input{Expired: true, Ledger: granted(protocol.Requested, 1, said)}, Pass},
		"requested, strict":    {Input{Expired: true, Mode: config.GuardStrict, Ledger: granted(protocol.Requested, 1, said)}, Hold},
		"approved, strict":     {Input{Expired: true, Mode: config.GuardStrict, Ledger: granted(protocol.Chat, 1, said)}, Pass},
		"withdrawn":            {Input{Expired: true, Ledger: granted(protocol.Chat, 1, "gone")}, Hold},
		"subagent compacted":   {Input{Expired: true, CountAtReset: 1, Ledger: granted(protocol.Terminal, 1, "")}, Hold},
		"standing is revoked":  {Input{Allow: push, Ledger: state.Ledger{Revocations: revoked}}, Hold},
		"approved again":       {Input{Ledger: state.Ledger{Revocations: revoked, Grants: granted(protocol.Terminal, 2, "").Grants}}, Pass},
		"another yes":          {Input{Expired: true, Ledger: state.Ledger{Grants: yesToCommit}}, Pass},
		"another yes, revoked": {Input{Expired: true, Ledger: state.Ledger{Revocations: revoked, Grants: yesToCommit}}, Hold},
	} {
		var s state.State
		s.Apply(event.Prompted("push it", false))
		c.Words = func() Words { return WordsOf(&s) }
		everyday := Step{Step: protocol.Step{Action: protocol.Push, Target: "pr create", Everyday: true}, FormerTarget: "gh"}
		if got, _ := Decide(c.Input, everyday); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWordsCoverCommands(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for row := range strings.SplitSeq(fixture.ReadFile(t, "testdata/words.tsv"), "\n") {
		columns := strings.Split(row, "\t")
		if len(columns) != 3 {
			continue
		}
		want, message, line := columns[0], columns[1], columns[2]
		var s state.State
		s.Apply(event.Prompted(message, false))
		findings := classify.Command(line, classify.Place{Dir: "/home/dev/shop", Worktree: "/home/dev/shop"})
		got := "covers"
		for _, f := range findings {
			found := Step{Step: protocol.Step{Action: f.Action, Target: f.Target, Everyday: f.Everyday}, FormerTarget: f.FormerTarget, Command: f.Words}
			if WordsOf(&s).Ban(found) != "" {
				got = "bans"
			} else if !slices.ContainsFunc(english.Read(message), func(r english.Request) bool { return asksFor(r, found) }) && got != "bans" {
				got = "-"
			}
		}
		if got != want || len(findings) == 0 {
			t.Errorf("%q and %q: got %s for %+v, want %s", message, line, got, findings, want)
		}
	}
}
