package recovery

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// call is one hook being handled.
type call struct {
	agent.Hook
	ctx     context.Context
	adapter agent.Dialect
	launch  store.Launch
	config  func() config.Config
	out     io.Writer

	// plain is set for a session that no host supervises.
	plain bool

	run store.Run
	now *state.Current
	// steps are the actions in the tool call that is about to run.
	steps []protocol.Step
	// unsaved are the events that the journal did not take.
	unsaved []protocol.Event
	faults  error
}

// enter makes launch the call's, and reads where its run stands.
func (c *call) enter(launch store.Launch) (err error) {
	c.launch, c.now = launch, nil
	c.run, err = launch.Run()
	if err == nil {
		c.now, err = c.run.Current()
	}
	return err
}

// open settles on the run. Without one the hook goes on from an empty state, since the repository
// alone still makes a brief.
func (c *call) open() {
	var err error
	if c.now != nil && c.Point == agent.SessionStart && !c.now.HasSession(c.Session) {
		err = c.continueRun()
	}
	c.fault(err)
	if c.now == nil {
		c.now = &state.Current{}
	}
	if c.launch.TakeLostReset() {
		c.record(protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction})
	}
}

func (c *call) perCall() config.PerCall {
	part, err := c.launch.PerCall()
	if err != nil {
		whole := c.config() // It names the fault, and has a stand-in.
		return config.PerCall{Rules: whole.Rules, Context: whole.Context}
	}
	return part
}

// own is the context that the hook comes from.
func (c *call) own() state.Context { return c.now.Context(c.Session, c.Subagent) }

// record journals events as this context's, and folds them into what the call knows.
func (c *call) record(events ...protocol.Event) { c.recordAs(c.Subagent, events...) }

func (c *call) recordAs(subagent string, events ...protocol.Event) {
	for i := range events {
		e := &events[i]
		e.Session, e.Subagent = cmp.Or(e.Session, c.Session), cmp.Or(e.Subagent, subagent)
		e.Time = cmp.Or(e.Time, time.Now())
		c.now.Apply(*e)
	}
	err := c.faults
	if c.run != (store.Run{}) {
		err = c.run.Record(events...)
	}
	c.fault(err)
	if err != nil {
		c.unsaved = append(c.unsaved, events...)
		if slices.ContainsFunc(events, func(e protocol.Event) bool { return e.Kind == protocol.Reset }) {
			c.launch.MarkLostReset()
		}
	}
}

// state is the whole fold, which no hook on an ordinary tool call needs.
func (c *call) state() *state.State {
	s, err := &state.State{}, c.faults
	if c.run != (store.Run{}) {
		s, err = c.run.State()
	}
	c.fault(err)
	if err != nil {
		s = &state.State{}
	}
	for _, e := range c.unsaved {
		s.Apply(e)
	}
	return s
}

// fault keeps the first thing that went wrong; the later ones mostly follow from it.
func (c *call) fault(err error) { c.faults = cmp.Or(c.faults, err) }

// say gives the agent the answer. A fault is shown to the person where that does not nag: at the
// start of a session, and beside a brief that may be the poorer for it.
func (c *call) say(answer agent.Answer) bool {
	if c.faults != nil && (c.Point == agent.SessionStart || answer.Context != "") {
		answer.Notice = "reanchor: " + c.faults.Error()
	}
	encoded := c.adapter.Encode(c.Hook, answer)
	if len(encoded) == 0 {
		return false
	}
	_, err := c.out.Write(encoded)
	c.faults = errors.Join(c.faults, err)
	return err == nil
}
