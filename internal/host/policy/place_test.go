package policy

import (
	"testing"

	"reanchor/internal/store/state"
)

func TestOnlyASwitchThatWasCutOffExplainsAnotherBranch(t *testing.T) {
	moved := func(c state.Command) bool {
		var s state.State
		s.Supervision.Place = state.Location{Dir: "/r", Root: "/r", Branch: "topic"}
		c.Branch = new("topic")
		s.Pending = append(s.Pending, c)
		return Moved(&s, state.Location{Dir: "/r", Root: "/r", Branch: "main"}) != ""
	}
	for command, want := range map[string]bool{
		"git switch main && make":         false,
		"git checkout -q -b 'main'; make": false,
		"git switch -c main origin/main":  false,
		"git diff main && make":           true,
		"git checkout main -- app.txt":    true,
		"git checkout -b other main":      true,
		"git switch main-2":               true,
	} {
		if got := moved(state.Command{Text: command}); got != want {
			t.Errorf("%s: moved = %v, want %v", command, got, want)
		}
	}
	if !moved(state.Command{Text: "git switch main", Returned: true}) {
		t.Error("a command that came back has reported its branch")
	}
}
