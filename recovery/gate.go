package recovery

import (
	"context"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// maxSendBacks is how often one turn is sent back before the gate lets go.
	maxSendBacks = 2
	// littleContext is the share of the window, in percent, past which the pass is short.
	littleContext config.Mark = 85
)

// evidence is what really happened in a turn that changed the tree.
type evidence struct {
	errors       int
	verifyFailed bool
	diffUnseen   bool
	// unchecked is set when code changed, a check is known, and none has passed on it.
	unchecked bool
}

// causes says why a stop is not earned. A person who is there decides for themselves whether
// unchecked code is worth another turn.
func (e evidence) causes(mode string, unattended bool) (causes []string) {
	if e.errors > 0 {
		causes = append(causes, "`reanchor check` finds "+text.Count(e.errors, "error")+".")
	}
	if e.verifyFailed {
		causes = append(causes, "The verification fails.")
	}
	if e.diffUnseen {
		causes = append(causes, "The diff has not been looked at since the context was reset.")
	}
	if e.unchecked && (unattended || mode == config.GateStrict) {
		causes = append(causes, uncheckedCause)
	}
	return causes
}

const uncheckedCause = "No check has passed on the code as it is now."

// gate judges the main conversation's stop, and gives the event that ends the turn, if it ends.
func (c *call) gate(ended protocol.Event) (agent.Answer, []protocol.Event) {
	s := c.state()
	subject, mode := c.subject(s), c.config().Gate
	tree := probe.Worktree(c.ctx, subject.Dir)
	letGo := func(more ...protocol.Event) []protocol.Event { return append(more, probe.WithTree(ended, tree)) }
	changed := tree.Digest == "" || tree.Digest != s.Turn.Start.Digest
	switch {
	case mode == config.GateOff || s.Supervision.Reviewing || !s.Working || !changed || c.faults != nil:
		// Without a journal the send-backs could not be counted, and the agent would be trapped.
		return agent.Answer{}, letGo()
	case ended.Count > 0 && s.AwaitsWork():
		ended.Reason = protocol.Background
		return agent.Answer{}, letGo()
	}

	pass := brief.CompletionPass{Result: subject.Check(context.Background())}
	found := evidence{errors: len(pass.Result.Errors()), diffUnseen: s.Turn.DiffUnseen && tree.Digest != ""}
	if verify := c.config().Verify; verify != "" {
		pass.Next = verify
		pass.Failure, tree = c.verify(subject, tree)
		found.verifyFailed = pass.Failure != ""
	} else if pass.Next = probe.NextCheck(pass.Result, s); pass.Next != "" && tree.Digest != "" {
		found.unchecked = !state.SameCode(tree.Digest, s.Turn.Start.Digest) && !s.Checked(tree.Digest, state.SameCode)
	}

	pass.Causes = found.causes(mode, c.unattended())
	switch {
	case len(pass.Causes) == 0 && found.unchecked:
		return agent.Answer{Notice: fmt.Sprintf("reanchor: no check has passed on the code as it is now; try `%s`", text.Short(pass.Next, 100))}, letGo()
	case len(pass.Causes) == 0:
		return agent.Answer{}, letGo()
	case mode == config.GateReport || s.Turn.SendBacks >= maxSendBacks:
		incomplete := protocol.Event{Kind: protocol.Incomplete, Text: pass.Handoff(c.state(), tree), Digest: tree.Digest}
		return agent.Answer{Notice: "reanchor: incomplete. " + strings.Join(pass.Causes, " ") + " See `reanchor report`."}, letGo(incomplete)
	}
	c.record(protocol.Event{Kind: protocol.SentBack, Text: strings.Join(pass.Causes, " ")})
	if c.faults != nil {
		return agent.Answer{}, letGo()
	}
	pass.Short = littleContext.Reached(c.use(subject.Config.Context))
	return agent.Answer{SendBack: pass.Text()}, nil
}

// verify runs --verify, and gives its failure and the tree that it left.
func (c *call) verify(subject probe.Run, tree state.Tree) (failure string, after state.Tree) {
	// The agent ends a hook when the person interrupts it; the command must end too.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	defer c.launch.MarkVerifying()()
	verified, after := subject.Verify(ctx, subject.Config.Verify, tree)
	c.record(verified)
	return probe.FailureText(verified), after
}
