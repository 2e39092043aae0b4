package loop

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"time"

	"reanchor/internal/brief"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// ending ends a launch whose last agent is gone.
type ending struct {
	*launch
	executor executor
	phases   phases
	result   lastResult

	judged bool
	// run is the run as judgeResult loaded it, or nil if there is none.
	run *probe.Run
}

// judgeResult closes the task or review and, if the agent ended well, lets --verify decide the status.
func (e *ending) judgeResult(end policy.Decision) policy.Decision {
	e.judged = true
	end = e.phases.close(end)
	e.result.print()
	run, err := e.load()
	if err != nil {
		return end
	}
	e.run = &run
	if end.Status != 0 {
		return end
	}
	if !e.endRequested() {
		end.Status = e.executor.verify(run)
	}
	if end.Status == 0 && !e.endRequested() {
		if cause := e.executor.objection(time.Time{}); cause != "" {
			end = policy.Reject(cause)
		}
	}
	hasCheck := e.policy.Verify != "" || e.policy.PendingCheck() != ""
	if hasCheck && e.endRequested() {
		return e.endBySignal() // A check that was skipped or cut short has neither passed nor failed.
	}
	return end
}

// finish cleans up and calls the notifiers.
func (e *ending) finish(end policy.Decision) {
	s := &state.State{}
	if e.run != nil {
		s = e.run.State
		e.cleanUp(*e.run, end.FullCause())
	}
	endedByPerson := end.Reason == protocol.Stopped || end.Reason == protocol.Quit || end.Reason == protocol.HandedOver
	if !endedByPerson {
		e.notify(finalNotice(s, e.policy.Config, end))
	}
	e.background.Wait()
}

// cleanUp writes the handoff and carries out --reap. There is a cause if reanchor ended the work early.
func (e *ending) cleanUp(run probe.Run, cause string) {
	e.takeCheckpoint(run, checkpoint.AtExit)
	if cause != "" {
		e.recordIncomplete(run, cause)
	}
	if err := handoff.AtEnd(e.status.untilNextEndSignal(), run); err != nil {
		e.log.Record(event.Warned(err.Error()))
	}
	if e.policy.Reap {
		e.background.Wait() // A notifier must not be taken for a leftover.
		if err := e.Processes.EndLeftovers(run.Run); err != nil {
			e.log.Record(event.Warned("--reap: " + err.Error()))
		}
	}
}

func (e *ending) recordIncomplete(run probe.Run, cause string) {
	ctx := e.status.untilNextEndSignal()
	tree := e.Prober.Tree(ctx, run.Dir)
	pass := brief.CompletionPass{Result: run.CheckForAgent(ctx), Causes: []string{"reanchor ended the run: " + cause + "."}}
	next, _ := run.NextCheck(pass.Result, tree)
	pass.Next = cmp.Or(run.Config.Until, run.Config.Verify, next)
	e.log.Record(event.Incomplete(pass.Handoff(run.State, tree), tree.Digest))
}

// lastResult holds back the standard output of each process, for a script that expects one document.
type lastResult struct {
	destination io.Writer
	// current is the running process's output, and kept is the last one before it that was not empty.
	current, kept *os.File
}

func (r *lastResult) capture(cmd *exec.Cmd) {
	file, err := os.CreateTemp("", "reanchor-result-")
	if err != nil {
		return // Two results are better than none.
	}
	_ = os.Remove(file.Name())
	r.keepCurrent()
	r.destination, r.current, cmd.Stdout = cmd.Stdout, file, file
}

func (r *lastResult) keepCurrent() {
	if size, _ := r.current.Seek(0, io.SeekEnd); size > 0 {
		r.kept, r.current = r.current, r.kept
	}
	_ = r.current.Close() // It may be nil.
	r.current = nil
}

func (r *lastResult) print() {
	r.keepCurrent()
	if r.kept != nil {
		_, _ = r.kept.Seek(0, io.SeekStart)
		_, _ = io.Copy(r.destination, r.kept) // It fails only if the reader is gone.
		_ = r.kept.Close()
	}
}
