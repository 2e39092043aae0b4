package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
)

func TestBenchSession(t *testing.T) {
	const calls = 100
	for _, a := range []agentSpec{claude, codex} {
		t.Run(a.name, func(t *testing.T) {
			w, what := benchWorkspace(t, a), fmt.Sprintf("%d-call session of %s", calls, a.name)
			bare := slices.Concat([]string{w.realAgentPath(what)}, a.headless(goal)[1:])
			wrapped := slices.Concat([]string{reanchorPath()}, a.headless(goal))
			w.timeSession(1, wrapped)() // an agent's first start fills its caches, and ours
			hooked := benchWorkspace(t, a)
			hooked.addUserHook("true")
			hooked.timeSession(1, bare)()
			medians := alternatingMedians(rounds(3), w.timeSession(calls, wrapped), w.timeSession(calls, bare), hooked.timeSession(calls, bare))
			tableRow{what, amount{medians[0].Seconds(), "s"}, "the bare agent", amount{medians[1].Seconds(), "s"}, withinTimes(1.05)}.report(w)
			tableRow{
				what: "time added to each of its calls, which have two hooks", result: millis((medians[0] - medians[1]) / calls),
				against: "one hook that runs `true`", reference: millis((medians[2] - medians[1]) / calls),
			}.report(w)
		})
	}
}

func (w *workspace) timeSession(calls int, command []string) func() time.Duration {
	return func() time.Duration {
		var replies []fakemodel.Reply
		for i := range calls {
			replies = append(replies, fakemodel.Shell(fmt.Sprintf("grep -rn line . --include='*.txt' | head -%d", i+1)))
		}
		w.model.Play(append(replies, fakemodel.Say("Done."))...)
		earlier := len(w.mainRequests())
		spent := stopwatch(func() { w.mustSucceed(w.run(command[0], command[1:]...)) })()
		w.wantRequests(earlier + calls + 1)
		return spent
	}
}
