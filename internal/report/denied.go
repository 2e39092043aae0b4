package report

import (
	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/brief/recall"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
)

// deniedCalls counts the run's tool calls that were denied, and is 0 if any other did more than read. With a person
// present, who may decline what they like, it is 0 if any other ran at all.
func deniedCalls(run probe.Run) (denied int, someRan bool) {
	adapter, _ := registry.Find(run.State.Agent)
	reporter, ok := adapter.(agent.CallReporter)
	if !ok {
		return 0, false
	}
	scripts := map[string]bool{} // Such a call only holds others.
	for call := range recall.OfRun(run, false).Calls() {
		scripts[call.Within] = call.Within != ""
		switch {
		case call.ByPerson, scripts[call.ID]:
		case call.Outcome == agent.Refused:
			denied++
		case run.IsAttended(), call.Kind == agent.EditCall, call.Kind == agent.OtherCall && reporter.MayWrite(call.Tool):
			return 0, true
		case call.Kind == agent.ShellCall && !onlyLooks(call):
			return 0, true
		default:
			someRan = true
		}
	}
	return denied, someRan
}

func onlyLooks(call agent.Entry) bool {
	facts := shell.Observe(call.Text, call.Dir)
	return facts.ReadOnly && !facts.Check
}

func (f Final) deniedText() string {
	count := " (" + text.Count(f.Denied, "call") + ")"
	if f.onlyRead {
		return "every tool call that was not read-only was denied" + count
	}
	return "every tool call was denied" + count
}
