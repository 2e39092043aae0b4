package recovery

import (
	"context"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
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
	// weakened has the findings that the gate has not raised before.
	weakened []probe.Weakening
}

// exemption says why the gate has nothing to check in this turn, or returns "".
func (g *gate) exemption() string {
	switch s := g.run.State; {
	case g.run.Config.Gate == config.GateOff:
		return "it is off"
	case g.c.log.degraded: // The send-backs could not be counted, and the agent would be trapped.
		return "the journal cannot be read or written"
	case !s.Working:
		return "the turn used no tool"
	case s.Supervision.Reviewing:
		return "this session is a review"
	case len(s.Protected) == 0 && !g.turnChangedFiles(): // A protected file may be ignored by git, so no digest shows its change.
		return "the turn changed no file"
	}
	return ""
}

func (g *gate) turnChangedFiles() bool {
	start := g.run.State.Turn.Start
	return g.tree.Digest == "" || g.tree.Digest != start.Digest || len(g.run.Elsewhere(g.c.ctx, start.Time)) > 0
}

// runChecks collects the reasons for which the agent should not stop yet.
func (g *gate) runChecks() {
	s, pass := g.run.State, &g.pass
	codeChanged := g.tree.Digest != "" && !state.SameCode(g.tree.Digest, s.Turn.Start.Digest)
	ctx, cancel := g.c.untilHostEnds(context.WithoutCancel(g.c.ctx))
	defer cancel()
	defer spawn.Watch()() // The agent may kill a hook that takes long.
	found := g.run.FindingsForAgent(ctx)
	add := func(applies bool, cause, step string) {
		if applies {
			pass.Causes, pass.Steps = append(pass.Causes, cause), append(pass.Steps, step)
		}
	}
	pass.NoteCommand, pass.RestoreCommand = noteCommand(g.c), restoreCommand(g.c)
	pass.Broken = withoutShown(s, probe.BrokenFiles(found.Rules))
	add(len(pass.Broken) > 0, "Files that the user has protected were changed.", "undo those changes")
	if !g.turnChangedFiles() {
		return
	}

	pass.Result, g.weakened = found.Result, withoutShown(s, found.Weakened)
	pass.Result.WiderChecks = g.run.Installed(pass.Result.WiderChecks)
	if g.run.Config.Verify != "" {
		g.verify()
	} else if codeChanged && !s.Checked(g.tree.Digest, state.SameCode) {
		g.findUnchecked()
	} else {
		g.findUncheckedElsewhere(found.Elsewhere)
	}
	// A person who is present decides for themselves whether a doubt is worth another turn.
	demanding := g.c.unattended() || g.run.Config.Gate == config.GateStrict
	if demanding {
		pass.Weakened = g.weakened
	}
	errorCount := len(pass.Result.Errors())
	add(len(pass.Weakened) > 0, "A check was weakened.", "undo that or say why it is right")
	add(errorCount > 0, "`reanchor check` finds "+text.Count(errorCount, "error")+".", "fix what is listed below")
	add(pass.Failure != "", "The verification fails.", "fix the failure below")
	add(demanding && codeChanged && s.Turn.DiffUnseen, "You have not read the diff since the context was reset.", "read `git diff`")
	add(demanding && g.unchecked != "", "The work is not verified: "+g.unchecked+".", "get the check below to pass")
}

type finding interface{ Digest() string }

func withoutShown[T finding](s *state.State, findings []T) []T {
	return slices.DeleteFunc(findings, func(f T) bool { return slices.Contains(s.ShownFindings, f.Digest()) })
}

// markShown returns the event that keeps the findings from being raised again.
func markShown[T finding](findings []T) []protocol.Event {
	if len(findings) == 0 {
		return nil
	}
	return event.List(event.FindingsShown(text.Map(findings, T.Digest)))
}

// findUncheckedElsewhere asks for no check in another repository, which the session's own checks may have covered.
func (g *gate) findUncheckedElsewhere(worktrees []probe.Work) {
	s := g.run.State
	for _, work := range worktrees {
		if next, _ := g.run.NeedsCheck(work); next != "" && work.IsLinked && s.Work.Elsewhere[work.Root].After(s.Turn.Start.Time) {
			g.unchecked, g.pass.Next = "no check has passed in another worktree that changed", next
		}
	}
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
	ctx, cancel := g.c.untilHostEnds(ctx)
	defer cancel()
	defer g.c.log.launch.MarkVerifying()() // The host does not count this time as a stall.
	events, after := g.run.Verify(ctx, g.run.Config.Verify, g.tree)
	g.c.record(events...)
	g.tree, g.pass.Next, g.pass.Failure = after, g.run.Config.Verify, g.run.FailureText(events[len(events)-1])
}

func (g *gate) decide() outcome {
	ended, causes := probe.WithTree(g.ended, g.tree), strings.Join(g.pass.Causes, " ")
	end := outcome{events: event.List(ended)}
	switch {
	case causes == "" && len(g.weakened) > 0:
		end.answer.Notice = "reanchor: " + text.Short(probe.DescribeWeakened(g.weakened), 200)
		end.events = append(markShown(g.weakened), ended)
	case causes == "" && g.unchecked != "":
		end.answer.Notice = fmt.Sprintf("reanchor: %s; try `%s`", g.unchecked, text.Short(redact.Line(g.pass.Next), 100))
	case causes == "":
	case !g.maySendBack():
		g.c.trace.add("gate: lets the turn end, because it only reports, has sent the agent back %d times, or the agent asks a question", maxSendBacks)
		end.answer.Notice = "reanchor: incomplete. " + causes + " See `reanchor report " + g.run.Run.ID() + "`."
		end.events = append(markShown(g.pass.Broken), event.Incomplete(g.pass.Handoff(g.c.log.state(), g.tree), g.tree.Digest), ended)
	default:
		g.pass.NearlyFull = nearlyFull.Reached(contextUse(g.c, g.run.Config.Context))
		sentBack := event.SentBack(causes)
		sentBack.Paths = text.Map(g.pass.Broken[:min(len(g.pass.Broken), maxWrites)], func(f probe.ChangedFile) string { return f.Absolute })
		back := sendBack(g.pass.Text(), sentBack, end)
		back.events = append(back.events, markShown(g.pass.Weakened)...)
		return back
	}
	return end
}

// maySendBack is false for an agent that needs an answer, which would otherwise have to guess it.
func (g *gate) maySendBack() bool {
	return g.run.Config.Gate != config.GateReport && g.run.State.Turn.SendBacks < maxSendBacks && english.Asking(g.ended.Text) != english.Asks
}

// acceptBlocker ends the turn of an agent that has given up. The report still judges its work.
func (g *gate) acceptBlocker(blocker string) outcome {
	end := outcome{events: event.List(probe.WithTree(event.AsBlocked(g.ended, blocker), g.tree))}
	if g.run.Config.Gate != config.GateOff {
		end.answer.Notice = "reanchor: the agent is blocked: " + text.Short(redact.Text(redact.Line(blocker)), 200)
	}
	return end
}
