package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/host/notify"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// defaultStall is how long an unattended agent may show no progress.
const defaultStall = 30 * time.Minute

// Policy is what the person asked for, and what kind of run it is.
type Policy struct {
	config.Config
	// HasAdapter is set for an agent that has an adapter, and Hooked when its hooks are expected to run.
	HasAdapter, Hooked bool
	Headless           bool
	// Resumable is set for any other command whose profile says how it is resumed.
	Resumable bool
	// Irreplaceable is set when no second process could take the first one's place.
	Irreplaceable bool
}

func (p Policy) restarts() bool {
	return p.startsAgain() && (p.Restart == config.RestartOnFailure || p.Restart == config.RestartAuto && (p.HasAdapter || p.Resumable))
}

// startsAgain says whether another process could go on with the work. Without hooks, an agent's
// session is not known.
func (p Policy) startsAgain() bool { return !p.Irreplaceable && p.HasAdapter == p.Hooked }

// hasScreen says whether the agent stays when its turn ends.
func (p Policy) hasScreen() bool { return p.HasAdapter && !p.Headless }

// The statuses of a run that reanchor ended.
const (
	ExitUnmet   = 123
	exitTimeout = 124
)

// Op is what the host is to do with the agent.
type Op int

// The deeds.
const (
	Nothing Op = iota
	// Wake gives an idle agent the Prompt: by a hook if one waits, or else as Restart does.
	Wake
	// Escape presses the key that declines a dialog and interrupts a turn. It is the only one that
	// reanchor ever presses.
	Escape
	// Restart ends the agent if it still runs, and starts it again once At has come.
	Restart
	// Check runs --until, and reports to Checked.
	Check
	// EndServers ends the servers that the agent is waiting for.
	EndServers
	// Dismiss ends an agent that has done its work, and reports to Exited as if it had left by itself.
	Dismiss
	// End ends the agent if it still runs, and the launch with Status.
	End
)

// Decision is one decision.
type Decision struct {
	Op Op
	// Record goes into the journal, and Notices to the person's notifiers, before the deed is done.
	Record  []protocol.Event
	Notices []notify.Event

	// Prompt is empty for a screen that is to wait for the person.
	Prompt string
	Fresh  bool
	// Handoff is set when the fresh session is to get one beside its brief.
	Handoff bool
	At      time.Time
	// Failures counts those in a row, this one included. Round is set when a round begins.
	Failures int
	Round    bool
	// Phase is set when a task or the review begins.
	Phase bool

	Status int
	// Reason is why reanchor ends the launch. Cause words that, or why the agent is started again.
	Reason protocol.Reason
	Cause  string
}

func (o Decision) withEvents(events ...protocol.Event) Decision {
	o.Record = append(events, o.Record...)
	return o
}

func (o Decision) withNotice(kind notify.Kind, text string) Decision {
	o.Notices = append(o.Notices, notify.Event{Kind: kind, Text: text, Until: o.At})
	return o
}

func end(status int, reason protocol.Reason, cause string) Decision {
	return Decision{Op: End, Status: status, Reason: reason, Cause: cause}
}

func intervened(against protocol.Reason, step, what string) protocol.Event {
	return protocol.Event{Kind: protocol.Intervened, Reason: against, Name: step, Text: what}
}

func letter(text string) protocol.Event { return protocol.Event{Kind: protocol.Posted, Text: text} }

// Clock is the time, read three ways because a machine sleeps and its clock is set.
type Clock struct {
	// Wall is what a stated reset is compared with.
	Wall time.Time
	// Elapsed counts the machine's sleep and Awake does not. Both start at the launch.
	Elapsed, Awake time.Duration
}

// Observation is what the host sees at one moment. The probes cost, so they are called only when needed.
type Observation struct {
	Clock
	// Active is set when a hook ran or the transcript grew since the last look, or the person has
	// the agent suspended.
	Active bool
	// Tree gives the worktree's digest, or nothing if it has none.
	Tree func() string
	Work func() Work
	// Moved says how the place differs from the recorded one, if it does.
	Moved func() string
}

// Work is what the agent's commands are doing.
type Work struct {
	CPU time.Duration
	// Servers counts the processes that listen on a port and are not detached from the agent.
	Servers int
	// Newest is when the latest process began.
	Newest time.Time
	// Verifying is set while a hook of ours runs --verify.
	Verifying bool
}

// Moved says how the place differs from the recorded one, or nothing if it does not. here has no
// Dir when the directory is gone.
func Moved(s *state.State, here state.Location) string {
	recorded := s.Supervision.Place
	// A command that was cut off could not report the branch that it switched to.
	switchedTo := func(c state.Command) bool {
		return c.Branch != nil && !c.Returned && *c.Branch == recorded.Branch && switches(c.Text, here.Branch)
	}
	switch {
	case recorded.Dir == "":
		return ""
	case here.Dir == "":
		return fmt.Sprintf("the directory %s is gone", recorded.Dir)
	case here.Dir != recorded.Dir:
		return fmt.Sprintf("the directory %s now leads to %s", recorded.Dir, here.Dir)
	case here.Root != recorded.Root:
		return fmt.Sprintf("the worktree was %s and is now %s", cmp.Or(recorded.Root, "none"), cmp.Or(here.Root, "none"))
	case here.Branch != recorded.Branch && !slices.ContainsFunc(slices.Concat(s.Pending, s.CutOff), switchedTo):
		const detached = "a detached HEAD"
		return fmt.Sprintf("the branch was %s and is now %s", cmp.Or(recorded.Branch, detached), cmp.Or(here.Branch, detached))
	}
	return ""
}

// switches says whether a command switches to a branch. To name one, as `git diff main` does, is not enough.
func switches(command, branch string) bool {
	pattern := `\b(switch|checkout)( +-[-\w]+)* +["']?` + regexp.QuoteMeta(branch) + `["']?( +[^- ]\S*| +-\w+)* *($|[;&|)\n])`
	found, _ := regexp.MatchString(pattern, command) // A name that is no UTF-8 matches nothing.
	return found && branch != ""
}
