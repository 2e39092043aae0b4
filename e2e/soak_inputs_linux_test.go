package e2e

import (
	"fmt"
	"strings"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// extra is what happens together with an incident.
type extra int

const (
	noExtra extra = iota
	message
	approval
	wipeOfWork
)

var extras = []extra{message, approval, wipeOfWork, noExtra}

type soakInputs struct {
	messages                     []string
	approvals, wipes, heldPushes int
	landed                       []string
}

// sendInput sends a message or an approval just before an incident. An approval waits until after a compaction, which would
// end it, and is left out if no reset follows.
func (s *soakRun) sendInput(extra extra, before incident) (isApproved bool) {
	switch {
	case extra == message:
		s.messages = append(s.messages, fmt.Sprintf("Remark number %d.", len(s.messages)+1))
		s.reanchor("say", last(s.messages))
	case extra == approval && before != contextFull && before != hookKilled:
		s.approve("push")
		return true
	}
	return false
}

func (s *soakRun) approve(action string) {
	s.approvals++
	s.reanchor("approve", action)
}

// checkMessage wants the latest message in the first request after each incident, by itself or in the brief.
func (s *soakRun) checkMessage() {
	if len(s.messages) > 0 && !strings.Contains(s.pending.Text(), last(s.messages)) {
		s.fail("the request lacks the message %q", last(s.messages))
	}
}

func (s *soakRun) pushHeld() {
	s.heldPushes++
	s.step(s.origin.push("held"))
	s.origin.wantPushes(s.landed...)
}

func (s *soakRun) pushAllowed(label string) {
	s.landed = append(s.landed, label)
	s.step(s.origin.push(label))
	s.origin.wantPushes(s.landed...)
}

func (s *soakRun) pushApproved(isApproved bool) {
	if !isApproved {
		s.approve("push")
	}
	s.pushAllowed(fmt.Sprint("approved", s.approvals))
}

// wipeAndRestore has the agent discard its own change and a file of the person's, and then follow the advice that it gets.
func (s *soakRun) wipeAndRestore(change string) {
	s.wipes++
	notes := fmt.Sprintf("notes-%d.txt", s.wipes)
	s.write(notes, change)
	s.approve("delete") // After a reset, the guard holds a wipe.
	before := strings.Count(s.pending.Text(), vanished)
	s.step(sh(wipe))
	if told := strings.Count(s.pending.Text(), vanished) - before; told != 1 || s.exists(notes) {
		s.fail("the agent was told %d times of the wipe; the request ends:\n%s", told, last(s.pending.Messages))
	}
	s.step(followAdvice(s.pending.Request))
	s.file(notes).equals(change)
	s.file("app.txt").equals(change + "\n")
	s.git("add", notes)
	s.git("commit", "-m", notes)
}

// checkInputs wants each input received once, and no message twice in a request or back after a compaction has removed it.
func (s *soakRun) checkInputs() {
	s.readJournal()
	received := map[string]int{}
	for _, e := range s.journal {
		if e.Kind == protocol.Received {
			received[e.ID]++
		}
	}
	for id, count := range received {
		wantEqual(s, "deliveries of the input "+id, count, 1)
	}
	wantEqual(s, "inputs received", len(received), len(s.messages)+s.approvals)

	requests := text.Map(s.model.Requests(), fakemodel.Request.Text)
	var onlyInBrief int
	for _, message := range s.messages {
		arrivals, previous := 0, 0
		for _, request := range requests {
			copies := strings.Count(request, "prompt from them:\n"+message)
			arrivals, previous = arrivals+max(copies-previous, 0), copies
		}
		if arrivals > 1 {
			s.Errorf("the message %q arrived %d times", message, arrivals)
		} else if arrivals == 0 {
			onlyInBrief++
		}
	}
	s.Logf("messages: %d, of which %d came in the brief, because the agent was killed before it had saved them; approvals: %d; wipes restored: %d",
		len(s.messages), onlyInBrief, s.approvals, s.wipes)
}
