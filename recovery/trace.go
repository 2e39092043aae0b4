package recovery

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/store/debuglog"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// maxQuoted is how many bytes of a command or an answer the debug log shows.
const maxQuoted = 300

// trace collects what a hook decides, for its line in the debug log. It is nil if that log is off, and its methods
// then do nothing.
type trace struct {
	began     time.Time
	installed bool
	subject   string

	mutex     sync.Mutex // A brief takes its checkpoint in a goroutine.
	decisions []string
	kinds     []string
}

func startTrace(agentName string, installed bool) *trace {
	if !debuglog.Enabled() {
		return nil
	}
	return &trace{began: time.Now(), installed: installed, subject: agentName}
}

func (t *trace) add(format string, args ...any) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.decisions = append(t.decisions, fmt.Sprintf(format, args...))
}

func (t *trace) describe(hook agent.Hook) {
	if t == nil {
		return
	}
	t.subject += " " + cmp.Or(hook.EventName, "hook")
	if hook.Subagent != "" {
		t.subject += " of subagent " + hook.Subagent
	}
	if hook.Tool.Name != "" {
		t.subject += " " + hook.Tool.Name
	}
	if target := cmp.Or(hook.Tool.Command, strings.Join(hook.Tool.Writes, " ")); target != "" {
		t.subject += " " + quoteMasked(target)
	}
}

// located names the hook's run, or says why the hook does nothing.
func (t *trace) located(c call) {
	if t == nil {
		return
	}
	_, inLaunch := store.CurrentLaunch()
	switch {
	case c.log != nil && c.log.hasRun():
		t.subject = "run " + c.log.run.ID() + " " + t.subject
		if isLeftBehind(c) {
			t.add("ignored, because the conversation has moved to a background process")
		}
	case c.log != nil:
	case t.installed && inLaunch:
		t.add("ignored, because this installed hook runs inside a launch, which has hooks of its own")
	case t.installed, c.Worker != nil:
		t.add("ignored, because the session has no run")
	case inLaunch:
		t.add("ignored, because it comes from another agent than the one that reanchor started")
	default:
		t.add("ignored, because %s is not set: reanchor did not start this agent, or a wrapper cleared its environment", store.LaunchVariable)
	}
}

func (t *trace) recorded(events []protocol.Event) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, e := range events {
		kind := string(e.Kind)
		if e.Reason != "" {
			kind += " (" + string(e.Reason) + ")"
		}
		t.kinds = append(t.kinds, kind)
	}
}

func (t *trace) answered(answer agent.Answer) {
	if t == nil {
		return
	}
	for _, part := range []struct{ what, text string }{
		{"denied the call", answer.Deny},
		{"asked the user", answer.Ask},
		{"sent the agent back", answer.SendBack},
		{fmt.Sprintf("gave the model %d bytes", len(answer.Context)), answer.Context},
		{"added to the summary's instructions", answer.SummaryGuidance},
		{"showed the user", answer.Notice},
	} {
		if part.text != "" {
			t.add("%s: %s", part.what, quoteMasked(part.text))
		}
	}
}

func (t *trace) write(fault error) {
	if t == nil {
		return
	}
	if len(t.kinds) > 0 {
		t.add("recorded %s", strings.Join(t.kinds, ", "))
	}
	if fault != nil {
		t.add("error: %v", fault)
	}
	if len(t.decisions) == 0 {
		t.add("nothing to do")
	}
	t.add("took %.1f ms", time.Since(t.began).Seconds()*1000)
	debuglog.Write(t.subject, t.decisions...)
}

// quoteMasked masks before it shortens and escapes, since half a secret or an escaped one would not be recognized.
func quoteMasked(s string) string { return fmt.Sprintf("%q", redact.Masked(s, maxQuoted)) }
