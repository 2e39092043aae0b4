package agent

import (
	"context"
	"time"

	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// OwnPrefix begins every prompt that reanchor submits, so that none passes for a person's.
const OwnPrefix = "[reanchor]"

// StopTimeout is how long the hook at Stop may take. It runs the user's verification, which has a
// limit of its own.
const StopTimeout = 24 * time.Hour

// Adapter holds all that is particular to one agent.
type Adapter interface {
	// Name is the agent's subcommand, and the program that is looked up on PATH.
	Name() string
	// Inspect reads the agent's arguments.
	Inspect(args []string) Invocation
	// Attach adds our hooks for one launch, without touching a file of the user's.
	Attach(ctx context.Context, setup Setup) (Attachment, error)
	// Continue gives the arguments that take up the work which args began: the same flags, without
	// the prompt and without what chose the conversation.
	Continue(args []string, next Continuation) []string
	// Decode reads a hook's payload. An event or field that it does not know is no error.
	Decode(payload []byte) (Hook, error)
	// Encode words the answer to a hook. It returns nothing when there is nothing to say.
	Encode(hook Hook, answer Answer) []byte
	// ParseTranscriptLine gives the events that one line of the transcript tells of. It is called for
	// every line, so it passes over most without parsing them.
	ParseTranscriptLine(line []byte) []protocol.Event
	// ContextUsage reads the context's current use from the end of its transcript.
	ContextUsage(transcript string) Usage
	// ProcessSignature tells the agent's own processes from those of its commands.
	ProcessSignature() procs.ProcessSignature
	// OfflineSetup sets the agent up to run offline against the scripted model at modelURL, trusting
	// project and running commands unasked.
	OfflineSetup(modelURL, project string) OfflineSetup
}

// OfflineSetup furnishes an empty home directory.
type OfflineSetup struct {
	// Files has each one's content by its path in that home.
	Files map[string]string
	Env   []string
}

// Continuation is how an agent's work goes on.
type Continuation struct {
	// Session is the conversation to resume. Without one, a new conversation starts.
	Session string
	// Prompt is submitted at once. It is empty only for a screen that is to wait for the person.
	Prompt string
	// Goal is the /goal of the conversation that a new one replaces. An agent that can be started
	// on a goal gets that in place of the prompt.
	Goal string
	// Headless asks for no screen, even if the arguments do not.
	Headless bool
	// OmitOutputFlags leaves out the flags that shape or store the run's result, which this session does not give.
	OmitOutputFlags bool
}

// Usage is how full a context is. What is not known is zero.
type Usage struct {
	Tokens, Window int64
	Model          string
}

// Invocation is what an agent's arguments ask for.
type Invocation struct {
	// Passthrough is set when no conversation starts, as with `--version` or `login`.
	Passthrough bool
	Headless    bool
	// Prompt is the prompt among the arguments, if there is one.
	Prompt string
	// Session is the conversation to resume or fork, when the arguments give its id.
	Session string
	// LateHooks is set when no hook runs before the first prompt.
	LateHooks bool
	// HooksOff names the argument that keeps hooks from running, if there is one.
	HooksOff string
	// ChoosesDir is set when the arguments name the working directory, and go on doing so in a continuation.
	ChoosesDir bool
	// MakesWorktree is set when the first start moves to a worktree of its own.
	MakesWorktree bool
	// OneResult is set when standard output is to hold a single JSON document.
	OneResult bool
	// NoRestart names the argument under which a second process could not take the first one's
	// place, such as a protocol on standard input.
	NoRestart string
}

// Setup is what an adapter has to attach with.
type Setup struct {
	Program string   // the agent's absolute path
	Args    []string // the user's arguments
	Env     []string
	Dir     string // where the agent will run
	// Hook is our hook's command line. It is the same from launch to launch.
	Hook []string
	// Lasting is set when the hook's program is put back if it is deleted, so that no failure to start it lasts.
	Lasting bool
	// Wake is the command line of a hook that waits for the host's word to an idle agent, prints it
	// on standard error and exits 2. It is empty when the agent is never idle.
	Wake []string
	// Scratch is an owner-only directory that lasts as long as the launch; Cache outlasts it.
	Scratch, Cache string
}

// Attachment is how to start the agent with our hooks.
type Attachment struct {
	Args []string // all of them, the user's included
	Env  []string // to add
}
