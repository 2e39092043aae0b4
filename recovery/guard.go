package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/agent"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/classify"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store"
	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// classify finds the steps of the tool call that is about to run.
func (c *call) classify() []protocol.Step {
	var findings []classify.Finding
	if c.Tool.Command != "" {
		findings = classify.Command(c.Tool.Command, classify.Place{Dir: c.Dir, Worktree: store.Worktree(c.Dir), Rules: c.perCall().Rules})
	} else if strings.HasPrefix(c.Tool.Name, "mcp__") {
		findings = classify.Tool(c.Tool.Name, c.perCall().Rules)
	}
	if strings.Contains(c.Tool.Command, cutMark) {
		findings = append(findings, classify.Finding{Action: protocol.Mutate, Target: "?"}) // The rest may do anything.
	}
	var steps []protocol.Step
	for _, finding := range findings {
		step := protocol.Step{Action: finding.Action, Target: text.Short(redact.Text(finding.Target), 300)}
		steps = append(steps, grant.InRepository(step, finding.Dir))
	}
	return steps
}

// guard judges the call's steps, and records a hold. Its answer is empty when it has no opinion.
func (c *call) guard() agent.Answer {
	if len(c.steps) == 0 {
		return agent.Answer{}
	}
	// A journal that takes no event may have missed a reset.
	c.fault(c.run.Journal().Writable())
	c.mendJournal()
	situation := c.situation()
	var stopped []protocol.Step
	gravest := approval.Pass
	for _, step := range c.steps {
		switch verdict := approval.Decide(situation, step); {
		case verdict > gravest:
			gravest, stopped = verdict, []protocol.Step{step}
		case verdict == gravest:
			stopped = append(stopped, step)
		}
	}
	if gravest == approval.Pass {
		return agent.Answer{}
	}

	held := protocol.Event{Kind: protocol.Held, ID: c.Tool.ID, Steps: stopped, Text: redact.Masked(cmp.Or(c.Tool.Command, c.Tool.Name), maxCommand), Dir: c.Dir}
	named, why := describe(stopped), c.whyHeld(situation)
	var answer agent.Answer
	switch {
	case gravest == approval.Forbid:
		held.Reason, answer.Deny = protocol.Forbidden, fmt.Sprintf(protocol.ForbiddenText(), named)
	case c.CanAsk && !c.unattended() && !c.hookMayAnswer():
		held.Reason, answer.Ask = protocol.Dialog, fmt.Sprintf("reanchor held %s: %s. Yes approves it until the next reset.", named, why)
	default:
		answer.Deny = fmt.Sprintf(protocol.HeldText(), named, why, stopped[0].Action, shell.Join([]string{redact.Line(stopped[0].String())}))
	}
	c.record(held)
	return answer
}

// denyOnPanic stops an action that a bug of ours has kept the guard from judging.
func (c *call) denyOnPanic() {
	if cause := recover(); cause != nil {
		if c.Point == agent.BeforeTool && len(c.steps) > 0 {
			c.say(agent.Answer{Deny: fmt.Sprintf("reanchor failed while it checked this action (%v). Do not work around it; tell the user.", cause)})
		}
		panic(cause)
	}
}

func (c *call) unattended() bool {
	return c.now.Headless || c.now.PursuingGoal || c.config().Unattended
}

func (c *call) situation() approval.Input {
	config := c.config()
	// Only a step that the person's words would let through pays for the history.
	history := sync.OnceValue(func() *state.State {
		c.readTranscript()
		return c.state()
	})
	main, own := c.now.Context(c.Session, ""), c.own()
	return approval.Input{
		Mode: config.Guard, Allow: grant.Standing(config, c.now.Worktree), Forbid: config.Forbid.Steps(),
		JournalUnreliable: c.faults != nil || c.now.Launch == "", Expired: main.Expired || own.Expired, Since: own.ExpiredAt, Ledger: c.now.Ledger,
		HasMessage:   func(digest string) bool { return history().HasMessage(digest) },
		WantsCommits: func() bool { return approval.WantsCommits(history().InProgress()) },
	}
}

func (c *call) whyHeld(s approval.Input) string {
	switch {
	case s.JournalUnreliable:
		return fmt.Sprintf("its approval cannot be checked (%v)", cmp.Or(c.faults, errors.New("the journal has lost its start")))
	case !s.Expired:
		return "the user revoked its approval"
	}
	return "earlier approvals expired when the context was reset"
}

func describe(steps []protocol.Step) string {
	var names []string
	for _, step := range steps[:min(len(steps), 5)] {
		names = append(names, "`"+strings.ReplaceAll(redact.Line(step.String()), "`", "'")+"`")
	}
	return strings.Join(names, " and ")
}

// approvals gives what a message of the person's approves.
func (c *call) approvals(message protocol.Event) []protocol.Event {
	if c.Subagent != "" || message.Reason == protocol.Machine || len(message.Text) > journal.MaxText {
		return nil
	}
	explicit, requested := approval.Explicit(message.Text), approval.Read(message.Text).Steps()
	for i, step := range explicit {
		explicit[i] = grant.InRepository(step, c.Dir)
	}
	if approval.BareYes(message.Text) {
		for _, hold := range c.now.Ledger.Held {
			if hold.Fresh {
				explicit = append(explicit, hold.Step)
			}
		}
	}
	if len(explicit)+len(requested) == 0 || !c.state().Objective.FromPerson(message) {
		return nil
	}
	said := state.MessageDigest(redact.Masked(message.Text, journal.MaxText))
	return slices.DeleteFunc([]protocol.Event{
		{Kind: protocol.Approved, Reason: protocol.Chat, Steps: explicit, Digest: said},
		{Kind: protocol.Approved, Reason: protocol.Requested, Steps: requested, Digest: said},
	}, func(e protocol.Event) bool { return len(e.Steps) == 0 })
}

// dialogApproval takes the end of a call that we asked about for the person's Yes: after a No the
// call never runs.
func (c *call) dialogApproval() []protocol.Event {
	yes := protocol.Event{Kind: protocol.Approved, Reason: protocol.Dialog}
	for _, hold := range c.now.Ledger.Held {
		if hold.Call != "" && hold.Call == c.Tool.ID {
			yes.Steps = append(yes.Steps, hold.Step)
		}
	}
	if len(yes.Steps) == 0 {
		return nil
	}
	return []protocol.Event{yes}
}

// otherTool records a call that is no shell command as if it were one, if it is an action.
func (c *call) otherTool() []protocol.Event {
	open := slices.ContainsFunc(c.now.Open, func(command state.Command) bool { return command.ID == c.Tool.ID })
	switch {
	case c.Point == agent.BeforeTool && len(c.steps) > 0 && c.event(protocol.CommandStarted).Kind == "":
		text := redact.Masked(cmp.Or(c.Tool.Command, c.Tool.Name), maxCommand)
		return []protocol.Event{{Kind: protocol.CommandStarted, ID: c.Tool.ID, Text: text, Dir: c.Dir, Steps: c.steps}}
	case c.Point == agent.AfterTool && open && c.event(protocol.CommandEnded).Kind == "":
		exit := 0
		if c.Tool.Failed {
			exit = 1
		}
		return []protocol.Event{{Kind: protocol.CommandEnded, ID: c.Tool.ID, Exit: &exit}}
	}
	return nil
}
