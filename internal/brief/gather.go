package brief

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/probe"
)

// Gather runs the probes side by side. One that fails is named in the facts.
func Gather(subject probe.Run) Facts {
	ctx, cancel := context.WithTimeout(git.AtOneMoment(context.Background()), probe.Timeout)
	defer cancel()
	s := subject.State
	f := Facts{
		Time: time.Now(), Reason: s.LastReset.Reason, WholeAt: "`reanchor brief --whole`",
		Goals: s.Goals(), Pins: s.Pins, Messages: s.Objective.Messages, Dropped: s.Objective.Dropped, Question: s.Objective.Question,
		Approvals: ApprovalsOf(s, subject.Config),
		Failures:  s.Failures,
	}
	if !s.Supervision.Reviewing {
		f.Notebook = s.Notebook
	}
	var probes sync.WaitGroup
	if s.Launch != "" {
		f.Run = subject.Run.ID()
		probes.Go(func() { f.Activity = probe.ReadActivity(ctx, subject.Run, s) })
		if s.Host.PID == os.Getpid() {
			probes.Wait() // The host's own git would pass for one of the agent's orphans.
		}
	}
	probes.Go(func() { f.Repositories, f.Problems = subject.Repositories(ctx) })
	probes.Go(func() { f.Checks = gatherChecks(ctx, s.Checks) })
	probes.Go(func() { f.Documents = documents(s.Documents) })
	probes.Wait()
	f.Memory = recall(subject, f)
	withholdMemoryHunks(f.Repositories)
	f.Phase = gatherPhase(ctx, subject, f.Repositories)
	return f
}

// gatherChecks compares each check's tree with the files as they are.
func gatherChecks(ctx context.Context, commands []state.Command) []Check {
	var checks []Check
	trees := map[string]string{}
	for _, command := range slices.Backward(commands) {
		if _, known := trees[command.Dir]; !known {
			trees[command.Dir] = probe.Worktree(ctx, command.Dir).Digest
		}
		result := Check{command, Stale}
		switch now := trees[command.Dir]; {
		case now == "" || command.Digest == "":
			result.Freshness = Unknown
		case now == command.Digest:
			result.Freshness = Current
		}
		checks = append(checks, result)
	}
	return checks
}

func documents(read []state.Document) []Document {
	var all []Document
	for _, d := range read {
		document := Document{Document: d}
		switch digest, err := probe.FileDigest(d.Path); {
		case d.Digest == "":
		case errors.Is(err, fs.ErrNotExist):
			document.Change = "deleted"
		case digest != d.Digest:
			document.Change = "changed"
		}
		all = append(all, document)
	}
	return all
}
