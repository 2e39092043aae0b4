package report

import (
	"cmp"
	"context"
	"time"

	"reanchor/internal/brief"
	"reanchor/internal/store"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Row is one run in `reanchor list`.
type Row struct {
	Summary
	// Outcome is the one that the run had when it ended. It is empty for a live run, and where it is not known.
	Outcome string `json:"outcome,omitempty"`
	Why     string `json:"why,omitempty"`
	Request string `json:"request,omitempty"`
	Branch  string `json:"branch,omitempty"`

	Questions   []Question      `json:"questions,omitempty"`
	BrokenFiles int             `json:"broken_files,omitempty"` // as of the run's end, like Weakened
	Weakened    int             `json:"weakened_checks,omitempty"`
	LostFiles   int             `json:"lost_files,omitempty"`
	Held        []protocol.Step `json:"held,omitempty"`
	Unread      int             `json:"unread_count,omitempty"` // messages and approvals that the agent has not received
	Overlaps    []Overlap       `json:"overlaps,omitempty"`

	run store.Run
	// endedAt is the last activity of a run that is over. An answer or an approval since then does not move it.
	endedAt time.Time
	changes []protocol.Changes
}

func rowsOf(entries []store.Entry) []Row {
	rows := make([]Row, len(entries))
	inParallel(len(rows), func(i int) { rows[i] = rowOf(entries[i]) })
	return rows
}

// rowOf reads a run's whole state only if something may wait for the person, or no judgement was recorded.
func rowOf(e store.Entry) Row {
	e = awaitJudgement(e)
	row, judged := Row{Summary: Summarize(e), Unread: len(e.Unread), run: e.Run, endedAt: endOf(e.Current)}, e.Judged
	if judged != nil {
		row.Outcome, row.Why, row.Request, row.Branch = judged.Outcome, judged.Why, judged.Request, judged.Branch
		row.BrokenFiles, row.Weakened, row.changes = judged.BrokenFiles, judged.Weakened, judged.Changes
	}
	nothingWaits := judged != nil && !judged.HasQuestions && !judged.HasLostWork && len(e.Ledger.Held) == 0
	if e.Err != nil || nothingWaits {
		return row
	}
	run, err := probe.OfRun(e.Run)
	if err != nil {
		row.State, row.Error = stateUnreadable, err.Error()
		return row
	}
	row.addWhatWaits(withoutAnsweredDialog(run))
	if judged == nil {
		row.addFromJournal(run.State)
	}
	return row
}

func endOf(c *state.Current) time.Time {
	if c.Judged != nil {
		return c.Judged.Time
	}
	return c.Updated
}

func (r *Row) addWhatWaits(run probe.Run) {
	s := run.State
	r.Questions, r.NeedsAnswer = questionsOf(s, r.Live()), needsAnswer(s, r.Live())
	held := s.Ledger.Held
	if len(held) > 0 && len(s.Ledger.Grants) > 0 { // ApprovalsOf is slow, because it also reads the person's words.
		held = brief.ApprovalsOf(s, run.Config).Waiting
	}
	for _, hold := range held {
		r.Held = append(r.Held, hold.Step)
	}
	if s.Judged == nil || s.Judged.HasLostWork { // The person may have brought it back since.
		r.LostFiles = lostFiles(run)
	}
}

// lostFiles looks at the worktree only if a loss was ever recorded.
func lostFiles(run probe.Run) (count int) {
	index, err := checkpointstore.ReadIndex(run.Run.CheckpointIndex())
	if err != nil || len(index.Losses) == 0 {
		return 0 // The run's report says why an index cannot be read.
	}
	ctx, cancel := context.WithTimeout(context.Background(), probe.Timeout)
	defer cancel()
	for _, loss := range lossesWith(run.Checkpoints().Losses(ctx, index), isLost) {
		count += loss.FileCount
	}
	return count
}

// addFromJournal stands in for the judgement of a run that is live, was killed, or is from an earlier release.
func (r *Row) addFromJournal(s *state.State) {
	r.Request, r.changes = requestOf(s), changesInJournal(s)
	r.Branch = cmp.Or(s.Supervision.Place.Branch, s.Turn.End.Branch, s.Repository(s.Worktree).Branch)
	if r.Live() {
		return
	}
	// Only the files could show that it is verified, and they may have changed since.
	why := cmp.Or(blockedText(s.Blocker()), abortCause(r.Ending), unfinishedText(s, r.Summary))
	if why == "" && r.NeedsAnswer && len(s.Checks) == 0 {
		why = stoppedToAsk
	}
	if why != "" {
		r.Outcome, r.Why = Incomplete, why
	}
}

// verdict is the outcome of a run that has ended, and otherwise its state in a word.
func (r Row) verdict() string {
	switch {
	case r.Live() && (r.NeedsAnswer || r.Wait.Reason != ""):
		return stateWaiting
	case r.State == stateEnded && r.Outcome != "":
		return r.Outcome
	}
	return r.State
}

// inParallel passes a panic on, because a view that silently lacks a run would mislead.
func inParallel(count int, do func(i int)) {
	if err := fsutil.InParallel(count, do); err != nil {
		panic(err)
	}
}
