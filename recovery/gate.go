package recovery

import (
	"context"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// gate decides whether the main conversation may stop.
type gate struct {
	c     call
	run   probe.Run
	tree  state.Tree
	ended protocol.Event
	pass  brief.CompletionPass
	// unchecked is set if code changed, a check for it is known, and none has passed on it.
	unchecked bool
}

func (g *gate) applies() bool {
	// Without a journal the send-backs could not be counted, and the agent would be trapped.
	if g.run.Config.Gate == config.GateOff || g.c.log.degraded {
		return false
	}
	s := g.run.State
	changed := g.tree.Digest == "" || g.tree.Digest != s.Turn.Start.Digest
	return changed && s.Working && !s.Supervision.Reviewing
}

// runChecks collects the reasons for which the agent should not stop yet.
func (g *gate) runChecks() {
	s, pass := g.run.State, &g.pass
	diffUnseen := s.Turn.DiffUnseen && g.tree.Digest != ""
	pass.Result = g.run.Check(context.Background())
	if g.run.Config.Verify != "" {
		g.verify()
	} else {
		pass.Next = probe.NextCheck(pass.Result, s)
		codeChanged := g.tree.Digest != "" && !state.SameCode(g.tree.Digest, s.Turn.Start.Digest)
		g.unchecked = pass.Next != "" && codeChanged && !s.Checked(g.tree.Digest, state.SameCode)
	}

	if n := len(pass.Result.Errors()); n > 0 {
		pass.Causes = append(pass.Causes, "`reanchor check` finds "+text.Count(n, "error")+".")
	}
	if pass.Failure != "" {
		pass.Causes = append(pass.Causes, "The verification fails.")
	}
	if diffUnseen {
		pass.Causes = append(pass.Causes, "The diff has not been looked at since the context was reset.")
	}
	// A person who is present decides for themselves whether unchecked code is worth another turn.
	if g.unchecked && (g.c.unattended() || g.run.Config.Gate == config.GateStrict) {
		pass.Causes = append(pass.Causes, "No check has passed on the code as it is now.")
	}
}

// verify runs --verify, which may change the worktree. It records the result at once, because the
// handoff of an incomplete turn reads it from the journal.
func (g *gate) verify() {
	// The agent kills a hook when the person interrupts it, and the command must end too.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	defer g.c.log.launch.MarkVerifying()() // The host does not count this time as a stall.
	verified, after := g.run.Verify(ctx, g.run.Config.Verify, g.tree)
	g.c.record(verified)
	g.tree, g.pass.Next, g.pass.Failure = after, g.run.Config.Verify, probe.FailureText(verified)
}

func (g *gate) decide() outcome {
	ended, causes := probe.WithTree(g.ended, g.tree), strings.Join(g.pass.Causes, " ")
	end := outcome{events: event.List(ended)}
	switch {
	case causes == "" && g.unchecked:
		end.answer.Notice = fmt.Sprintf("reanchor: no check has passed on the code as it is now; try `%s`", text.Short(g.pass.Next, 100))
	case causes == "":
	case g.run.Config.Gate == config.GateReport || g.run.State.Turn.SendBacks >= maxSendBacks:
		end.answer.Notice = "reanchor: incomplete. " + causes + " See `reanchor report`."
		end.events = event.List(event.Incomplete(g.pass.Handoff(g.c.log.state(), g.tree), g.tree.Digest), ended)
	default:
		g.pass.Short = nearlyFull.Reached(contextUse(g.c, g.run.Config.Context))
		return sendBack(g.pass.Text(), event.SentBack(causes), end)
	}
	return end
}
