package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// The exit statuses of a run that reanchor ended.
const (
	ExitUnmet   = 123
	exitTimeout = 124
	exitFault   = 125
)

// Policy is the run's settings, and what kind of agent it has.
type Policy struct {
	config.Config
	HookedAgent   HookedAgent
	HasAdapter    bool
	Hooked        bool // the agent's hooks are expected to run
	Headless      bool
	Resumable     bool // it has no adapter, but its profile says how to resume it
	Detaches      bool // the process hands its conversation to another, which outlives it
	Irreplaceable bool // no second process could take the first one's place
	// StartsWithoutHook is set if no hook runs before the first prompt. ChoosesSession is set if the arguments may
	// name a conversation, which a restart before that hook would leave.
	StartsWithoutHook, ChoosesSession bool
	// HowToGiveUp is the sentence that tells the agent of `note blocked`. It is empty without hooks.
	HowToGiveUp string
}

// restartsOnFailure reports whether a restart is both possible and wanted.
func (p Policy) restartsOnFailure() bool {
	byDefault := p.Restart == config.RestartAuto && (p.HasAdapter || p.Resumable)
	return p.canRestart() && (byDefault || p.Restart == config.RestartOnFailure)
}

// canRestart reports whether another process could continue the work. An agent with an adapter needs
// its hooks for that, because they report the session to resume.
func (p Policy) canRestart() bool { return !p.Irreplaceable && p.HasAdapter == p.Hooked }

// interactive reports whether the agent keeps running when its turn ends.
func (p Policy) interactive() bool { return p.HasAdapter && !p.Headless }

// Clock is the time, read in three ways because a machine can sleep and its clock can be set.
type Clock struct {
	Wall    time.Time     // for comparing with events, and with the stated end of a limit
	Elapsed time.Duration // since the launch, including the machine's sleep
	Awake   time.Duration // since the launch, without it
}

// Observation is what the host sees at one moment. Its functions are costly, so they are called only when needed.
type Observation struct {
	Clock
	// Active is set if a hook ran or the transcript grew since the last observation, or the agent is suspended.
	Active bool
	// HooksOff says why our hooks do not run in the agent. It is set once for each time that they stop.
	HooksOff     string
	JournalFails bool          // so a hook may have run unseen
	Tree         func() string // the worktree's digest, or "" if it has none
	Work         func() Work
	Moved        func() string // see the function Moved
	Unread       func() []state.Input
}

// Work is what the agent's commands are doing.
type Work struct {
	CPU       time.Duration
	Servers   int       // processes that listen on a port and are not detached from the agent
	Newest    time.Time // when the latest process began
	Jobs      []Job
	Verifying bool // a hook is running --verify
}

// Op is what the host must do with the agent.
type Op int

const (
	Nothing Op = iota
	// Wake gives the Prompt to an idle agent: through a hook if one is waiting, and otherwise by a Restart.
	Wake
	// Escape presses the key that declines a dialog and interrupts a turn. The policy asks for no other key.
	Escape
	// Restart stops the agent if it is still running, and starts it again at the time At.
	Restart
	// Check runs --until, and passes the result to State.Checked.
	Check
	// EndServers stops the servers that the agent is waiting for.
	EndServers
	// Dismiss stops an agent that has done its work, and calls State.Exited as if it had exited by itself.
	Dismiss
	// End stops the agent if it is still running, and ends the launch with Status.
	End
)

// Decision is the policy's answer. The zero value asks for nothing.
type Decision struct {
	Op Op
	// Before it carries out Op, the host appends Record to the journal and sends Notices to the person.
	Record  []protocol.Event
	Notices []notify.Event

	Prompt   string // empty if an interactive agent should wait for the person
	Fresh    bool   // start a new session instead of resuming
	Handoff  bool   // give that session a handoff as well as its brief
	At       time.Time
	Failures int  // in a row, including this one
	Round    bool // a round of --until begins
	Phase    bool // a task or the review begins

	Status int
	Reason protocol.Reason // why reanchor ends the launch
	Cause  string          // the reason for the end or the restart, in words
	// WorkFailed is set if the end is due to the work in hand alone, so that another task could still succeed.
	WorkFailed bool
}

// FullCause is like Cause, but says what it is if it is the agent's own reason or question.
func (d Decision) FullCause() string {
	switch d.Reason {
	case protocol.Blocked:
		return BlockedNotice(d.Cause).Text
	case protocol.Question:
		return QuestionNotice(excerpt(d.Cause)).Text
	}
	return d.Cause
}

// withEvents puts events in front of those that d already records.
func (d Decision) withEvents(events ...protocol.Event) Decision {
	d.Record = append(events, d.Record...)
	return d
}

func (d Decision) withNotice(kind notify.Kind, text string) Decision {
	d.Notices = append(d.Notices, notify.Event{Kind: kind, Text: text, Until: d.At})
	return d
}

func (d Decision) withFreshSession() Decision {
	d.Fresh = true
	return d
}

func record(events ...protocol.Event) Decision      { return Decision{Record: events} }
func notice(kind notify.Kind, text string) Decision { return Decision{}.withNotice(kind, text) }

func end(status int, reason protocol.Reason, cause string) Decision {
	return Decision{Op: End, Status: status, Reason: reason, Cause: cause}
}

func endAsFailed(status int, reason protocol.Reason, cause string) Decision {
	decision := end(status, reason, cause)
	decision.WorkFailed = true
	return decision
}

// Reject ends work that passes its checks, but cannot be accepted.
func Reject(cause string) Decision { return endAsFailed(ExitUnmet, protocol.Rejected, cause) }

// orGiveUp adds to a prompt that the agent may give up.
func (p Policy) orGiveUp(prompt string) string {
	return strings.TrimSpace(prompt + " " + p.HowToGiveUp)
}

// excerpt shortens a message or a command for use in a cause or a notice.
func excerpt(s string) string { return text.Short(s, 200) }

// Prompt marks text as a prompt from reanchor.
func Prompt(text string) string { return agent.OwnPrefix + " " + text }

// Moved describes how here differs from the recorded location, and returns "" if it does not.
// here.Dir is empty if the directory is gone.
func Moved(s *state.State, here state.Location) string {
	recorded := s.Supervision.Place
	// A command that was cut off could not report the branch that it switched to.
	explainsBranch := func(c state.Command) bool {
		return c.Branch != nil && !c.Returned && *c.Branch == recorded.Branch && switchesTo(c.Text, here.Branch)
	}
	switch {
	case recorded.Dir == "":
		return ""
	case here.Dir == "":
		return fmt.Sprintf("the directory %s no longer exists", recorded.Dir)
	case here.Dir != recorded.Dir:
		return fmt.Sprintf("the directory %s now leads to %s", recorded.Dir, here.Dir)
	case here.Root != recorded.Root:
		return fmt.Sprintf("the worktree was %s and is now %s", cmp.Or(recorded.Root, "none"), cmp.Or(here.Root, "none"))
	case here.Branch != recorded.Branch && !slices.ContainsFunc(slices.Concat(s.Pending, s.CutOff), explainsBranch):
		const detached = "a detached HEAD"
		return fmt.Sprintf("the branch was %s and is now %s", cmp.Or(recorded.Branch, detached), cmp.Or(here.Branch, detached))
	}
	return ""
}

// switchesTo reports whether a command checks out branch. Naming it, as `git diff main` does, is not enough.
func switchesTo(command, branch string) bool {
	pattern := `\b(switch|checkout)( +-[-\w]+)* +["']?` + regexp.QuoteMeta(branch) + `["']?( +[^- ]\S*| +-\w+)* *($|[;&|)\n])`
	found, _ := regexp.MatchString(pattern, command) // A name that is not UTF-8 matches nothing.
	return found && branch != ""
}
