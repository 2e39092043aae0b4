package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestTheAgentIsToldOfLostToolResults(t *testing.T) {
	needsRealAgent(t, "TestLostToolResultsAreReportedUntilAReset")
	t.Parallel()
	const told = "Older tool results in this conversation were cut"
	for name, test := range map[string]struct {
		agent    agentSpec
		printing string // makes a large result
		mark     string // stands in for a lost one
	}{
		"gemini-masks":     {gemini, "seq %d %d", "<tool_output_masked>\\n"},
		"gemini-collapses": {gemini, "seq %d %d", "Tool output collapsed"},
		"opencode":         {opencode, "seq -s, %d %d", "Old tool result content cleared"},
	} {
		t.Run(name, func(t *testing.T) {
			w := agentWorkspace(t, test.agent)
			w.setEnv(`OPENCODE_CONFIG_CONTENT={"compaction": {"prune": true}}`)
			if name == "gemini-collapses" {
				w.write("GEMINI.md", strings.Repeat("Round half to even.\n", 8000)) // The history grows large before its results do.
			}
			var replies []fakemodel.Reply
			for i := range 10 {
				replies = append(replies, sh(fmt.Sprintf(test.printing, 100_000+i*10_000, 105_000+i*10_000)))
			}
			w.model.Play(replies...)
			w.headless(goal)
			wanted := len(replies) + 1
			if test.agent.name == opencode.name { // It spares the last two turns.
				for range 3 {
					w.reanchor(w.agent.resumeLatest("Go on.")...)
				}
				wanted += 3
			}

			requests := w.requests(fakemodel.Main)
			first := func(text string) int {
				return slices.IndexFunc(requests, func(r fakemodel.Request) bool { return strings.Contains(string(r.Body), text) })
			}
			if first(test.mark) < 0 {
				t.Fatal("the agent has lost no result")
			}
			wantEqual(w, "the request with our lines", first(told), first(test.mark))
			wantEqual(w, "copies in the last request", strings.Count(string(last(requests).Body), told), 1)
			wantEqual(w, "requests", len(requests), wanted)
			w.wantEvents(protocol.Trimmed, 1)
			w.output("recall", "104567").has("100000 105000")
		})
	}
}
