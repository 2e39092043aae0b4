package report

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text"
	"reanchor/protocol"
)

func TestWhichRunsNeedAnAnswer(t *testing.T) {
	var (
		began    = event.Of(protocol.TurnBegan)
		asked    = event.TurnEnded("Which one?", 0)
		done     = event.TurnEnded("Done.", 0)
		dialog   = event.DialogOpened("", "Bash", "rm -r build")
		declined = event.Intervened(protocol.Dialog, protocol.Decline, "rm -r build")
		worked   = event.Of(protocol.CommandEnded)
		ended    = event.Ended(0, "", "")
		noted    = protocol.Event{Kind: protocol.Noted, Name: protocol.NoteQuestion, Text: "Is v1 still used?"}
		blocked  = protocol.Event{Kind: protocol.TurnEnded, Reason: protocol.Blocked, Name: "no key"}
	)
	for name, c := range map[string]struct {
		events []protocol.Event
		kinds  string
		marked bool
	}{
		"idle after a question":      {event.List(asked), "asked", true},
		"at work again":              {event.List(asked, began), "asked", false},
		"waiting for a limit":        {event.List(asked, event.Waiting(protocol.Limit, "", time.Time{})), "asked", false},
		"answered":                   {event.List(asked, event.Prompted("The first", false), began, done), "", false},
		"ended on a question":        {event.List(asked, ended), "asked", true},
		"the person quit":            {event.List(asked, event.Ended(0, protocol.Quit, "")), "asked", false},
		"blocked":                    {event.List(blocked, ended), "blocked", true},
		"an open dialog":             {event.List(dialog), "open_dialog", true},
		"a question in a dialog":     {event.List(event.Asked("Which one?"), event.DialogOpened("", "ask", "Which one?")), "asked", true},
		"an answered dialog":         {event.List(dialog, worked), "", false},
		"ended with a dialog open":   {event.List(dialog, event.AgentExited(143), ended), "unanswered_dialog", true},
		"stopped at a refusal":       {event.List(dialog, declined, event.Prompted("Go on", true), done, ended), "declined_dialog", true},
		"went on after a refusal":    {event.List(dialog, declined, worked, done, ended), "", false},
		"a note":                     {event.List(noted, done, ended), "noted", false},
		"a note that was replied to": {event.List(noted, done, event.Prompted("No", false), began, done, ended), "", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := startRun(t, fixture.Dir(t), "claude")
			s.goLive(t)
			for _, e := range append(event.List(event.Prompted("Work", false), began), c.events...) {
				s.after(time.Second, e)
			}
			f := Judge(s.load(t))
			status, row := StatusOf(s.load(t)), rowOf(s.entries(t)[0])
			kinds := strings.Join(text.Map(row.Questions, func(q Question) string { return q.Kind }), " ")
			if kinds != c.kinds || row.NeedsAnswer != c.marked {
				t.Errorf("got %q, and marked is %v", kinds, row.NeedsAnswer)
			}
			if status.NeedsAnswer != c.marked || f.Run.NeedsAnswer != c.marked || !slices.Equal(f.Questions, row.Questions) {
				t.Errorf("the views disagree: %+v, %+v", status, f)
			}
		})
	}
}

func TestADialogWhoseCommandRunsNeedsNoAnswer(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	s.goLive(t)
	s.after(0, event.Of(protocol.TurnBegan), event.CommandStarted("1", "make", "/"), event.DialogOpened("1", "Bash", "make"))
	if !StatusOf(s.load(t)).NeedsAnswer {
		t.Error("the open dialog needs no answer")
	}
	command := exec.Command("sleep", "600")
	fixture.Must(t, command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	started, err := procs.Describe(command.Process.Pid)
	fixture.Must(t, err)
	s.after(0, event.ProcessSeen(started))
	if StatusOf(s.load(t)).NeedsAnswer || rowOf(s.entries(t)[0]).NeedsAnswer {
		t.Error("the dialog still needs an answer")
	}
}

func TestStatusCutsNoQuestionAndNoCommand(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	s.goLive(t)
	step := protocol.Step{Action: protocol.Deploy, Target: strings.Repeat("far ", 100) + "away"}
	option := strings.Repeat("a long option ", 25) + "ends here"
	s.after(0, protocol.Event{Kind: protocol.Held, Text: "deploy", Steps: []protocol.Step{step}}, event.TurnEnded("Which one?\n1. "+option+"\n2. Neither", 0))
	status, id := StatusOf(s.load(t)), s.run.ID()
	fixture.WantText(t, status.Text(s.now), "running and waiting for an answer", "Which one?\n", option+"\n", "2. Neither\n",
		"  "+SayCommand(id)+"\n", "  "+ApproveCommand(step, id)+"\n", "!--say")

	for width, want := range map[int][]string{
		0:  {SayCommand(id), ApproveCommand(step, id)},
		80: {SayCommand(id), "reanchor status " + id},
		20: nil,
	} {
		lines := text.Map(status.watchLines(s.now, false, width), strings.TrimSpace)
		commands := slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "reanchor ") })
		if !slices.Equal(commands, want) {
			t.Errorf("in %d columns, --watch suggests %q", width, commands)
		}
	}
}

func TestOnlyAHeldCommandThatIsKnownWholeIsOffered(t *testing.T) {
	dir := fixture.Dir(t)
	for command, isOffered := range map[string]bool{
		"git push":                                true,
		"git commit -m 'one\ntwo'":                false,
		"git commit -m 'one\ttwo'":                false,
		"git commit -m 'one\x1b[2J'":              false,
		"git push " + strings.Repeat("a ", 200):   false,
		"API_TOKEN=hunter2hunter2hunter git push": false,
	} {
		s := startRun(t, dir, "claude")
		s.after(0, protocol.Event{Kind: protocol.Held, Dir: dir, Text: command, Steps: []protocol.Step{{Action: protocol.Push}}})
		report := FinalOf(s.load(t)).Text(s.now)
		fixture.WantText(t, report, fmt.Sprintf("reanchor approve push %s\n", s.run.ID()))
		if strings.Contains(report, " && ") != isOffered {
			t.Errorf("for %q:\n%s", command, report)
		}
	}
}

func TestStatusListsAHeldCommandOnce(t *testing.T) {
	s := startRun(t, fixture.Dir(t), "claude")
	const command = "git commit -m x && git push"
	commit, push := protocol.Step{Action: protocol.Commit}, protocol.Step{Action: protocol.Push, Target: "origin main"}
	s.after(0, event.Held("1", command, "", []protocol.Step{commit, push}))
	status := StatusOf(s.load(t))
	for _, shown := range []string{status.Text(s.now), strings.Join(status.watchLines(s.now, false, 0), "\n")} {
		fixture.WantText(t, shown, ApproveCommand(commit, s.run.ID()), ApproveCommand(push, s.run.ID()))
		if strings.Count(shown, command) != 1 {
			t.Errorf("the command is not listed exactly once:\n%s", shown)
		}
	}
}
