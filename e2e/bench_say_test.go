package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// TestBenchSay times a message from the start of `reanchor say` to the model's request, on a screen with a person present.
func TestBenchSay(t *testing.T) {
	for _, a := range allAgents() {
		t.Run(a.name, func(t *testing.T) {
			w := benchWorkspace(t, a)
			what := "a message to an idle " + a.name
			realAgentPath(w, what)
			s := w.interactive()
			var times []time.Duration
			for more := rounds(20); more(); {
				if len(times) == 0 || a.name == claude.name { // Its hooks can wake it only a few times between two prompts.
					s.turn(fmt.Sprint("Do step ", len(times)))
				}
				turns := len(w.events(protocol.TurnEnded))
				message, began := fmt.Sprint("Message ", len(times), "."), time.Now()
				wait := w.start(reanchorPath(), "say", message)
				w.awaitRequests(message, func(rs fakemodel.Requests) bool { return strings.Contains(last(rs.Of(fakemodel.Main)).Text(), message) })
				times = append(times, time.Since(began))
				w.mustSucceed(wait())
				w.awaitEvent(protocol.TurnEnded, turns+1)
				s.awaitIdle()
			}
			slices.Sort(times)
			row := tableRow{what: what + ", worst of " + fmt.Sprint(len(times)), result: millis(last(times))}
			row.against, row.reference = "the median", millis(times[len(times)/2])
			if a.name == claude.name || a.name == opencode.name { // The others have to be restarted.
				row.goal = below(millis(2 * time.Second))
			}
			row.report(t)
		})
	}
}
