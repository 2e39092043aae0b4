package fakeagent

import (
	"encoding/json"
	"time"
)

// dialect is all that differs between the agents.
type dialect interface {
	// findHooks returns the hooks of this launch and of the agent's settings, by event.
	findHooks(args []string) hookTable
	// handle runs the hooks for an event and writes its rows to the transcript.
	handle(c *conversation, e event) answer
}

func dialects() map[string]dialect {
	return map[string]dialect{"claude": claude{}, "codex": codex{}, "gemini": gemini{}, "opencode": opencode{}}
}

type eventKind int

const (
	sessionStarted eventKind = iota // text is startup, resume, fork or clear
	prompted                        // text is the prompt
	goalSet                         // text is the goal
	goalMet
	requesting
	replied // text is the model's reply, and tokens the context's size
	toolStarting
	toolEnded
	backgroundEnded
	compacting // text is auto or manual
	compacted
	subagentStarted // text is its task
	subagentEnded
	stopping // text is the last message
	interrupted
	failed
	sessionEnded // text is prompt_input_exit if the person left
)

type event struct {
	kind    eventKind
	text    string
	tokens  int
	call    *call
	failure *failure
	// sentBack is set at a stop if a hook has refused an earlier one.
	sentBack bool
}

// call is a call of a tool, with its result once it has one.
type call struct {
	ID    string
	Name  string
	Input json.RawMessage

	// These are read from the Input of a shell call, or of one that starts a subagent.
	command, task string
	background    bool

	output string
	exit   int
	// subagent is the id of the subagent that the call started.
	subagent string
}

// failure is an API error.
type failure struct {
	status  int
	message string
	// resetsAt is when a usage limit ends.
	resetsAt time.Time
}

func (f *failure) Error() string { return f.message }

// answer combines the answers of one event's hooks.
type answer struct {
	// block is why a call must not run, or why a turn must go on.
	context, block, notice string
	// guidance is added to the request for a summary.
	guidance string
	// request replaces the messages of the next request.
	request []message
	// blockIsPrompt is set if a turn goes on with block as a new prompt.
	blockIsPrompt bool
	// exit is the status with which a failure ends a headless agent, if that is not 1.
	exit int
}

func (a answer) merge(b answer) answer {
	a.context, a.block, a.notice, a.guidance = a.context+b.context, a.block+b.block, a.notice+b.notice, a.guidance+b.guidance
	if b.request != nil {
		a.request = b.request
	}
	return a
}
