package recovery

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// How many bytes the journal keeps of a command, and of a failed command's output.
const maxCommand, maxOutput = 8 << 10, 4 << 10

// observer completes the events of a payload from the disk and the command lines. It records nothing.
type observer struct {
	call
	// steps are the actions in the command that starts.
	steps []protocol.Step
	// fromPast is set if the messages were written earlier, and so approve nothing now.
	fromPast bool
}

func (o observer) events() (events []protocol.Event) {
	for _, e := range o.Events {
		events = append(events, o.expand(e)...)
	}
	return events
}

func (o observer) expand(e protocol.Event) []protocol.Event {
	switch e.Kind {
	case protocol.Prompted, protocol.Answered, protocol.GoalSet:
		return append(event.List(e), o.approvals(e)...)
	case protocol.SessionStarted:
		return o.sessionStarted(e)
	case protocol.Summarized:
		return summaryOf(o.own()).update(e)
	case protocol.TurnEnded:
		return nil // onStop decides whether the turn ends.
	case protocol.CommandStarted:
		return o.commandStarted(e)
	case protocol.CommandEnded:
		return o.commandEnded(e)
	case protocol.FileEdited:
		return append(o.newRepositories(e.Path, filepath.Dir(e.Path)), e)
	case protocol.FileRead, protocol.SkillLoaded:
		return documentRead(e)
	}
	return event.List(e)
}

// approvals returns what a message approves, if the person wrote it.
func (o observer) approvals(message protocol.Event) (events []protocol.Event) {
	if o.fromPast || o.Subagent != "" || event.ByMachine(message) || len(message.Text) > journal.MaxText {
		return nil
	}
	explicit, requested := approval.Explicit(message.Text), approval.Read(message.Text).Steps()
	for i, step := range explicit {
		explicit[i] = grant.InRepository(step, o.Dir)
	}
	if approval.BareYes(message.Text) {
		for _, held := range o.log.current.Ledger.Held {
			if held.Fresh {
				explicit = append(explicit, held.Step)
			}
		}
	}
	if len(explicit)+len(requested) == 0 || !o.log.state().Objective.FromPerson(message) {
		return nil
	}
	digest := state.MessageDigest(redact.Masked(message.Text, journal.MaxText))
	if len(explicit) > 0 {
		events = append(events, event.Approved(protocol.Chat, digest, explicit...))
	}
	if len(requested) > 0 {
		events = append(events, event.Approved(protocol.Requested, digest, requested...))
	}
	return events
}

func (o observer) sessionStarted(e protocol.Event) (events []protocol.Event) {
	caller, _ := procs.Caller()
	e.Dir, e.Process = o.Dir, &protocol.Process{ProcessID: caller.ProcessID}
	current, reason := o.log.current, o.resetReason()
	isNew := !current.HasSession(o.Session)
	if isNew && current.HasSession(e.Parent) {
		// A fork starts as a copy of the current conversation, so switch to its parent first.
		parent := event.SessionStarted("")
		parent.Session, parent.Dir = e.Parent, e.Dir
		events = append(events, parent)
	}
	events = append(events, e)
	if isNew && reason == "" && current.HookSeen && o.Subagent == "" {
		// A second new conversation in one launch, as after Codex's /new, amounts to a clear.
		events = append(events, event.Reset(protocol.Clear))
	}
	if reason != protocol.Compaction && reason != protocol.Restart && o.Subagent == "" {
		events = append(events, o.placed(o.Dir)...)
	}
	return append(events, o.newRepositories("", o.Dir)...)
}

func (o observer) commandStarted(e protocol.Event) []protocol.Event {
	dir := cmp.Or(e.Dir, o.Dir)
	facts := shell.Observe(e.Text, dir)
	dirs := append([]string{dir}, facts.Dirs...)
	for _, path := range facts.Writes {
		dirs = append(dirs, filepath.Dir(path))
	}
	events := o.newRepositories("", dirs...)

	e.Dir, e.Steps = cmp.Or(facts.Dir, dir), o.steps
	if facts.Key != e.Text {
		e.Name = facts.Key
	}
	switch {
	case facts.Check && facts.Proves:
		e.Reason, e.Digest = protocol.Check, probe.Worktree(o.ctx, e.Dir).Digest
	case facts.Check:
		e.Reason = protocol.Unproven
	case facts.Probe:
		e.Reason = protocol.Probe
	}
	if place := o.log.current.Supervision.Place; place.Root != "" && maySwitchBranch(e.Text) {
		e.Repository = probe.Locate(o.ctx, place.Dir).Event().Repository // commandEnded compares the branch.
	}
	events = append(events, o.redactCommand(e, facts.Writes))
	if facts.ShowsDiff {
		events = append(events, event.Of(protocol.DiffSeen))
	}
	for _, path := range facts.Reads {
		events = append(events, documentRead(event.FileRead(path))...)
	}
	return events
}

func (o observer) commandEnded(e protocol.Event) []protocol.Event {
	command, open := o.log.openCommand(e.ID)
	if !open {
		return o.lateEvents(event.List(e))
	}
	if command.Meaning == protocol.Check && e.Reason == "" {
		e.Digest = probe.Worktree(o.ctx, command.Dir).Digest
	}
	events := append(event.List(o.redactOutput(e, command)), serviceChanges(command, e)...)
	if strings.Contains(command.Text, " note ") {
		events = append(events, inbox.Echoed(e.Text)...) // The command may have been unable to write the inbox.
	}
	dir := o.log.current.Supervision.Place.Dir
	if command.Branch != nil && probe.Locate(o.ctx, dir).Branch != *command.Branch {
		events = append(events, o.placed(dir)...)
	}
	// A host that is a subreaper keeps every orphan for the next stop or brief to find. A scan now only
	// guards against the host's death, which is worth its cost after a background command.
	orphansKept := procs.Subreaps && o.log.current.Hosted()
	if !orphansKept || e.Reason == protocol.Background || mayRunInBackground(command.Text) {
		events = append(events, o.processChanges()...)
	}
	return events
}

// lateEvents completes events that come from the transcript, or that end a command that is no longer
// open. It drops the results that nothing waits for.
func (o observer) lateEvents(events []protocol.Event) (kept []protocol.Event) {
	if len(events) == 0 {
		return nil
	}
	s, summary := o.log.state(), summaryOf(o.own())
	for _, e := range events {
		switch e.Kind {
		case protocol.CommandEnded:
			if command, awaited := s.Awaiting(e); awaited {
				kept = append(kept, o.unreportedBackground(command, e)...)
				kept = append(kept, o.redactOutput(e, command))
			}
		case protocol.Summarized:
			kept = append(kept, summary.update(e)...)
		case protocol.Failed, protocol.Measured: // The host reads these as they are written.
		case protocol.FileRead, protocol.SkillLoaded:
			kept = append(kept, documentRead(e)...)
		default:
			kept = append(kept, e)
		}
	}
	return kept
}

// unreportedBackground marks a command as a background one if only the transcript reports its end.
// When Codex calls its tools through JavaScript, nothing else shows that.
func (o observer) unreportedBackground(command state.Command, end protocol.Event) []protocol.Event {
	if _, open := o.log.openCommand(command.ID); !open || end.Exit == nil || command.ID == o.Tool.ID {
		return nil
	}
	return event.List(event.At(end.Time, event.CommandEndedAs(protocol.Background, command.ID, "")))
}

// redactCommand masks secrets. A command that writes a hidden file is withheld, since it may hold the contents.
func (o observer) redactCommand(e protocol.Event, writes []string) protocol.Event {
	e.Text, e.Name = redact.Masked(e.Text, maxCommand), redact.Masked(e.Name, maxCommand)
	if len(writes) == 0 {
		return e
	}
	if i := slices.IndexFunc(writes, o.log.config().Hider(e.Dir)); i >= 0 {
		e.Text, e.Name = "# not shown: a command that writes "+writes[i], ""
	}
	return e
}

// redactOutput keeps a command's output only if it failed, and only the part that may be shown.
func (o observer) redactOutput(e protocol.Event, command state.Command) protocol.Event {
	if e.Exit == nil || *e.Exit == 0 || command.Meaning == protocol.Probe {
		e.Text = ""
		return e
	}
	e.Text = o.log.config().Hider(command.Dir).Output(redact.Masked(redact.Plain(e.Text), maxOutput), command.Text)
	return e
}

// placed returns a Placed event if the directory or branch has changed. Only the person's prompt or
// the agent's own command may cause one: after any other change, a restart would be in the wrong place.
func (o observer) placed(dir string) []protocol.Event {
	if here := probe.Locate(o.ctx, dir); here.Dir != "" && here != o.log.current.Supervision.Place {
		return event.List(here.Event())
	}
	return nil
}

func (o observer) processChanges() []protocol.Event {
	live, _ := procs.Tree(probe.Scope(o.log.current)) // The brief scans again, and reports a failure.
	return probe.ProcessChanges(o.log.current, live)
}

// newRepositories returns the baseline of each repository that the agent enters for the first time.
// edited is a file that it has already changed.
func (o observer) newRepositories(edited string, dirs ...string) (events []protocol.Event) {
	if o.log.current.RootsFull() {
		return nil
	}
	roots := slices.Clone(o.log.current.Roots)
	for _, dir := range slices.Compact(dirs) {
		if e, isNew := probe.Baseline(o.ctx, dir, roots, edited, o.log.config); isNew {
			events, roots = append(events, e), append(roots, e.Repository.Root)
		}
	}
	return events
}

func maySwitchBranch(command string) bool {
	words := strings.FieldsFunc(command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()'"`, r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"git", "gh", "glab", "jj", "gt"}, filepath.Base(word)) || strings.HasSuffix(word, ".sh")
	})
}

func mayRunInBackground(command string) bool {
	command = strings.ReplaceAll(strings.ReplaceAll(command, "&&", ""), ">&", "")
	return text.ContainsAny(command, "&", "setsid", "nohup", "daemon", "detach", "start", "env ")
}

// serviceChanges returns what a command started or stopped outside the process tree.
func serviceChanges(command state.Command, end protocol.Event) (events []protocol.Event) {
	failed := end.Exit != nil && *end.Exit != 0
	compound := strings.ContainsAny(command.Text, ";&|\n") // One part may have succeeded.
	if end.Reason == protocol.Refused || failed && !compound {
		return nil
	}
	facts := shell.Observe(command.Text, command.Dir)
	for _, service := range facts.Stopped {
		events = append(events, event.ServiceStopped(service.Kind, service.Name))
	}
	for _, service := range facts.Started {
		events = append(events, event.ServiceStarted(service.Kind, shell.ServiceName(service, end.Text), command.Text))
	}
	return events
}

// documentRead adds the file's digest to the read of a document or skill, and drops any other read.
func documentRead(e protocol.Event) []protocol.Event {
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
	return event.List(e)
}
