package recovery

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/brief"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// checkpoints covers the run's worktrees, and those that the given paths are in.
func (c call) checkpoints(paths ...string) checkpoint.Run {
	var roots []string
	for _, path := range slices.Concat([]string{c.log.current.Dir, c.Dir}, paths) {
		roots = append(roots, checkpoint.RootOf(fsutil.Resolve(path)))
	}
	return checkpoint.Run{Run: c.log.run, Config: c.log.config(), Roots: append(roots, c.log.current.Roots...), State: c.log.state}
}

// takeCheckpoint is for a moment that is no tool call.
func (c call) takeCheckpoint(ctx context.Context, occasion string) {
	current := c.log.current
	isIdle := c.Subagent == "" && !current.InTurn && !current.Working && occasion != checkpoint.AtEndOfTurn
	c.take(ctx, c.checkpoints(), checkpoint.Request{Occasion: occasion, BetweenTurns: isIdle})
}

// take takes a checkpoint, and has the agent and the person told what it found. It reports whether all was saved.
func (c call) take(ctx context.Context, run checkpoint.Run, request checkpoint.Request) (number int, isComplete bool) {
	if !c.log.hasRun() {
		return 0, !bool(run.Config.Checkpoints)
	}
	result, err := run.Take(ctx, request)
	if result.Number != 0 {
		c.trace.add("checkpoint %d has the uncommitted work", result.Number)
	}
	if err != nil {
		c.warnOnce(probe.CheckpointWarning(err))
	}
	for _, line := range checkpoint.DescribeUnsaved(result.NewlyUnsaved, run.Config.CheckpointLimits) {
		c.log.notices = append(c.log.notices, "reanchor: checkpoints have no copy of "+line)
	}
	for _, loss := range result.Vanished {
		if loss.Fate == checkpoint.Lost && !loss.BetweenTurns {
			c.log.notices = append(c.log.notices, "reanchor: "+loss.Summary())
		}
	}
	if len(result.Vanished) > 0 {
		c.tellOfLosses(result.Vanished)
	}
	return result.Number, err == nil && len(result.Unsaved) == 0
}

// tellOfLosses queues a message for the main conversation, unless a brief is about to have the same.
func (c call) tellOfLosses(losses []checkpoint.Loss) {
	message := brief.LossNotice(c.prober(c.log.state()), losses, restoreCommand(c))
	if message == "" {
		return
	}
	if c.Subagent != "" {
		c.log.forSubagent = message
	}
	if c.log.current.Context(c.Session, "").PendingBrief == "" {
		c.log.record(c.Session, "", event.List(event.PostedUntilReset(message)))
	}
}

// warnOnce shows a warning now, and keeps it for the end of the launch. If it cannot be kept, it is shown at each prompt.
func (c call) warnOnce(warning string) {
	if slices.Contains(c.log.state().Warnings, redact.Text(warning)) {
		return
	}
	c.record(event.Warned(warning))
	if !c.log.degraded || c.Tool.Name == "" {
		c.log.notices = append(c.log.notices, "reanchor: "+redact.Line(warning))
	}
}

// overwrites is what a tool call may do to existing files.
type overwrites struct {
	facts    shell.Facts
	discards []shell.Discard
}

func overwritesOf(c call, discards []shell.Discard) (o overwrites) {
	if c.Tool.Command != "" {
		o.facts = c.log.observe(c.Tool.Command, c.Dir)
	}
	o.discards = discards
	for _, path := range c.Tool.Replaces {
		o.discards = append(o.discards, shell.Discard{Path: fsutil.Resolve(path)})
	}
	return o
}

// mayLoseWork is false for a call that only reads, or writes only new files or files outside every worktree.
func (o overwrites) mayLoseWork(roots []string) bool {
	isInWorktree := func(path string) bool { return checkpoint.RootOf(path) != "" }
	return o.facts.WritesUnnamed || o.facts.Restores || slices.ContainsFunc(o.facts.Writes, isInWorktree) ||
		slices.ContainsFunc(o.discards, func(d shell.Discard) bool { return isInWorktree(d.Path) || slices.ContainsFunc(roots, d.Covers) })
}

func (o overwrites) request(c call, occasion string) checkpoint.Request {
	const maxShown = 120
	return checkpoint.Request{
		Occasion: occasion, Line: c.Tool.Command, Command: text.Short(shownCommand(c, o.facts), maxShown),
		Restores: o.facts.Restores, Discards: o.discards, Writes: realPaths(o.facts.Writes),
	}
}

// shownCommand is the first line of the call. Later ones may be the content of a secret file.
func shownCommand(c call, facts shell.Facts) string {
	if slices.ContainsFunc(facts.Writes, c.log.config().Hider(c.Dir).Hides) {
		return c.Tool.Name
	}
	line, _, _ := strings.Cut(strings.TrimSpace(toolText(c.Tool)), "\n")
	return line
}

// saveBeforeCall takes a checkpoint if the call may need one. After a reset, it adds a step for what the call would
// destroy and no checkpoint has.
func saveBeforeCall(c call, scanned scannedCall) scannedCall {
	o := overwritesOf(c, scanned.discards)
	scanned.discards = o.discards
	if !o.mayLoseWork(c.log.current.Roots) {
		return scanned
	}
	run := c.checkpoints(slices.Concat(o.facts.Dirs, o.facts.Writes)...)
	var isComplete bool
	scanned.checkpoint, isComplete = c.take(c.ctx, run, o.request(c, checkpoint.BeforeCall))
	if isComplete || !c.isExpired() {
		return scanned
	}
	const maxSteps = 5
	ctx := context.WithoutCancel(c.ctx)
	for _, file := range run.WithoutCopy(ctx, run.Endangered(ctx, o.discards)) {
		step := approval.Step{Step: protocol.Step{Action: protocol.Delete, Target: file.AbsolutePath()}}
		if !file.By.ByGit { // An order to delete what the command names covers it.
			step.Target = filepath.Join(file.By.Path, file.By.Pattern)
			step.Command = "rm " + step.Target
		}
		step.Target = text.Short(redact.Text(step.Target), grant.MaxTarget)
		isListed := slices.ContainsFunc(scanned.steps, func(s approval.Step) bool { return s.Step == step.Step })
		if !isListed && len(scanned.onlyCopies) < maxSteps {
			scanned.steps = append(scanned.steps, step)
		}
		scanned.onlyCopies = append(scanned.onlyCopies, file.Path)
	}
	return scanned
}

// endangeredFiles names the files whose uncommitted work a held call would destroy.
func endangeredFiles(c call, discards []shell.Discard) []string {
	if len(discards) == 0 {
		return nil
	}
	ctx, cancel := c.newDeadline()
	defer cancel()
	root := store.Worktree(c.Dir)
	return text.Map(c.checkpoints().Endangered(ctx, discards), func(f checkpoint.Endangered) string {
		if f.Root == root {
			return f.Path
		}
		return f.AbsolutePath()
	})
}

// saveAfterCall takes a checkpoint if a check may have passed, or the call has changed a saved file. It adds a check's
// checkpoint to its end among the events.
func saveAfterCall(c call, events []protocol.Event) {
	command, _ := c.log.openCommand(c.Tool.ID)
	i := indexOfKind(events, protocol.CommandEnded)
	passed := i >= 0 && mayHavePassed(command, events[i])
	if !passed && command.Checkpoint == 0 && len(c.Tool.Replaces) == 0 || !c.log.hasRun() {
		return
	}
	run, occasion := c.checkpoints(), checkpoint.AfterCall
	if passed {
		occasion = checkpoint.AtCheck
	} else if !bool(run.Config.Checkpoints) || run.Intact(c.ctx, command.Time, realPaths(c.Tool.Replaces)) {
		return
	}
	number, _ := c.take(c.ctx, run, overwritesOf(c, classifyTool(c).discards).request(c, occasion))
	switch {
	case !passed:
	case events[i].Digest != "" || events[i].Reason == protocol.Background:
		events[i].Checkpoint = number
	case command.Digest != "": // It ran on the files as they were at the start of the line.
		events[i].Checkpoint = command.Checkpoint
	}
}

// mayHavePassed is also true for a check whose result comes later.
func mayHavePassed(command state.Command, end protocol.Event) bool {
	isCheck := command.Meaning == protocol.Check || command.Meaning == protocol.Unproven
	if !isCheck || end.Reason == protocol.Refused || end.Reason == protocol.Interrupted {
		return false
	}
	return end.Result == event.ResultPassed || end.Result == "" && (end.Exit == nil || *end.Exit == 0)
}

// pruneWithoutHost lets old runs and their checkpoints age for a person who only uses installed hooks.
func pruneWithoutHost(c call) {
	if settings := c.log.config(); c.log.unsupervised && c.log.hasRun() {
		c.log.run.Store().PruneDaily(int(settings.KeepRuns), time.Duration(settings.KeepFor))
	}
}
