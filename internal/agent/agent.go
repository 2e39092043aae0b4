package agent

import (
	"context"
	"time"

	"reanchor/internal/agent/argv"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// OwnPrefix begins every prompt that reanchor submits, so that none is taken for a person's.
const OwnPrefix = "[reanchor]"

// StopTimeout is how long the hook at Stop may take. It runs the user's verification, which has a
// limit of its own.
const StopTimeout = 24 * time.Hour

// Adapter holds all that is particular to one agent with hooks.
type Adapter interface {
	Launcher
	Dialect
	// Unrecognized returns the arguments that may start no conversation in a later release of the agent.
	Unrecognized(args []string) argv.Unrecognized
	// ProcessSignature returns what distinguishes the agent's own processes from those of its commands.
	ProcessSignature() procs.ProcessSignature
	// OfflineSetup returns settings with which the agent talks to the scripted model at modelURL,
	// trusts project, and runs commands without asking.
	OfflineSetup(modelURL, project string) OfflineSetup
}

// Launcher is what the supervisor and the host need to start an agent. A command without an adapter
// gets its Launcher from package profile.
type Launcher interface {
	// Name is the agent's subcommand, and the program that is looked up on PATH.
	Name() string
	Inspect(args []string) Invocation
	// AddHooks adds our hooks for one launch, without changing a file of the user's.
	AddHooks(ctx context.Context, setup Setup) (HookedCommand, error)
	// Continue returns the arguments that continue the work which args began: the same flags, without
	// the prompt and without those that chose the conversation.
	Continue(args []string, next Continuation) []string
}

// Dialect is what the hook needs. An agent that only sends hooks, and has no subcommand, has just this.
type Dialect interface {
	Name() string
	Inspect(args []string) Invocation
	// Decode parses a hook's payload. An unknown event or field is not an error.
	Decode(payload []byte) (Hook, error)
	// Encode returns what the hook prints, or nil if there is nothing to say.
	Encode(hook Hook, answer Answer) []byte
	TranscriptReader
}

// TranscriptReader reads the file in which an agent stores a conversation.
type TranscriptReader interface {
	// ParseTranscriptLine returns the events in one line. It is called for every line, so it skips
	// most without parsing them.
	ParseTranscriptLine(line []byte) []protocol.Event
	// ContextUsage reads how full the context is from the end of the transcript.
	ContextUsage(transcript string) Usage
}

// OfflineSetup is the content of a temporary home directory, and the environment that goes with it.
type OfflineSetup struct {
	Files map[string]string // by path in that home
	Env   []string
}

// Continuation says how an agent's next process goes on with the work.
type Continuation struct {
	// Session is the conversation to resume. Without one, a new conversation starts.
	Session string
	// OrLatest asks a command with a profile to resume its latest conversation if Session is empty.
	OrLatest bool
	// Prompt is submitted at once. It is empty only for an interactive agent that is to wait for the person.
	Prompt string
	// Goal is the /goal of the conversation that a new one replaces. An agent that can be started
	// on a goal gets that in place of the prompt.
	Goal string
	// Headless asks for no screen, even if the arguments do not.
	Headless bool
	// OmitOutputFlags leaves out the flags that format or store the run's result, for a session that
	// does not produce that result.
	OmitOutputFlags bool
	// WasPrompt, if set, reports whether the agent has taken a text for a prompt. That tells the
	// prompt among the arguments from the value of a flag that we do not know.
	WasPrompt func(text string) bool
}

// Invocation is what an agent's arguments ask for.
type Invocation struct {
	// Passthrough is set when no conversation starts, as with `--version` or `login`. Together with
	// HooksOff, it means that conversations run where our hooks cannot be added.
	Passthrough bool
	Headless    bool
	Prompt      string
	// Session is the conversation to resume or fork, when the arguments give its id.
	Session string
	// LateHooks is set when no hook runs before the first prompt.
	LateHooks bool
	// HooksOff names the argument that keeps hooks from running, if there is one.
	HooksOff string
	// UsesOtherSessions is set with Passthrough when it opens or serves sessions that may have hooks from elsewhere.
	UsesOtherSessions bool
	// Detaches is set when the process hands its conversation to another, which outlives it.
	Detaches bool
	// ChoosesDir is set when the arguments name the working directory, and still do in a continuation.
	ChoosesDir bool
	// MakesWorktree is set when the first start moves to a worktree of its own.
	MakesWorktree bool
	// OneResult is set when standard output is to hold a single JSON document.
	OneResult bool
	// NoRestart names the argument under which a second process could not take the first one's
	// place, such as a protocol on standard input.
	NoRestart string
	// NoSessions is set when no hook is sure to report the command's sessions. The host then records
	// its resets and keeps its brief in a file, and cannot run tasks or a review.
	NoSessions bool
	// Standalone is set when the program does its work itself. An agent with an adapter works through
	// child processes, and its program may be a shim or a wrapper around the real one.
	Standalone bool
}

// Setup is the input of Launcher.AddHooks.
type Setup struct {
	Program string   // the agent's absolute path
	Args    []string // the user's arguments
	Env     []string
	Dir     string // where the agent will run
	// Hook is our hook's command line. It is the same from launch to launch.
	Hook []string
	// Command is the program with which the agent is told to run `note` and `recall`.
	Command string
	// HookIsRestored is set when the host restores the hook's program if it is deleted.
	HookIsRestored bool
	// Wake is the command line of a hook that waits until the host has a prompt for an idle agent,
	// prints it on standard error and exits 2. It is empty when the agent is never idle.
	Wake []string
	// Scratch is an owner-only directory that lasts as long as the launch; Cache outlasts it.
	Scratch, Cache string
	// BriefFile is where the host keeps the brief of a command with NoSessions.
	BriefFile string
	// HookErr says why no hook can be added. It is set only for a command with NoSessions, which
	// starts anyway and still needs BriefFile.
	HookErr error
}

// HookedCommand is how to start the agent with our hooks.
type HookedCommand struct {
	Args []string // all of them, the user's included
	Env  []string // to add
	// HooksOff says why a command with a profile cannot have the hooks that the profile names.
	HooksOff string
}

// Closer is an Adapter that has work left when a process of its agent has ended.
type Closer interface {
	// Close cleans up, and returns what neither a hook nor the transcript reports about the end.
	Close(exit Exit) ([]protocol.Event, error)
}

// Exit is how an agent's process ended.
type Exit struct {
	Status int
	Env    []string // the environment that it was started with
}

// InteractiveChecker is an Adapter whose agent may run Setup.Wake when it has no screen, and would
// then wait for that hook for ever.
type InteractiveChecker interface {
	// IsInteractive reports whether the agent that started this hook shows its screen.
	IsInteractive() bool
}

// HookRestorer is an Adapter whose agent stops running our hooks once Setup.Scratch is deleted.
type HookRestorer interface {
	// RestoreHooks recreates the files in scratch that the running agent needs, if they are gone.
	RestoreHooks(scratch string)
}

// PlanFinder is an Adapter whose agent can clear the context to carry out a plan, and reports that in no hook.
type PlanFinder interface {
	// CarriedPlan returns the plan for which the conversation in the transcript previous has just been cleared, or "".
	CarriedPlan(previous string) string
}

// CompactionDetector is an Adapter whose transcript shows a finished compaction, so that one is
// noticed even if its hooks were killed.
type CompactionDetector interface {
	// Compacted reports whether a line of the transcript marks a finished compaction.
	Compacted(line []byte) bool
}
