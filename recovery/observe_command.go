package recovery

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"reanchor/internal/guard/classify"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/checkoutput"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

func (o observer) commandStarted(e protocol.Event) []protocol.Event {
	dir := cmp.Or(e.Dir, o.Dir)
	facts := o.log.observe(e.Text, dir)
	dirs := append([]string{dir}, facts.Dirs...)
	for _, path := range facts.Writes {
		dirs = append(dirs, filepath.Dir(path))
	}
	events := o.enter("", dirs, !facts.ReadOnly)

	e.Dir, e.Steps, e.Checkpoint = cmp.Or(facts.Dir, dir), o.steps, o.checkpoint
	e.Paths, e.ReadOnly = realPaths(facts.Writes), facts.ReadOnly
	if !facts.ReadOnly && !o.log.current.Hosted() && mayRunInBackground(e.Text) {
		events = append(events, event.DetachedCall()) // Without a host, an orphan is never found.
	}
	if len(e.Steps) > 0 {
		e.Effects = classify.Effects(e.Text, placeOf(o.call))
	}
	e.Rerun = facts.Rerun(o.log.current.Dir)
	if facts.Key != e.Text {
		e.Name = facts.Key
	}
	switch {
	case facts.Check && !slices.ContainsFunc(facts.Checks, func(c shell.Check) bool { return !c.OtherTree }):
		e.Reason = protocol.Probe // It asks whether the code failed before the changes.
	case facts.Check && facts.Proves:
		e.Reason = protocol.Check
	case facts.Check:
		e.Reason = protocol.Unproven
	case facts.Probe:
		e.Reason = protocol.Probe
	}
	// This is the tree that the check sees if nothing before it makes a change. It stays the check's if an unknown
	// program follows, so the check is current just if that program turns out to change nothing.
	if facts.Check && (facts.EditsAfter == shell.NoEdits || facts.EditsAfter == shell.UnknownEdits && facts.EditsBefore == shell.NoEdits) {
		e.Digest = probe.Worktree(o.ctx, e.Dir).Digest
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
	facts := o.checkFacts(command)
	if facts.Check && facts.EditsAfter == shell.NoEdits && e.Reason == "" {
		e.Digest = probe.Worktree(o.ctx, command.Dir).Digest
	}
	events := append(event.List(o.withResult(e, command, facts)), serviceChanges(command, e)...)
	if strings.Contains(command.Text, " note ") {
		events = append(events, inbox.Echoed(e.Text)...) // The command may have been unable to write the inbox.
		if worksAfterBlockedNote(cmp.Or(o.Tool.Command, command.Text)) {
			events = append(events, event.Of(protocol.ToolUsed))
		}
	}
	events = append(events, o.createdWorktrees(command)...)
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

// worksAfterBlockedNote reports whether a line goes on after a `note blocked`, with more than notes or a look.
func worksAfterBlockedNote(line string) (works bool) {
	commands, _ := shell.Expand(line, shell.Command{}) // A line that cannot be read has none.
	isBlocked := false
	for _, command := range commands {
		args := shell.Texts(command.Args)
		switch {
		case len(args) > 2 && args[1] == "note":
			if slices.ContainsFunc(args[2:min(len(args), 4)], func(arg string) bool { return strings.EqualFold(arg, protocol.NoteBlocked) }) {
				isBlocked, works = true, false
			}
		case isBlocked:
			files, _ := command.WrittenFiles()
			works = works || len(files) > 0 || shell.DoesWork(shell.Join(args))
		}
	}
	return works
}

// checkFacts analyzes a check's whole command line again, because the fold keeps only its start.
func (o observer) checkFacts(command state.Command) shell.Facts {
	if command.Meaning != protocol.Check && command.Meaning != protocol.Unproven {
		return shell.Facts{}
	}
	line := command.Text
	if o.Tool.ID == command.ID && o.Tool.Command != "" {
		line = o.Tool.Command
	} else if strings.HasSuffix(line, "…") {
		line = cmp.Or(o.commandLine(command.ID), line)
	}
	return shell.Observe(line, command.Dir)
}

// commandLine looks a command up in the journal. It returns "" if that cannot be read.
func (o observer) commandLine(id string) (line string) {
	if o.log.hasRun() {
		_ = o.log.run.Journal().ReadID(id, func(e protocol.Event) {
			if e.Kind == protocol.CommandStarted {
				line = e.Text
			}
		})
	}
	return line
}

// withResult adds what the output shows of the command's checks, and redacts the output.
func (o observer) withResult(end protocol.Event, command state.Command, facts shell.Facts) protocol.Event {
	if end.Reason != "" {
		return o.redactOutput(end, command, "") // It has not run to its end.
	}
	elapsed := cmp.Or(end.Time, time.Now()).Sub(command.Time)
	reading := checkoutput.Read(checkoutput.Run{Facts: facts, Exit: end.Exit, Output: end.Text, Elapsed: elapsed})
	end.Result, end.Effects = reading.Result, checkoutput.ReadEffects(command.Effects, end.Text)
	if facts.Check {
		end.Tests = checkoutput.CountTests(facts, end.Text)
	}
	if reading.ExitMeans != command.Meaning {
		end.Reason = reading.ExitMeans
	}
	return o.redactOutput(end, command, reading.FirstFailure)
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
	if i := slices.IndexFunc(writes, o.log.config().Hider(e.Dir).Hides); i >= 0 {
		e.Text, e.Name, e.Rerun, e.Effects = "# not shown: a command that writes "+writes[i], "", "", nil
	}
	return e
}

// redactOutput keeps a command's output only if it failed, and only the part that may be shown.
func (o observer) redactOutput(e protocol.Event, command state.Command, firstFailure string) protocol.Event {
	exitFailed := e.Exit != nil && *e.Exit != 0 && command.Meaning != protocol.Probe && e.Reason != protocol.Probe
	if !exitFailed && e.Result != event.ResultFailed {
		e.Text = ""
		return e
	}
	output := redact.Masked(fromFailure(redact.Plain(e.Text), firstFailure), maxOutput)
	e.Text = o.log.config().Hider(command.Dir).CommandOutput(output, command.Text)
	return e
}

// fromFailure drops the start of a long output whose first failure would otherwise be cut out with the middle.
func fromFailure(output, firstFailure string) string {
	const leadIn = maxOutput / 4 // A test's messages often come before its verdict.
	at := strings.Index(output, firstFailure)
	if at <= leadIn || len(output)-at <= maxOutput/2 || len(output) <= maxOutput {
		return output
	}
	// Secrets are masked first, because one that spans lines is not recognized without its start.
	kept := text.Tail(redact.Masked(output[:at], 2*maxOutput), leadIn)
	_, kept, _ = strings.Cut(kept, "\n")
	return "[… the start is cut …]\n" + kept + output[at:]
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
