package report

import (
	"strings"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	maxRequest = 200  // bytes
	maxWhy     = 1000 // bytes
	// judgeWait is how long after the end of a run a reader waits for its outcome to be recorded.
	judgeWait = 3 * time.Second
)

// Judge builds the report on a launch that has just ended, and records its outcome, which later edits must not change.
func Judge(run probe.Run) Final {
	f := FinalOf(run)
	if s := run.State; s.Exit != nil {
		details := protocol.Judgement{
			Request: requestOf(s), Branch: f.branch, HasQuestions: len(f.Questions) > 0, HasLostWork: len(lossesWith(f.Losses, isLost)) > 0,
			BrokenFiles: len(probe.BrokenFiles(f.Rules)), Weakened: len(f.Weakened), Changes: f.changes,
		}
		why := strings.Replace(text.Short(f.Why, maxWhy), filesNow, "the files as the run left them", 1)
		// The host has already said so if the journal cannot be written.
		_ = run.Run.Record(event.At(s.Updated, event.Judged(s.Launch, f.Outcome, why, details)))
	}
	return f
}

// awaitJudgement waits for the outcome of a run that has only just ended, as one has after `reanchor wait`. The
// launch's directory is removed once that is recorded.
func awaitJudgement(e store.Entry) store.Entry {
	for e.Exit != nil && e.Judged == nil && time.Since(e.Updated).Abs() < judgeWait {
		isPending := fsutil.Exists(e.Run.Launch(e.Current.Launch).Dir)
		if isPending {
			time.Sleep(store.PollInterval)
		}
		current, err := e.Run.Current()
		if err != nil {
			break
		}
		e.Current = current
		if !isPending {
			break
		}
	}
	return e
}

// requestOf returns the start of what the person first asked for, on one line. For a run without words it is the command.
func requestOf(s *state.State) string {
	request := shell.Join(s.Latest.Command)
	if objective := objectiveOf(s); len(objective) > 0 {
		request = objective[0]
	}
	return text.Short(oneLine(text.Head(request, 8*maxRequest)), maxRequest)
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
