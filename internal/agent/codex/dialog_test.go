package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestDialogs(t *testing.T) {
	for name, want := range map[string]events{
		"permit-command":  {{Kind: protocol.DialogOpened, Name: "Bash", Text: "touch granted"}},
		"permit-patch":    {{Kind: protocol.DialogOpened, Name: "apply_patch", Text: "/repo/granted2"}},
		"ask-planning":    {{Kind: protocol.DialogOpened, ID: "call_7", Name: "request_user_input", Text: "Which database?"}},
		"stop-planned":    {{Kind: protocol.DialogOpened, Name: "plan", Text: "Implement this plan?"}},
		"permit-reviewed": nil,
		"ask-headless":    {},
		"ask-async":       {},
		"stop":            {},
	} {
		dialogs := slices.DeleteFunc(decoded(t, name).Events, func(e protocol.Event) bool { return e.Kind != protocol.DialogOpened })
		same(t, name, dialogs, want)
	}
}

func TestPermissionRequestIsNeverAnswered(t *testing.T) {
	answer := agent.Answer{Context: "brief", Deny: "no", Ask: "why", SendBack: "again"}
	same(t, "answer", string(Adapter{}.Encode(decoded(t, "permit-command"), answer)), "")
}

func TestSettingsOfALongTurn(t *testing.T) {
	start, err := os.ReadFile(decoded(t, "permit-reviewed").Transcript)
	fixture.Must(t, err)
	path := filepath.Join(t.TempDir(), "rollout.jsonl")
	fixture.Must(t, os.WriteFile(path, append(start, strings.Repeat("{}\n", maxLookup)...), 0o600))
	same(t, "reviewer", currentTurn(path).Reviewer, "auto_review")
}
