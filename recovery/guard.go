package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/classify"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

func classifyTool(c call) (steps []protocol.Step) {
	var findings []classify.Finding
	if c.Tool.Command != "" {
		place := classify.Place{Dir: c.Dir, Worktree: store.Worktree(c.Dir), Rules: c.log.perCall().Rules}
		findings = classify.Command(c.Tool.Command, place)
	} else if strings.HasPrefix(c.Tool.Name, "mcp__") {
		findings = classify.Tool(c.Tool.Name, c.log.perCall().Rules)
	}
	if strings.Contains(c.Tool.Command, cutMark) {
		findings = append(findings, classify.Finding{Action: protocol.Mutate, Target: "?"}) // The cut part may do anything.
	}
	for _, finding := range findings {
		step := protocol.Step{Action: finding.Action, Target: text.Short(redact.Text(finding.Target), 300)}
		steps = append(steps, grant.InRepository(step, finding.Dir))
	}
	return steps
}

// guard returns an empty outcome if the steps pass.
func guard(c call, steps []protocol.Step) outcome {
	if len(steps) == 0 {
		return outcome{}
	}
	input := guardInput(c)
	if dependsOnMessages(input, steps) {
		// Only the transcript shows that a message was withdrawn or rewound, so it is recorded first.
		syncTranscript(c)
		s := c.log.state()
		input.HasMessage = s.HasMessage
		input.WantsCommits = func() bool { return approval.WantsCommits(s.InProgress()) }
	}
	verdict, stopped := worstVerdict(input, steps)
	if verdict == approval.Pass {
		return outcome{}
	}

	held := event.Held(c.Tool.ID, toolText(c.Tool), c.Dir, stopped)
	names, why := describeSteps(stopped), whyHeld(input, c.log.fault)
	var answer agent.Answer
	switch {
	case verdict == approval.Forbid:
		held.Reason, answer.Deny = protocol.Forbidden, fmt.Sprintf(protocol.ForbiddenText(), names)
	case canAskPerson(c):
		held.Reason, answer.Ask = protocol.Dialog, fmt.Sprintf("reanchor held %s: %s. Yes approves it until the next reset.", names, why)
	default:
		quoted := shell.Join([]string{redact.Line(stopped[0].String())})
		answer.Deny = fmt.Sprintf(protocol.HeldText(), names, why, stopped[0].Action, quoted)
	}
	return outcome{answer: answer, events: event.List(held)}
}

func guardInput(c call) approval.Input {
	settings, current := c.log.config(), c.log.current
	return approval.Input{
		Mode: settings.Guard, Allow: grant.Standing(settings, current.Worktree), Forbid: settings.Forbid.Steps(),
		JournalUnreliable: c.log.degraded || current.Launch == "",
		Expired:           current.Context(c.Session, "").Expired || c.own().Expired,
		CountAtReset:      c.own().CountAtReset,
		Ledger:            current.Ledger,
	}
}

// dependsOnMessages reports whether a verdict needs the person's messages, which are slow to load.
func dependsOnMessages(input approval.Input, steps []protocol.Step) (asked bool) {
	input.WantsCommits = func() bool { asked = true; return false }
	input.HasMessage = func(string) bool { asked = true; return false }
	worstVerdict(input, steps)
	return asked
}

// worstVerdict returns the most severe verdict, and the steps that got it.
func worstVerdict(input approval.Input, steps []protocol.Step) (worst approval.Verdict, stopped []protocol.Step) {
	for _, step := range steps {
		verdict := approval.Decide(input, step)
		if verdict > worst {
			worst, stopped = verdict, nil
		}
		if verdict == worst {
			stopped = append(stopped, step)
		}
	}
	return worst, stopped
}

// canAskPerson reports whether the agent would show a dialog, and a Yes would be the person's.
func canAskPerson(c call) bool {
	if !c.CanAsk || c.unattended() {
		return false
	}
	// Under a host, the adapter has already looked for other hooks that answer dialogs.
	detector, canDetect := c.adapter.(agent.DialogHookDetector)
	if !canDetect || !c.log.unsupervised {
		return true
	}
	return !detector.HookMayAnswer(agent.Setup{Args: c.log.state().Latest.Command, Env: os.Environ(), Dir: c.log.current.Dir})
}

func whyHeld(input approval.Input, fault error) string {
	switch {
	case input.JournalUnreliable:
		return fmt.Sprintf("its approval cannot be checked (%v)", cmp.Or(fault, errors.New("the journal has lost its start")))
	case !input.Expired:
		return "the user revoked its approval"
	}
	return "earlier approvals expired when the context was reset"
}

func describeSteps(steps []protocol.Step) string {
	var names []string
	for _, step := range steps[:min(len(steps), 5)] {
		names = append(names, "`"+strings.ReplaceAll(redact.Line(step.String()), "`", "'")+"`")
	}
	return strings.Join(names, " and ")
}

// denyOnPanic is deferred to deny an action that a bug may have kept the guard from judging.
func denyOnPanic(c call, out io.Writer) {
	if cause := recover(); cause != nil {
		denial := fmt.Sprintf("reanchor failed while it checked this action (%v). Do not work around it; tell the user.", cause)
		responder{c, out, answerOnly}.send(agent.Answer{Deny: denial})
		panic(cause)
	}
}

// dialogApproval treats the end of a call that the guard asked about as the person's Yes, because
// after a No the call never runs.
func dialogApproval(c call) []protocol.Event {
	var steps []protocol.Step
	for _, held := range c.log.current.Ledger.Held {
		if held.Call != "" && held.Call == c.Tool.ID {
			steps = append(steps, held.Step)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return event.List(event.Approved(protocol.Dialog, "", steps...))
}
