package loop

import (
	"context"
	"time"

	"reanchor/internal/brief"
	"reanchor/internal/host"
	"reanchor/internal/host/notify"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const escapeKey = "\x1b"

// executor carries out the policy's decisions, and runs the person's checks.
type executor struct {
	*launch
	observer *observer
}

// execute does all of a decision that neither ends nor starts the agent. It returns what is left:
// Nothing, Restart, Dismiss or End.
func (e executor) execute(decision policy.Decision) policy.Decision {
	e.log.Record(decision.Record...)
	for _, notice := range decision.Notices {
		e.notify(notice)
		if notice.Kind == notify.HooksOff {
			e.warnAtOnce(notice)
		}
	}
	switch decision.Op {
	case policy.Check:
		return e.execute(e.checkRound())
	case policy.EndServers:
		for _, server := range e.observer.servers {
			e.Processes.EndServer(server)
		}
		return policy.Decision{}
	case policy.Escape:
		e.io.SendKeys(escapeKey) // If there is no keyboard, the policy's next step ends the agent.
		return policy.Decision{}
	case policy.Wake:
		if e.Processes.Wake(e.files, decision.Prompt) {
			return policy.Decision{}
		}
		decision.Op = policy.Restart
	}
	return decision
}

// checkRound runs --until, and returns the policy's decision on the result.
func (e executor) checkRound() policy.Decision {
	if e.endRequested() {
		return e.endBySignal()
	}
	run, err := e.load()
	if err != nil {
		return endByFault(err.Error())
	}
	ctx := e.status.untilEndSignal
	if timeout := time.Duration(e.policy.Timeout); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout-e.Clock().Elapsed)
		defer cancel()
	}
	if !e.hasAgent() { // A message would otherwise land in the agent's screen.
		done := announceCheck(ctx, run, e.policy.Until)
		defer done()
	}
	events, _ := e.Prober.Verify(ctx, run, e.policy.Until, e.Prober.Tree(ctx, run.Dir))
	if e.endRequested() {
		return e.endBySignal()
	}
	verified := events[len(events)-1]
	e.log.Record(events[:len(events)-1]...)
	failure := brief.Quote("The user's check fails:", run.FailureText(verified))
	seen := e.observer.observe()
	if e.observer.hooksOff != "" && e.plan.HookedAgent.IsRestricted {
		e.log.Record(verified)
		return e.policy.Tick(e.observer.withHooksOff(seen)) // It ends the run, which must neither pass nor get another round.
	}
	return e.policy.Checked(verified, failure, e.hasAgent(), seen)
}

// verify runs --verify, and --until unless that has just passed. It returns 0 if they pass.
func (e executor) verify(run probe.Run) (status int) {
	if run.Config.Verify == "" && run.Config.Until == "" {
		return 0
	}
	ctx := e.status.untilEndSignal
	tree := e.Prober.Tree(ctx, run.Dir)
	if isUnusedSession(run, tree) {
		return 0 // The person is waiting for their shell.
	}
	for _, command := range []string{run.Config.Verify, e.policy.PendingCheck()} {
		if command == "" {
			continue
		}
		var events []protocol.Event
		done := announceCheck(ctx, run, command)
		events, tree = e.Prober.Verify(ctx, run, command, tree)
		done()
		e.log.Record(events...)
		if *events[len(events)-1].Exit != 0 {
			return policy.ExitUnmet
		}
	}
	return 0
}

// isUnusedSession reports whether a person sat at the agent's screen, changed nothing and ran no check.
func isUnusedSession(run probe.Run, tree state.Tree) bool {
	s := run.State
	return run.IsAttended() && tree.Digest == s.Repository(tree.Root).Digest && len(s.Work.Elsewhere) == 0 && !s.Verified()
}

// objection says why the work since a time cannot be accepted although its checks pass, or returns "".
func (e executor) objection(since time.Time) string {
	run, err := e.load()
	if err != nil {
		return ""
	}
	done := host.AnnounceWait(e.status.untilEndSignal, "a comparison of the work with the start of the run", 0)
	defer done()
	return run.Objection(e.status.untilEndSignal, since)
}

func announceCheck(ctx context.Context, run probe.Run, command string) (done func()) {
	return host.AnnounceWait(ctx, "`"+text.Short(redact.Line(command), 80)+"`", time.Duration(run.Config.VerifyTimeout))
}
