package recovery

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// delivery says what may be sent along with a handler's answer.
type delivery int

const (
	withPending delivery = iota // a pending brief, or else pending messages
	withBrief                   // a brief, even if none is pending
	asGreeting                  // like withPending, and any fault is shown to the person
	asSendBack                  // the person's inputs, as the reason why the turn goes on
	answerOnly
)

// responder sends the answer. It records a delivery only after sending it, so that a hook that dies
// leaves the text pending, and holds a lock across both, so that parallel hooks send it only once.
type responder struct {
	call
	out      io.Writer
	delivery delivery
}

func (r responder) respond(answer agent.Answer) {
	briefPending := r.own().PendingBrief != ""
	switch {
	case r.delivery == answerOnly:
		r.send(answer)
	case r.delivery == asSendBack:
		r.deliverMessages(answer)
	case r.DeferBrief && (r.delivery == asGreeting || briefPending):
		// The next request to the model takes the brief, or else the greeting.
		if !briefPending && answer.Context != "" {
			r.saveRepeatedText(answer)
		}
		answer.Context = ""
		r.sendWithMessages(answer)
	case r.CanInjectContext && briefPending:
		r.deliverBrief(answer)
	case r.Request != nil:
		r.send(r.withRepeatedText(answer))
	case r.CanInjectContext && (r.delivery == withBrief || r.WantsBrief):
		r.send(agent.Answer{Context: r.briefFacts().Text()})
	default:
		r.sendWithMessages(answer)
	}
	if briefPending && r.own().PendingBrief != "" {
		r.trace.add("brief: still pending, because %s", r.whyNoBrief())
	}
}

func (r responder) whyNoBrief() string {
	switch {
	case r.delivery == answerOnly:
		return "it is not sent along with a denial"
	case r.DeferBrief, !r.CanInjectContext:
		return "this hook's answer does not reach the model; the next one that does will carry it"
	}
	return "it could not be sent, or a parallel hook has sent it"
}

// send encodes the answer, and reports whether the agent was given anything. To avoid nagging, a
// fault is shown only at the start of a session, and with text that may be incomplete because of it.
func (r responder) send(answer agent.Answer) bool {
	if r.log.fault != nil && (r.delivery == asGreeting || answer.Context != "") {
		answer.Notice = "reanchor: " + r.log.fault.Error()
	}
	answer.Notice = strings.TrimSpace(strings.Join(append([]string{answer.Notice}, r.log.notices...), "\n"))
	if r.log.forSubagent != "" && answer.Context == "" {
		answer.Context = agent.OwnPrefix + " " + r.log.forSubagent
	}
	var reply agent.Reply
	runner, usesShell := r.adapter.(agent.ShellHookRunner)
	if blocker, canBlock := r.out.(agent.Blocker); usesShell && canBlock {
		reply = runner.Reply(context.WithoutCancel(r.ctx), r.Hook, answer)
		if reply.Block != "" {
			blocker.Block(reply.Block)
			r.trace.answered(answer)
			return true
		}
	} else {
		reply.Output = r.adapter.Encode(r.Hook, answer)
	}
	if len(reply.Output) == 0 {
		return false
	}
	r.trace.answered(answer)
	_, err := r.out.Write(reply.Output)
	r.log.fault = errors.Join(r.log.fault, err)
	return err == nil
}

// deliverBrief replaces the answer's text with the brief.
func (r responder) deliverBrief(answer agent.Answer) {
	current, unlock := r.log.lockAndReload(r.log.run.BriefLock())
	defer unlock()
	if current.Context(r.Session, r.Subagent).PendingBrief == "" {
		r.send(r.withRepeatedText(answer)) // A parallel hook has delivered it.
		return
	}
	protectAsPrompted(r.call)
	facts := r.briefFacts()
	uncutFile := r.saveUncutBrief(facts)
	facts.WholeAt = cmp.Or(uncutFile, facts.WholeAt)
	answer.Context = facts.Text()
	if r.Subagent == "" {
		answer.Notice = strings.TrimSpace(facts.Notice() + "\n" + answer.Notice)
	}
	saved := true
	if r.Request != nil {
		answer.MessageIndex = r.Request.LastMessageIndex
		saved = r.saveRepeatedText(answer)
	}
	sent := r.send(answer)
	if !sent || !saved {
		return
	}
	r.trace.add("brief: sent, because of a reset (%s)", facts.Reason)
	briefed := event.Briefed(facts.Reason, uncutFile, len(answer.Context), brief.Checksum(answer.Context))
	turnContinues := r.log.current.InTurn && facts.Reason == protocol.Compaction
	if r.Subagent == "" && !turnContinues && len(facts.Repositories) > 0 {
		// The next prompt may be hours away, and is told what has changed since this worktree.
		briefed = probe.WithTree(briefed, probe.Worktree(r.ctx, facts.Repositories[0].Root))
	}
	events := append(probe.ProcessChanges(r.log.current, facts.Processes), briefed)
	events = append(events, facts.OwnFiles...)
	if facts.ShowsWholeDiff(answer.Context) {
		events = append(events, event.Of(protocol.DiffSeen))
	}
	r.record(events...)
}

func (r responder) briefFacts() brief.Facts {
	s := r.log.state()
	reason := r.own().PendingBrief
	facts := brief.GatherFor(r.ctx, r.prober(s), r.Subagent, func(ctx context.Context) {
		if reason != "" {
			r.takeCheckpoint(ctx, occasionOf(reason))
		}
	})
	facts.Reason, facts.RecallCommand, facts.RestoreCommand = reason, recallCommand(r.call), restoreCommand(r.call)
	if r.Subagent == "" {
		// Gemini CLI takes a message with its prompt, and the brief only with the request that follows.
		isJustDelivered := func(m state.Message) bool { return m.IsSent && m.Time.After(s.Objective.ResetAt) && reason != "" }
		facts.Messages = slices.DeleteFunc(slices.Clone(facts.Messages), isJustDelivered)
		facts.Scratch, facts.NoteCommand = scratchDir(r.call), noteCommand(r.call)
		return facts
	}
	isSelf := func(a state.Subagent) bool { return a.ID == r.Subagent }
	facts.Subagent = &state.Subagent{ID: r.Subagent, Started: time.Now()}
	if i := slices.IndexFunc(s.Subagents, isSelf); i >= 0 {
		facts.Subagent = &s.Subagents[i]
	}
	facts.Subagents = slices.DeleteFunc(slices.Clone(facts.Subagents), isSelf)
	if facts.Reason == "" { // A new subagent gets the decisions, but not its parent's history.
		facts.Failures, facts.Documents, facts.Ended, facts.Finished, facts.Running = nil, nil, nil, nil, nil
		facts.Notebook = state.Notebook{Notes: facts.OfType(protocol.NoteDecision, protocol.NoteRejected)}
	} else {
		facts.Expired, facts.Granted = true, nil
	}
	return facts
}

// saveUncutBrief writes the file that a cut brief refers to. It returns "" if that fails.
func (r responder) saveUncutBrief(facts brief.Facts) (path string) {
	if !r.log.hasRun() {
		return ""
	}
	path = r.log.run.BriefFile()
	if r.Subagent != "" {
		path = r.log.launch.SubagentBriefFile(r.Subagent)
	}
	if err := os.WriteFile(path, []byte(facts.Whole()), 0o600); err != nil {
		r.log.degradeOn(err)
		return ""
	}
	return path
}

// repeatedText is the brief or greeting of an agent that does not store it, and so must be given it
// in every request. Its words and position stay the same, to keep the model's prompt cache valid.
type repeatedText struct {
	Text  string
	Place int
}

func (r responder) saveRepeatedText(answer agent.Answer) (saved bool) {
	data, _ := json.Marshal(repeatedText{answer.Context, answer.MessageIndex}) // A string and a number always encode.
	err := renameio.WriteFile(r.log.launch.RepeatedTextFile(r.Session, r.Subagent), data, 0o600)
	r.log.degradeOn(err)
	return err == nil
}

func (r responder) withRepeatedText(answer agent.Answer) agent.Answer {
	if r.Request == nil {
		return answer
	}
	var saved repeatedText
	data, _ := os.ReadFile(r.log.launch.RepeatedTextFile(r.Session, r.Subagent)) // A missing file does not decode.
	if err := json.Unmarshal(data, &saved); err == nil {
		answer.Context, answer.MessageIndex = saved.Text, saved.Place
	}
	answer.Context = withTrimmedText(r.call, answer.Context)
	return answer
}
