package brief

import (
	"context"
	"sync"
	"time"

	"reanchor/internal/brief/memory"
	"reanchor/internal/brief/recent"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Facts holds everything that a brief can show.
type Facts struct {
	Time     time.Time       `json:"time"`
	Run      string          `json:"run,omitempty"`
	Reason   protocol.Reason `json:"reason,omitempty"` // of the latest reset, if any
	Subagent *state.Subagent `json:"-"`                // set if the brief is for a subagent
	WholeAt  string          `json:"-"`                // the file or command that has the uncut brief

	Goals           []string        `json:"goals,omitempty"`
	Pins            []string        `json:"pins,omitempty"`
	Messages        []state.Message `json:"messages,omitempty"`
	LeadMessages    []string        `json:"lead_messages,omitempty"`
	DroppedMessages int             `json:"-"`
	Question        string          `json:"unanswered_question,omitempty"`

	Recent recent.Work `json:"where_you_were,omitzero"`
	state.Notebook
	Scratch        string `json:"-"` // the agent's directory for throwaway files
	NoteCommand    string `json:"-"` // the command that adds a note
	RecallCommand  string `json:"-"` // the command that searches the run's history
	RestoreCommand string `json:"-"` // the command that brings files back

	Phase
	Approvals
	probe.Activity
	Memory
	Failures  []state.Command     `json:"failures,omitempty"`
	Checks    []probe.CheckStatus `json:"checks,omitempty"`
	Documents []probe.Document    `json:"documents,omitempty"`

	// SavedWork is for a person, and LostWork the part of it that the agent is told.
	SavedWork probe.SavedWork `json:"-"`
	LostWork  []LostWork      `json:"lost_work,omitempty"`

	Repositories []probe.Repository `json:"repositories"`
	Problems     []string           `json:"problems,omitempty"` // why a repository could not be inspected
	// OwnFiles are the events that record which of the changed files were found to be the run's own.
	OwnFiles []protocol.Event `json:"-"`
}

// Gather runs the probes concurrently. If one fails, the facts say why.
func Gather(run probe.Run) Facts {
	return GatherFor(context.Background(), run, "", func(context.Context) {})
}

// GatherFor is like Gather, but finds where a subagent was, if one is named. It calls takeCheckpoint beside the probes,
// so that they share one git status.
func GatherFor(ctx context.Context, run probe.Run, subagent string, takeCheckpoint func(context.Context)) Facts {
	ctx, cancel := context.WithTimeout(git.WithCache(context.WithoutCancel(ctx)), probe.Timeout)
	defer cancel()
	s := run.State
	f := Facts{
		Time: time.Now(), Reason: s.LastReset.Reason, WholeAt: "`reanchor brief --whole`",
		Goals: s.Goals(), Pins: s.Pins, Messages: s.Objective.Messages, DroppedMessages: s.Objective.Dropped, Question: s.Objective.Question,
		LeadMessages: s.Objective.LeadMessages,
		Approvals:    ApprovalsOf(s, run.Config),
		Failures:     s.Failures,
	}
	if !s.Supervision.Reviewing {
		f.Notebook = s.Notebook
	}
	var probes sync.WaitGroup
	if s.Launch != "" {
		f.Run = run.Run.ID()
		if !s.Supervision.Reviewing {
			probes.Go(func() { f.Recent = recent.Read(run, subagent) })
		}
		probes.Go(func() { f.Activity = probe.ReadActivity(ctx, run.Run, s) })
		if run.IsHost() {
			probes.Wait() // Otherwise the host's own git process would be listed as an orphan of the agent.
		}
	}
	git.ReadSettings(ctx, run.Dir)
	probes.Go(func() { f.Repositories, f.Problems = run.Repositories(ctx) })
	probes.Go(func() { f.Checks = run.CheckStatuses(ctx) })
	probes.Go(func() { f.Documents = run.Documents() })
	probes.Go(func() {
		takeCheckpoint(ctx)
		f.SavedWork = run.SavedWork(ctx)
		f.LostWork = lostWorkOf(run, f.SavedWork.Losses)
	})
	probes.Wait()
	f.Memory = recallMemory(run, f)
	withholdMemoryHunks(f.Repositories)
	f.OwnFiles = probe.OwnFileEvents(s, f.Repositories)
	f.Phase = gatherPhase(ctx, run, f.Repositories)
	return f
}

// Phase is the task or review that a session works on.
type Phase struct {
	Task        state.Task          `json:"task,omitzero"`
	Passed      []state.Task        `json:"passed_tasks,omitempty"`
	Planning    []planning.Document `json:"planning,omitempty"`
	Reviewing   bool                `json:"reviewing,omitempty"`
	UnderReview []probe.Repository  `json:"-"` // with all changes since the run began
}

func gatherPhase(ctx context.Context, run probe.Run, repositories []probe.Repository) Phase {
	s := run.State
	phase := Phase{Passed: s.Phases.Passed, Reviewing: s.Supervision.Reviewing}
	if run.Config.Tasks != "" {
		phase.Task = s.Phases.Task
	}
	if phase.Reviewing {
		for _, r := range repositories {
			phase.UnderReview = append(phase.UnderReview, run.ForReview(ctx, r))
		}
	}
	phase.Planning = run.PlanningDocuments(repositories, phase.Task.File)
	return phase
}

// Memory holds the remembered facts that relate to the work.
type Memory struct {
	Remembered    []memory.Fact `json:"memory,omitempty"`
	MemoryProblem string        `json:"memory_problem,omitempty"`
}

func recallMemory(run probe.Run, f Facts) Memory {
	const recallTimeout = 2 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), recallTimeout)
	defer cancel()
	m := memory.Of(run.Dir, f.Time)
	facts, err := m.Recall(ctx, func() []string { return run.TouchedFiles(ctx, m.Root(), f.Repositories) })
	recalled := Memory{Remembered: memory.Show(facts).Facts}
	if err != nil {
		recalled.MemoryProblem = redact.Sanitize(err.Error())
	}
	return recalled
}

// withholdMemoryHunks keeps a stale fact from reaching the brief as a line of the diff.
func withholdMemoryHunks(repositories []probe.Repository) {
	for _, r := range repositories {
		for i, change := range r.Changes {
			if change.Path == memory.SharedFile {
				r.Changes[i] = git.Change{File: change.File, Risk: change.Risk, Omitted: "see `reanchor memory list`"}
			}
		}
	}
}
