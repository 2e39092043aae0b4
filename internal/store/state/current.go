package state

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"reanchor/protocol"
)

// Bounds on Now. Past each, the oldest entries go.
const (
	maxContexts        = 64
	maxPendingMessages = 16
	maxOpen            = 32
	maxRoots           = 16
)

// MaxProcesses is how many live processes the journal follows. A probe still finds the rest.
const MaxProcesses = 256

// Current is where a run stands.
type Current struct {
	Name        string      `json:",omitempty"`
	Agent       string      `json:",omitempty"`
	Dir         string      `json:",omitempty"`
	Worktree    string      `json:",omitempty"`
	Launch      string      `json:",omitempty"` // the latest launch's id
	Alias       string      `json:",omitempty"` // the id of the run that the latest launch began in
	Began       time.Time   `json:",omitzero"`
	Updated     time.Time   `json:",omitzero"`
	Exit        *int        `json:",omitempty"`
	Supervision Supervision `json:",omitzero"`

	Starter      protocol.ProcessID `json:",omitzero"`
	Host         protocol.ProcessID `json:",omitzero"`
	AgentProcess protocol.ProcessID `json:",omitzero"`
	// HookProcess is the process that runs the agent's hooks, which is not AgentProcess under a launcher.
	HookProcess protocol.ProcessID `json:",omitzero"`
	// Unsupervised is set when the latest launch is a session with installed hooks and no host.
	Unsupervised bool `json:",omitempty"`
	// HookSeen is set once a hook has run in the latest launch.
	HookSeen bool `json:",omitempty"`

	Session  string    `json:",omitempty"`
	Contexts []Context `json:",omitempty"`
	Resets   int       `json:",omitempty"` // of main conversations
	// Unnamed is the conversation while no hook has named one, and SeenSession its id as a profile read it.
	Unnamed     Context `json:",omitzero"`
	SeenSession string  `json:",omitempty"`

	// Headless and Pursuing, a /goal, each mean that nobody is there to answer.
	Headless     bool `json:",omitempty"`
	PursuingGoal bool `json:",omitempty"`
	// InTurn is set while the main conversation has a turn open, and Working once a tool was used in it.
	InTurn  bool `json:",omitempty"`
	Working bool `json:",omitempty"`
	Ledger  Ledger
	// PendingMessages is what the agent has yet to be told.
	PendingMessages []PendingMessage `json:",omitempty"`
	// Posted counts the run's letters, which gives each its number.
	Posted int `json:",omitempty"`

	Open      []Command            `json:",omitempty"` // commands that have not come back
	Processes []protocol.ProcessID `json:",omitempty"` // seen, and not yet seen to end
	Roots     []string             `json:",omitempty"` // of the repositories found
}

// PendingMessage is a line for the agent.
type PendingMessage struct {
	Number int
	Text   string
	// ExpiresOnReset is set when it tells of an approval, which a reset makes untrue.
	ExpiresOnReset bool `json:",omitempty"`
}

// Context is one conversation: a session, or a subagent in it.
type Context struct {
	Session  string
	Subagent string `json:",omitempty"`
	// PendingBrief is the reset that has had no brief yet.
	PendingBrief protocol.Reason `json:",omitempty"`
	// Expired is set once a reset has ended its approvals, when the ledger's count was ExpiredAt.
	Expired   bool `json:",omitempty"`
	ExpiredAt int  `json:",omitempty"`
	// Checkpointed is set once it has been asked for notes, and Pressed once more was done about its size.
	Checkpointed bool `json:",omitempty"`
	Pressed      bool `json:",omitempty"`
	// Compacting is set from a compaction's start until its reset, or the turn's end if it failed.
	Compacting bool `json:",omitempty"`
	// JustReset is set while nothing has happened since the last reset.
	JustReset  bool   `json:",omitempty"`
	Transcript string `json:",omitempty"`
	Offset     int64  `json:",omitempty"`
	// Summary is the digest of the summary that it begins with, and SummaryID that message's id.
	Summary   string `json:",omitempty"`
	SummaryID string `json:",omitempty"`
	// Unread counts the commands since the transcript was last read.
	Unread int `json:",omitempty"`
}

// Context finds a context. One that is not known yet comes back empty.
func (n *Current) Context(session, subagent string) Context {
	if i := n.indexOf(session, subagent); i >= 0 {
		return n.Contexts[i]
	}
	if session == "" && subagent == "" {
		return n.Unnamed
	}
	return Context{}
}

// HasSession says whether a session belongs to the run.
func (n *Current) HasSession(session string) bool { return n.indexOf(session, "") >= 0 }

func (n *Current) indexOf(session, subagent string) int {
	return slices.IndexFunc(n.Contexts, func(c Context) bool { return c.Session == session && c.Subagent == subagent })
}

// IsDuplicateReset says whether a reset is a further report of the compaction just recorded: agents tell
// of one in up to two hooks.
func (n *Current) IsDuplicateReset(e protocol.Event) bool {
	return e.Kind == protocol.Reset && e.Reason == protocol.Compaction && n.Context(e.Session, e.Subagent).JustReset
}

// Apply folds in one event.
func (n *Current) Apply(e protocol.Event) {
	if n.IsDuplicateReset(e) {
		return
	}
	n.Updated = cmp.Or(e.Time, n.Updated)
	n.Ledger.apply(e)
	n.Supervision.apply(e)
	if e.Session != "" {
		n.applyToContext(e)
	} else {
		n.applyUnnamed(e)
	}
	switch e.Kind {
	case protocol.Launched:
		n.applyLaunch(e)
	case protocol.Damaged:
		for i := range n.Contexts {
			n.Contexts[i].Expired = true
		}
	case protocol.GoalSet, protocol.GoalEnded:
		n.PursuingGoal = e.Kind == protocol.GoalSet
	case protocol.TurnBegan:
		n.InTurn, n.Working = true, n.Working && e.Reason == protocol.Machine
	case protocol.ToolUsed:
		n.Working = true
	case protocol.TurnEnded:
		n.InTurn, n.Working = false, e.Reason == protocol.Background
	case protocol.Posted:
		if e.Text != "" {
			n.Posted++
			n.PendingMessages = keepLast(append(n.PendingMessages, PendingMessage{n.Posted, e.Text, e.Reason == protocol.Terminal}), maxPendingMessages)
		}
	case protocol.ReviewBegan:
		n.PendingMessages = nil // It was for the author.
	case protocol.Delivered:
		n.removeDelivered(e)
	case protocol.HostStarted:
		n.Host = processID(e)
	case protocol.AgentStarted:
		n.AgentProcess, n.HookProcess = processID(e), protocol.ProcessID{}
	case protocol.SessionStarted:
		n.HookProcess = cmp.Or(n.HookProcess, processID(e))
	case protocol.AgentExited:
		n.Open = nil
	case protocol.Ended:
		n.Exit = e.Exit
	case protocol.CommandStarted:
		n.Open = keepLast(append(n.Open, newCommand(e)), maxOpen)
	case protocol.CommandEnded:
		n.Open = slices.DeleteFunc(n.Open, func(c Command) bool { return c.ID == e.ID })
	case protocol.ProcessSeen:
		if id := processID(e); !slices.Contains(n.Processes, id) {
			n.Processes = keepLast(append(n.Processes, id), MaxProcesses)
		}
	case protocol.ProcessEnded:
		n.Processes = slices.DeleteFunc(n.Processes, func(id protocol.ProcessID) bool { return id == processID(e) })
	case protocol.RepositoryFound:
		if r := e.Repository; r != nil && !slices.Contains(n.Roots, r.Root) && !n.RootsFull() {
			n.Roots = append(n.Roots, r.Root)
		}
	}
}

// removeDelivered removes the letters that a hook has given. It goes by their numbers, because the queue
// may have changed since the hook read it. Older journals have only the count.
func (n *Current) removeDelivered(e protocol.Event) {
	newest, err := strconv.Atoi(e.ID)
	if err != nil {
		n.PendingMessages = n.PendingMessages[min(max(int(e.Count), 0), len(n.PendingMessages)):]
		return
	}
	n.PendingMessages = slices.DeleteFunc(n.PendingMessages, func(m PendingMessage) bool { return m.Number <= newest })
}

// Hosted says whether the latest launch has had a supervisor.
func (n *Current) Hosted() bool { return n.Host.PID != 0 }

// RootsFull says whether the run follows as many repositories as it can.
func (n *Current) RootsFull() bool { return len(n.Roots) >= maxRoots }

func (n *Current) applyLaunch(e protocol.Event) {
	launch := e.Launch
	if launch == nil {
		return
	}
	if n.Began.IsZero() {
		n.Began = e.Time
	}
	if launch.Name != "" {
		n.Name = launch.Name
	}
	n.Agent, n.Dir, n.Worktree, n.Launch = launch.Agent, launch.Dir, launch.Worktree, launch.ID
	n.Host = protocol.ProcessID{}
	n.Starter, n.Alias, n.Unsupervised = launch.Starter, launch.Run, launch.Plain
	n.Exit, n.HookSeen, n.Open, n.PendingMessages, n.Headless = nil, false, nil, nil, launch.Headless
}

func (n *Current) applyToContext(e protocol.Event) {
	n.HookSeen = true
	if e.Subagent == "" {
		n.Session = e.Session
	}
	c := Context{Session: e.Session, Subagent: e.Subagent}
	if i := n.indexOf(e.Session, e.Subagent); i >= 0 {
		c = n.Contexts[i]
		n.Contexts = slices.Delete(n.Contexts, i, i+1)
	}
	switch e.Kind {
	case protocol.SubagentEnded:
		return
	case protocol.Reset:
		c.PendingBrief, c.JustReset, c.Checkpointed, c.Pressed = e.Reason, true, false, false
		c.Expired, c.ExpiredAt = e.Reason != protocol.Clear, n.Ledger.Count
		if e.Subagent == "" {
			n.Resets++
			n.PursuingGoal = n.PursuingGoal && e.Reason != protocol.Clear && e.Reason != protocol.Fresh
			n.PendingMessages = slices.DeleteFunc(n.PendingMessages, func(m PendingMessage) bool { return m.ExpiresOnReset })
		}
	case protocol.SessionStarted:
		if e.Path != "" && e.Path != c.Transcript {
			c.Transcript, c.Offset = e.Path, 0
		}
	case protocol.Pressed:
		c.Checkpointed, c.Pressed = true, e.Name != protocol.Checkpoint
	case protocol.Summarized:
		c.Summary, c.SummaryID = e.Digest, e.ID
	case protocol.Briefed:
		c.PendingBrief = ""
	case protocol.TranscriptRead:
		c.Transcript, c.Offset, c.Unread = e.Path, e.Count, 0
	case protocol.CommandStarted:
		c.JustReset = false
		c.Unread++
	case protocol.Compacting, protocol.ToolUsed, protocol.FileEdited, protocol.FileRead, protocol.TurnEnded:
		c.JustReset = false
	}
	c.Compacting = e.Kind == protocol.Compacting || c.Compacting && e.Kind != protocol.Reset && e.Kind != protocol.TurnEnded
	n.Contexts = append(n.Contexts, c)
	if len(n.Contexts) > maxContexts {
		n.forgetOldestContext()
	}
}

// forgetOldestContext makes room. The current session outlasts any number of subagents.
func (n *Current) forgetOldestContext() {
	oldest, _ := removeFirst(&n.Contexts, func(c Context) bool { return c.Session != n.Session || c.Subagent != "" })
	// A subagent that is forgotten may still be at work, and must not get its expired approvals back.
	if parent := n.indexOf(oldest.Session, ""); oldest.Expired && parent >= 0 {
		n.Contexts[parent].Expired = true
		n.Ledger.Grants = slices.DeleteFunc(n.Ledger.Grants, func(g Grant) bool { return g.Number <= oldest.ExpiredAt })
	}
}

func processID(e protocol.Event) protocol.ProcessID {
	if e.Process == nil {
		return protocol.ProcessID{}
	}
	return e.Process.ProcessID
}

// keepLast keeps the newest limit items.
func keepLast[T any](items []T, limit int) []T {
	return items[max(len(items)-limit, 0):]
}

// removeFirst removes the first item that matches, and returns it.
func removeFirst[T any](items *[]T, match func(T) bool) (item T, found bool) {
	i := slices.IndexFunc(*items, match)
	if i < 0 {
		return item, false
	}
	item = (*items)[i]
	*items = slices.Delete(*items, i, i+1)
	return item, true
}

// ResumeID is the id of the conversation, as a hook or else a profile has told it.
func (n *Current) ResumeID() string { return cmp.Or(n.Session, n.SeenSession) }

// applyUnnamed folds in what a profile found, which names no session and means the current one.
func (n *Current) applyUnnamed(e protocol.Event) {
	c := &n.Unnamed
	if i := n.indexOf(n.Session, ""); i >= 0 {
		c = &n.Contexts[i]
	}
	switch e.Kind {
	case protocol.SessionSeen:
		n.SeenSession = e.ID
	case protocol.Reset:
		c.PendingBrief, c.Expired, c.ExpiredAt = e.Reason, true, n.Ledger.Count
		n.Resets++
	case protocol.Briefed:
		c.PendingBrief = ""
	}
}
