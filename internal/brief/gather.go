package brief

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text"
	"reanchor/internal/work/check"
	"reanchor/protocol"
)

const (
	// probeTime bounds the probes, which the agent waits for.
	probeTime = 10 * time.Second
	// maxFiles and maxFileBytes bound the hunks of a whole brief.
	maxFiles     = 60
	maxFileBytes = 32 << 10
	maxDocument  = 8 << 20
)

// Run is what to gather the facts of. With no run, State is empty and only Dir is looked at.
type Run struct {
	Run    store.Run
	State  *state.State
	Config config.Config
	Dir    string
}

// Gather runs the probes side by side. One that fails is named in the facts.
func Gather(subject Run) Facts {
	ctx, cancel := context.WithTimeout(git.AtOneMoment(context.Background()), probeTime)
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
		probes.Go(func() { f.Activity = ReadActivity(ctx, subject.Run, s) })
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

// ReadActivity finds what a run has running.
func ReadActivity(ctx context.Context, run store.Run, s *state.State) Activity {
	a := Activity{Services: s.Services, CutOff: s.CutOff, Finished: s.Finished, Ended: slices.Clone(s.Ended)}
	if s.Hosted() && !run.Live(&s.Current) {
		a.CutOff = slices.Concat(a.CutOff, s.Running())
	} else {
		a.Subagents, a.Running = s.AtWork(), s.Running()
	}
	scope := Scope(&s.Current)
	for _, id := range s.LaunchIDs {
		scope.Markers = append(scope.Markers, run.Launch(id).Marker())
	}
	live, err := procs.Snapshot(ctx, scope)
	if err != nil {
		a.ProcessProblem = err.Error()
	}
	a.Processes = []protocol.Process{}
	for _, process := range live {
		process.Command = inert(process.Command)
		a.Processes = append(a.Processes, process)
	}
	for _, process := range s.Seen {
		if !procs.Alive(process.ProcessID) {
			a.Ended = append(a.Ended, state.EndedProcess{Process: process})
		}
	}
	return a
}

// Scope says where a run's processes are to be found.
func Scope(now *state.Current) procs.Scope {
	return procs.Scope{Host: now.Host, Agent: now.AgentProcess, Helpers: now.Agent != "", Known: now.Processes}
}

// ProcessChanges gives the processes that are new, and the known ones that have ended.
func ProcessChanges(now *state.Current, live []protocol.Process) []protocol.Event {
	var events []protocol.Event
	for _, id := range now.Processes {
		if !procs.Alive(id) {
			events = append(events, protocol.Event{Kind: protocol.ProcessEnded, Process: &protocol.Process{ProcessID: id}})
		}
	}
	room := state.MaxProcesses - len(now.Processes) + len(events)
	for _, process := range live {
		if room > 0 && !slices.Contains(now.Processes, process.ProcessID) {
			events, room = append(events, protocol.Event{Kind: protocol.ProcessSeen, Process: &process}), room-1
		}
	}
	return events
}

// gatherChecks compares each check's tree with the files as they are.
func gatherChecks(ctx context.Context, commands []state.Command) []Check {
	var checks []Check
	trees := map[string]string{}
	for _, command := range slices.Backward(commands) {
		if _, known := trees[command.Dir]; !known {
			trees[command.Dir] = Worktree(ctx, command.Dir).Digest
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

// FileDigest stands for a document's content.
func FileDigest(path string) (string, error) {
	data, err := text.ReadBytes(path, maxDocument)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x.%x", len(data), crc32.ChecksumIEEE(data)), nil
}

func documents(read []state.Document) []Document {
	var all []Document
	for _, d := range read {
		document := Document{Document: d}
		switch digest, err := FileDigest(d.Path); {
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
func repositories(ctx context.Context, subject Run) (found []Repository, problems []string) {
	found = []Repository{}
	inspect := func(r git.Repo, before state.Tree) {
		snapshot, err := r.Inspect(ctx, git.Options{
			Since: before.Head, Commits: before.Root != "", Paths: subject.Config.Paths(r.Root),
			Surfaces: check.RiskSurfaces(subject.Config.Surfaces), MaxFiles: maxFiles, MaxFileBytes: maxFileBytes,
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
		} else if before.Digest == "" || Worktree(ctx, before.Root).Digest != before.Digest {
			inspect(other, before)
		}
	}
	return found, problems
}
