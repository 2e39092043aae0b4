package brief

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/probe"
)

const (
	// maxFiles and maxFileBytes bound the hunks of a whole brief.
	maxFiles     = 60
	maxFileBytes = 32 << 10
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
	probes.Go(func() { f.Repositories, f.Problems = repositories(ctx, subject) })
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

// repositories inspects the one that the agent works in, then each other one that has changed.
func repositories(ctx context.Context, subject probe.Run) (found []Repository, problems []string) {
	found = []Repository{}
	inspect := func(r git.Repo, before state.Tree) {
		snapshot, err := r.Inspect(ctx, git.Options{
			Since: before.Head, Commits: before.Root != "", Paths: subject.Config.Paths(r.Root),
			Surfaces: config.RiskSurfaces(subject.Config.Surfaces), MaxFiles: maxFiles, MaxFileBytes: maxFileBytes,
		})
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", r.Root, err))
			return
		}
		found = append(found, Repository{Snapshot: snapshot, BranchBefore: before.Branch, DirtyBefore: before.Dirty})
	}
	main, err := git.Find(subject.Dir)
	if err == nil {
		inspect(main, subject.State.Repository(main.Root))
	} else if !errors.Is(err, git.ErrNone) {
		problems = append(problems, err.Error())
	}
	for _, before := range subject.State.Repositories {
		if before.Root == main.Root {
			continue
		}
		if other, err := git.Find(before.Root); err != nil || other.Root != before.Root {
			problems = append(problems, before.Root+" was a repository of this run, and is one no longer")
		} else if before.Digest == "" || probe.Worktree(ctx, before.Root).Digest != before.Digest {
			inspect(other, before)
		}
	}
	return found, problems
}
