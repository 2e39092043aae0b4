package brief

import (
	"context"
	"sync"
	"time"

	"reanchor/internal/sys/git"
	"reanchor/internal/work/probe"
)

// Gather runs the probes side by side. One that fails is named in the facts.
func Gather(run probe.Run) Facts {
	ctx, cancel := context.WithTimeout(git.AtOneMoment(context.Background()), probe.Timeout)
	defer cancel()
	s := run.State
	f := Facts{
		Time: time.Now(), Reason: s.LastReset.Reason, WholeAt: "`reanchor brief --whole`",
		Goals: s.Goals(), Pins: s.Pins, Messages: s.Objective.Messages, Dropped: s.Objective.Dropped, Question: s.Objective.Question,
		Approvals: ApprovalsOf(s, run.Config),
		Failures:  s.Failures,
	}
	if !s.Supervision.Reviewing {
		f.Notebook = s.Notebook
	}
	var probes sync.WaitGroup
	if s.Launch != "" {
		f.Run = run.Run.ID()
		probes.Go(func() { f.Activity = probe.ReadActivity(ctx, run.Run, s) })
		if run.IsHost() {
			probes.Wait() // The host's own git would pass for one of the agent's orphans.
		}
	}
	probes.Go(func() { f.Repositories, f.Problems = run.Repositories(ctx) })
	probes.Go(func() { f.Checks = run.CheckStatuses(ctx) })
	probes.Go(func() { f.Documents = run.Documents() })
	probes.Wait()
	f.Memory = recallMemory(run, f)
	withholdMemoryHunks(f.Repositories)
	f.Phase = gatherPhase(ctx, run, f.Repositories)
	return f
}
