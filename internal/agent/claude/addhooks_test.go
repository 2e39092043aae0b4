package claude

import (
	"encoding/json"
	"slices"
	"testing"

	"reanchor/internal/agent"
)

func TestAnInstallReplacesEarlierAllowRulesAndKeepsTheUsers(t *testing.T) {
	const earlier = `{"permissions": {"allow": ["Bash(/oldest/reanchor note --print:*)", "Bash(memo recall:*)",
		"Bash(/old/reanchor recall:*)", "Bash(/old/reanchor note --print:*)"]}}`
	edits, err := Adapter{}.Install(agent.InstallTarget{
		Hook: []string{"/new/reanchor", "hook", "claude", "--installed"}, Home: t.TempDir(), Getenv: func(string) string { return "" },
	})
	if err != nil {
		t.Fatal(err)
	}
	wantRules := func(edit func(string) (string, error), before string, want ...string) string {
		t.Helper()
		after, err := edit(before)
		if err != nil {
			t.Fatal(err)
		}
		var parsed struct{ Permissions struct{ Allow []string } }
		if err := json.Unmarshal([]byte(after), &parsed); err != nil || !slices.Equal(parsed.Permissions.Allow, want) {
			t.Errorf("got %q (%v), want %q", parsed.Permissions.Allow, err, want)
		}
		return after
	}
	all := []string{"Bash(memo recall:*)", "Bash(/new/reanchor note --print:*)", "Bash(/new/reanchor recall:*)"}
	installed := wantRules(edits[0].Add, earlier, all...)
	wantRules(edits[0].Add, installed, all...)
	wantRules(edits[0].Remove, installed, all[0])
	wantRules(edits[0].Remove, earlier, all[0])
}
