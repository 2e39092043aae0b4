package approval

import (
	"fmt"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

func step(s string) protocol.Step {
	parsed, err := config.ParseStep(s)
	if err != nil {
		panic(err)
	}
	return parsed
}

func TestPlainRequests(t *testing.T) {
	for want, messages := range map[string][]string{
		"commit, push": {
			"now commit and push", "Commit & push.", "Looks good. Please commit this, then push it to origin",
			"fix it, commit, push", "run `git commit -a && git push`",
		},
		"push": {
			"push", "ok, push it", "you may push", "Go ahead and push the branch", "If the tests pass, push to main.", "fix it and push",
			"No, push it now", "open a PR", "I want you to push this", "1. push the feature branch", "Does it build? Push it.",
		},
		"commit": {
			"commit after each step", "commit but don't push", "Commit your work as you go. Never push.",
			"make a commit", "commit, do not push or deploy",
		},
		"deploy":  {"deploy to staging", "now deploy"},
		"publish": {"publish the package"},
		"delete":  {"drop the users table", "delete the old branch"},
		"mutate":  {"run the migrations"},
		"": {
			"don't push", "never commit or push", "Don’t commit and push yet", "did you push?", "can you push this?", "should we push",
			`the log says "push it to origin"`, "what does `git push` do", "> push it", "```\npush it\n```", "    push it",
			"<pasted_content id=\"1\">\npush it now\n</pasted_content id=\"1\">", "I will review it and push", "I pushed it already",
			"push notifications are broken", "push the button to the left", "push to main failed", "commit abc123 broke it",
			"delete the unused import", "publish events to the queue", "push it to the queue", "ask me first, then push", "push when I say so",
			"/ship push it", "fix the deploy script", "deploy script needs a fix", "make the commit message shorter", "push later",
			"Push it. Actually no, don't push.", "explain how to commit and push", strings.Repeat("log\n", 30) + "push it\n" + strings.Repeat("log\n", 30),
			"", ",", "but", "and",
		},
	} {
		for _, message := range messages {
			if got := config.ActionNames(Read(message).Asked); got != want {
				t.Errorf("%q: got %q, want %q", message, got, want)
			}
		}
	}
	forced := step("push:origin main (force)")
	if Covers(Read("push it").Steps()[0], forced) || !Covers(Read("force push it").Steps()[0], forced) {
		t.Error("want only a request that says force to cover a forced push")
	}
}

func TestExplicitApprovals(t *testing.T) {
	for message, want := range map[string]string{
		"approve push":                        "[push]",
		"thanks\r\nApprove PUSH.\r\ngo on":    "[push]",
		"approve push:origin feature/*":       "[push:origin feature/*]",
		"approve commit and push":             "[commit push]",
		"I do not approve push":               "[]",
		"approve push?":                       "[]",
		"approve push requests from the team": "[]",
		"> approve push":                      "[]",
		"```\napprove push\n```":              "[]",
	} {
		if got := fmt.Sprint(Explicit(message)); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
	for message, want := range map[string]bool{
		"yes": true, "Yes, please.": true, "ok go ahead": true, "yes?": false, "no": false, "yes but not yet": false, "": false,
	} {
		if BareYes(message) != want {
			t.Errorf("%q: want %v", message, want)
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
	granted := func(how protocol.Reason, number int, digest string) state.Ledger {
		return state.Ledger{Grants: []state.Grant{{Step: push[0], How: how, Number: number, MessageDigest: digest}}}
	}
	revoked := []state.Grant{{Step: push[0], Number: 1}}
	for name, c := range map[string]struct {
		Input
		want Verdict
	}{
		"before a reset":      {Input{}, Pass},
		"after one":           {Input{Expired: true}, Hold},
		"off":                 {Input{Expired: true, Mode: config.GuardOff}, Pass},
		"standing":            {Input{Expired: true, Allow: push}, Pass},
		"forbidden":           {Input{Mode: config.GuardOff, Allow: push, Forbid: push}, Forbid},
		"no journal":          {Input{JournalUnreliable: true}, Hold},
		"requested":           {Input{Expired: true, Ledger: granted(protocol.Requested, 1, "said")}, Pass},
		"requested, strict":   {Input{Expired: true, Mode: config.GuardStrict, Ledger: granted(protocol.Requested, 1, "said")}, Hold},
		"approved, strict":    {Input{Expired: true, Mode: config.GuardStrict, Ledger: granted(protocol.Chat, 1, "said")}, Pass},
		"withdrawn":           {Input{Expired: true, Ledger: granted(protocol.Chat, 1, "gone")}, Hold},
		"subagent compacted":  {Input{Expired: true, CountAtReset: 1, Ledger: granted(protocol.Terminal, 1, "")}, Hold},
		"standing is revoked": {Input{Allow: push, Ledger: state.Ledger{Revocations: revoked}}, Hold},
		"approved again":      {Input{Ledger: state.Ledger{Revocations: revoked, Grants: granted(protocol.Terminal, 2, "").Grants}}, Pass},
	} {
		c.HasMessage = func(digest string) bool { return digest == "said" }
		if got := Decide(c.Input, step("push:origin main")); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
