package recovery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Hook handles one hook of the named agent. It reads the payload from in, and writes the answer, if
// there is one, to out. An error means a fault in reanchor or bad input, and must not stop the agent.
func Hook(agentName string, in io.Reader, out io.Writer) error {
	if agentName != generic.Name {
		return serve(agentName, false, in, out)
	}
	// The sender of a generic event parses the answer, so there must always be one.
	answer := trackingWriter{Writer: out}
	fault := serve(agentName, false, in, &answer)
	if answer.written {
		return fault
	}
	_, err := out.Write(generic.EmptyAnswer(fault))
	return errors.Join(fault, err)
}

// InstalledHook is like Hook, for a hook that is installed in the agent's own settings. It needs no
// host, and does nothing in a wrapped launch, which has hooks of its own.
func InstalledHook(agentName string, in io.Reader, out io.Writer) error {
	return serve(agentName, true, in, out)
}

// serve decodes the payload, locates its launch and handles it.
func serve(agentName string, installed bool, in io.Reader, out io.Writer) (err error) {
	trace := startTrace(agentName, installed)
	defer func() {
		// A panic would exit with status 2, which the agents read as "block".
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		trace.write(err)
	}()
	growStack()
	adapter, err := registry.Dialect(agentName)
	if err != nil {
		return err
	}
	hook, err := decode(adapter, in)
	trace.describe(hook)
	if err != nil {
		return err
	}
	if hook.Session == "" {
		trace.add("ignored, because it names no session")
		return nil
	}
	ctx, cancel := context.WithTimeout(git.WithCache(context.Background()), probe.Timeout)
	defer cancel()
	c, err := locate(call{Hook: hook, ctx: ctx, adapter: adapter, trace: trace}, installed)
	trace.located(c)
	if c.log == nil || isLeftBehind(c) {
		return err
	}
	handle(c, out)
	return c.log.fault
}

// growStack makes the runtime enlarge the stack once, while it is shallow. Otherwise it is copied
// several times deep inside the JSON decoder, which costs a tool call's hook about 3% more instructions.
//
//go:noinline
func growStack() {
	var frame [32 << 10]byte
	runtime.KeepAlive(&frame)
}

// handle takes a hook through its stages: repair, save, decide, record, respond.
func handle(c call, out io.Writer) {
	if c.Point != agent.BeforeTool && c.Point != agent.AfterTool {
		defer debug.SetGCPercent(debug.SetGCPercent(400)) // Collecting the first few megabytes would take a core from git.
	}
	c = repair(c)
	enterRepositories(c)
	var scanned scannedCall
	if c.Point == agent.BeforeTool {
		protectAsPrompted(c)
		scanned = saveBeforeCall(c, withProtectedWrites(c, classifyInRepositories(c)))
	}
	if scanned.checkpoint != 0 {
		var cancel context.CancelFunc
		c.ctx, cancel = c.newDeadline()
		defer cancel()
	}
	if len(scanned.steps) > 0 {
		defer denyOnPanic(c, out)
		c.log.repairJournal() // Only a tool call that the guard must judge pays for this last repair.
	}

	result := dispatch(c, scanned)
	answer := commit(c, result)

	// These stages depend on the state after the handler's events.
	if result.atBoundary != nil {
		answer = checkContextUse(c, answer, result.atBoundary)
	}
	responder{c, out, result.delivery}.respond(answer)
	if result.endsLaunch {
		endUnsupervised(c)
	}
}

// dispatch calls the handler of the hook point. A handler returns its events for commit to record.
// It records an event itself if its decision reads that event, or if the event must come before the
// transcript's. syncTranscript also records at once.
func dispatch(c call, scanned scannedCall) outcome {
	switch c.Point {
	case agent.SessionStart:
		return onSessionStart(c)
	case agent.Prompt:
		return onPrompt(c)
	case agent.BeforeTool:
		return onBeforeTool(c, scanned)
	case agent.AfterTool:
		return onAfterTool(c)
	case agent.Stop:
		return onStop(c)
	case agent.BeforeCompaction:
		return onBeforeCompaction(c)
	case agent.SubagentStart:
		return onSubagentStart(c)
	case agent.SessionEnd:
		return onSessionEnd(c)
	case agent.Failure:
		return onFailure(c)
	default: // AfterCompaction, SubagentStop and Other.
		return onOther(c)
	}
}

// outcome is what a handler has decided.
type outcome struct {
	answer   agent.Answer
	events   []protocol.Event
	delivery delivery
	// ifUnrecorded replaces an answer that is safe only once its events are in the journal.
	ifUnrecorded *outcome
	// atBoundary is set if the context's size is to be checked. It reports whether the hook ends a
	// piece of work, so that the agent can be moved to a fresh session.
	atBoundary func(call) bool
	endsLaunch bool
}

// commit records the outcome's events, and returns the answer to send.
func commit(c call, result outcome) agent.Answer {
	c.record(result.events...)
	if c.log.degraded && result.ifUnrecorded != nil {
		return commit(c, *result.ifUnrecorded)
	}
	return result.answer
}

type trackingWriter struct {
	io.Writer
	written bool
}

func (w *trackingWriter) Write(data []byte) (int, error) {
	w.written = true
	return w.Writer.Write(data)
}
