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
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// maxSendBacks is how often one turn is sent back before the gate lets it end.
	maxSendBacks = 2
	// nearlyFull is the share of the context window, in percent, from which a send-back is kept short.
	nearlyFull config.Mark = 85
)

// gate decides whether the main conversation may stop.
type gate struct {
	c     call
	run   probe.Run
	tree  state.Tree
	ended protocol.Event
	pass  brief.CompletionPass
	// unchecked says what is wrong if code changed, a check for it is known, and it is not known to pass.
	unchecked string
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
	codeChanged := g.tree.Digest != "" && !state.SameCode(g.tree.Digest, s.Turn.Start.Digest)
	pass.Result = g.run.CheckForAgent(context.WithoutCancel(g.c.ctx))
	pass.Result.WiderChecks = g.run.Installed(pass.Result.WiderChecks)
	if g.run.Config.Verify != "" {
		g.verify()
	} else if codeChanged && !s.Checked(g.tree.Digest, state.SameCode) {
		g.findUnchecked()
	}

	add := func(applies bool, cause, step string) {
		if applies {
			pass.Causes, pass.Steps = append(pass.Causes, cause), append(pass.Steps, step)
		}
	}
	errorCount := len(pass.Result.Errors())
	add(errorCount > 0, "`reanchor check` finds "+text.Count(errorCount, "error")+".", "fix what is listed below")
	add(pass.Failure != "", "The verification fails.", "fix the failure below")
	// A person who is present decides for themselves whether anything less is worth another turn.
	demanding := g.c.unattended() || g.run.Config.Gate == config.GateStrict
	add(demanding && codeChanged && s.Turn.DiffUnseen, "The diff has not been looked at since the context was reset.", "read `git diff`")
	add(demanding && g.unchecked != "", "The work is not verified: "+g.unchecked+".", "get the check below to pass")
}

func (g *gate) findUnchecked() {
	next, fails := g.run.NextCheck(g.pass.Result, g.tree)
	switch {
	case fails:
		g.unchecked = "a check fails on the code as it is now"
	case next != "":
		g.unchecked = "no check has passed on the code as it is now"
	}
	g.pass.Next = next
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
	case causes == "" && g.unchecked != "":
		end.answer.Notice = fmt.Sprintf("reanchor: %s; try `%s`", g.unchecked, text.Short(redact.Line(g.pass.Next), 100))
	case causes == "":
	case g.run.Config.Gate == config.GateReport || g.run.State.Turn.SendBacks >= maxSendBacks:
		end.answer.Notice = "reanchor: incomplete. " + causes + " See `reanchor report`."
		end.events = event.List(event.Incomplete(g.pass.Handoff(g.c.log.state(), g.tree), g.tree.Digest), ended)
	default:
		g.pass.NearlyFull = nearlyFull.Reached(contextUse(g.c, g.run.Config.Context))
		return sendBack(g.pass.Text(), event.SentBack(causes), end)
	}
	return end
}
