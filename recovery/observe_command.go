package recovery

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

func (o observer) commandStarted(e protocol.Event) []protocol.Event {
	dir := cmp.Or(e.Dir, o.Dir)
	facts := shell.Observe(e.Text, dir)
	dirs := append([]string{dir}, facts.Dirs...)
	for _, path := range facts.Writes {
		dirs = append(dirs, filepath.Dir(path))
	}
	events := o.newRepositories("", dirs...)

	e.Dir, e.Steps = cmp.Or(facts.Dir, dir), o.steps
	e.Rerun = facts.Rerun(o.log.current.Dir)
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
	e.Rerun = redact.Masked(e.Rerun, maxCommand)
	if len(writes) == 0 {
		return e
	}
	if i := slices.IndexFunc(writes, o.log.config().Hider(e.Dir)); i >= 0 {
		e.Text, e.Name, e.Rerun = "# not shown: a command that writes "+writes[i], "", ""
	}
	return e
}

// redactOutput keeps a command's output only if it failed, and only the part that may be shown.
func (o observer) redactOutput(e protocol.Event, command state.Command) protocol.Event {
	if e.Exit != nil && *e.Exit == 127 && command.Rerun != "" {
		e.Result = event.ResultMissing
	}
	if e.Exit == nil || *e.Exit == 0 || command.Meaning == protocol.Probe {
		e.Text = ""
		return e
	}
	e.Text = o.log.config().Hider(command.Dir).Output(redact.Masked(redact.Plain(e.Text), maxOutput), command.Text)
	return e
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
