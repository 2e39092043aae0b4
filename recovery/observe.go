package recovery

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/shell"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// observe gives the hook's events, with what only the disk and the command lines can add.
func (c *call) observe() []protocol.Event {
	var events []protocol.Event
	if c.Point == agent.AfterTool {
		events = c.dialogApproval()
	}
	events = append(events, c.otherTool()...)
	for _, e := range c.Events {
		switch e.Kind {
		case protocol.Prompted, protocol.Answered, protocol.GoalSet:
			events = append(events, e)
			if c.Point != agent.SessionStart {
				events = append(events, c.approvals(e)...)
			}
		case protocol.SessionStarted:
			caller, _ := procs.Caller()
			e.Dir, e.Process = c.Dir, &protocol.Process{ProcessID: caller.ProcessID}
			events = append(events, c.sessionStarted(e)...)
		case protocol.Summarized:
			summary := summaryOf(c.own())
			events = append(events, summary.see(e)...)
		case protocol.TurnEnded: // The gate decides whether it has.
		case protocol.CommandStarted:
			events = append(events, c.commandStarted(e)...)
		case protocol.CommandEnded:
			events = append(events, c.commandEnded(e)...)
		case protocol.FileEdited:
			events = append(append(events, c.findRepositories(e.Path, filepath.Dir(e.Path))...), e)
		case protocol.FileRead, protocol.SkillLoaded:
			events = append(events, reading(e)...)
		default:
			events = append(events, e)
		}
	}
	if c.Point == agent.Stop {
		events = append(events, c.watchProcesses()...)
	}
	return events
}

func (c *call) sessionStarted(e protocol.Event) []protocol.Event {
	var events []protocol.Event
	if c.now.HasSession(e.Parent) && !c.now.HasSession(c.Session) {
		// A fork starts as a copy of the current conversation, so turn to its parent first.
		events = append(events, protocol.Event{Kind: protocol.SessionStarted, Session: e.Parent, Dir: e.Dir})
	}
	events = append(events, e)
	if c.resetReason() == "" && c.now.HookSeen && c.Subagent == "" && !c.now.HasSession(c.Session) {
		// A second new conversation in one launch, as with Codex's /new, is a clear by another name.
		events = append(events, protocol.Event{Kind: protocol.Reset, Reason: protocol.Clear})
	}
	if reason := c.resetReason(); reason != protocol.Compaction && reason != protocol.Restart && c.Subagent == "" {
		events = append(events, c.placed(c.Dir)...)
	}
	return append(events, c.findRepositories("", c.Dir)...)
}

func (c *call) resetReason() protocol.Reason { return c.event(protocol.Reset).Reason }

// event is the hook's first event of a kind, or an empty one.
func (c *call) event(kind protocol.Kind) protocol.Event {
	if i := slices.IndexFunc(c.Events, func(e protocol.Event) bool { return e.Kind == kind }); i >= 0 {
		return c.Events[i]
	}
	return protocol.Event{}
}

func (c *call) commandStarted(e protocol.Event) []protocol.Event {
	dir := cmp.Or(e.Dir, c.Dir)
	facts := shell.Observe(e.Text, dir)
	dirs := append([]string{dir}, facts.Dirs...)
	for _, path := range facts.Writes {
		dirs = append(dirs, filepath.Dir(path))
	}
	events := c.findRepositories("", dirs...)

	e.Dir, e.Steps = cmp.Or(facts.Dir, dir), c.steps
	if facts.Key != e.Text {
		e.Name = facts.Key
	}
	switch {
	case facts.Check && facts.Proves:
		e.Reason, e.Digest = protocol.Check, probe.Worktree(c.ctx, e.Dir).Digest
	case facts.Check:
		e.Reason = protocol.Unproven
	case facts.Probe:
		e.Reason = protocol.Probe
	}
	e.Repository = c.branchBefore(e.Text)
	events = append(events, c.withoutHiddenInput(e, facts.Writes))
	if facts.ShowsDiff {
		events = append(events, protocol.Event{Kind: protocol.DiffSeen})
	}
	for _, path := range facts.Reads {
		events = append(events, reading(protocol.Event{Kind: protocol.FileRead, Path: path})...)
	}
	return events
}

func (c *call) commandEnded(e protocol.Event) []protocol.Event {
	i := slices.IndexFunc(c.now.Open, func(command state.Command) bool { return command.ID == e.ID })
	if i < 0 {
		return c.lateResults([]protocol.Event{e})
	}
	command := c.now.Open[i]
	if command.Meaning == protocol.Check && e.Reason == "" {
		e.Digest = probe.Worktree(c.ctx, command.Dir).Digest
	}
	events := slices.Concat([]protocol.Event{c.result(e, command)}, services(command, e), echoedNotes(command, e), c.branchAfter(command))
	// A subreaper keeps every orphan for the next stop or brief to find, so a look now only guards
	// against the host's death. That is worth its cost after a command that asks for the background.
	if !procs.Subreaps || !c.now.Hosted() || e.Reason == protocol.Background || asksForBackground(command.Text) {
		events = append(events, c.watchProcesses()...)
	}
	return events
}

func asksForBackground(command string) bool {
	command = strings.ReplaceAll(strings.ReplaceAll(command, "&&", ""), ">&", "")
	return slices.ContainsFunc([]string{"&", "setsid", "nohup", "daemon", "detach", "start", "env "}, func(sign string) bool { return strings.Contains(command, sign) })
}

// services gives what a command started or stopped outside the process tree.
func services(command state.Command, end protocol.Event) []protocol.Event {
	if end.Reason == protocol.Refused || end.Exit != nil && *end.Exit != 0 && !strings.ContainsAny(command.Text, ";&|\n") {
		return nil
	}
	var events []protocol.Event
	facts := shell.Observe(command.Text, command.Dir)
	for _, service := range facts.Stopped {
		events = append(events, protocol.Event{Kind: protocol.ServiceStopped, Name: service.Sort, ID: service.Name})
	}
	for _, service := range facts.Started {
		events = append(events, protocol.Event{
			Kind: protocol.ServiceStarted, Name: service.Sort, ID: shell.ServiceName(service, end.Text), Text: command.Text,
		})
	}
	return events
}

// reading keeps a read only if it is of a document or a skill, and notes what was there.
func reading(e protocol.Event) []protocol.Event {
	if e.Kind == protocol.FileRead && filepath.Base(e.Path) == "SKILL.md" {
		e.Kind, e.Name = protocol.SkillLoaded, filepath.Base(filepath.Dir(e.Path))
	}
	if e.Kind == protocol.FileRead && !risk.IsDoc(filepath.Base(e.Path)) {
		return nil
	}
	var err error
	e.Digest, err = probe.FileDigest(e.Path)
	if err != nil && e.Name == "" {
		return nil
	}
	return []protocol.Event{e}
}

func (c *call) watchProcesses() []protocol.Event {
	live, _ := procs.Tree(probe.Scope(c.now)) // A brief makes its own probe, and names a failure.
	return probe.ProcessChanges(c.now, live)
}

// findRepositories notes how each repository stood when the agent first came to it. edited is a
// file that the agent has changed already.
func (c *call) findRepositories(edited string, dirs ...string) []protocol.Event {
	var events []protocol.Event
	roots := slices.Clone(c.now.Roots)
	for _, dir := range slices.Compact(dirs) {
		if c.now.RootsFull() {
			break
		}
		if e, isNew := probe.Baseline(c.ctx, dir, roots, edited, c.config); isNew {
			events, roots = append(events, e), append(roots, e.Repository.Root)
		}
	}
	return events
}
