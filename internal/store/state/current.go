package state

import (
	"cmp"
	"slices"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

const (
	maxContexts        = 64
	maxPendingMessages = 16
	maxRoots           = 16
	// MaxProcesses is how many live processes the journal follows. A probe still finds the rest.
	MaxProcesses = 256
)

// Current is the present state of a run, without its history.
type Current struct {
	Name        string      `json:",omitempty"`
	Agent       string      `json:",omitempty"`
	Dir         string      `json:",omitempty"`
	Worktree    string      `json:",omitempty"`
	Launch      string      `json:",omitempty"` // the ID of the latest launch
	Alias       string      `json:",omitempty"` // the ID of the run in which that launch began
	Began       time.Time   `json:",omitzero"`
	Updated     time.Time   `json:",omitzero"`
	Exit        *int        `json:",omitempty"`
	Supervision Supervision `json:",omitzero"`
	Judged      *Judged     `json:",omitempty"`

	Starter      protocol.ProcessID `json:",omitzero"`
	Host         protocol.ProcessID `json:",omitzero"`
	AgentProcess protocol.ProcessID `json:",omitzero"`
	HookProcess  protocol.ProcessID `json:",omitzero"`  // runs the hooks; under a launcher it is not AgentProcess
	Unsupervised bool               `json:",omitempty"` // the launch has installed hooks and no host
	Headless     bool               `json:",omitempty"`

	Session  string    `json:",omitempty"`
	Contexts []Context `json:",omitempty"`
	Resets   int       `json:",omitempty"` // not counting those of subagents
	Windows  Windows   `json:",omitzero"`
	// Unnamed is the conversation until a hook reports its ID. SeenSession is the ID that a profile found.
	Unnamed     Context `json:",omitzero"`
	SeenSession string  `json:",omitempty"`

	TurnTracker
	Ledger    Ledger
	Protected []Protection `json:",omitempty"`
	// RepositorySettings has those that the latest launch has found outside its own project.
	RepositorySettings []config.Repository `json:",omitempty"`
	// BlockedNote is the text of a `blocked` note, until the agent does anything else.
	BlockedNote     string           `json:",omitempty"`
	PendingMessages []PendingMessage `json:",omitempty"`
	Posted          int              `json:",omitempty"` // the number of the latest PendingMessage
	// Unread has the person's inputs that the agent has not received. They wait through every reset and launch.
	Unread []Input `json:",omitempty"`

	Processes []protocol.ProcessID `json:",omitempty"` // seen, and not yet seen to end
	Roots     []string             `json:",omitempty"` // the repositories found
}

// PendingMessage is a message that the next hook delivers to the agent.
type PendingMessage struct {
	Number int
	Text   string
	// ExpiresOnReset is set if the brief after a reset has the same news.
	ExpiresOnReset bool `json:",omitempty"`
}

// Context is one conversation: a session, or a subagent in it.
type Context struct {
	Session      string
	Subagent     string          `json:",omitempty"`
	PendingBrief protocol.Reason `json:",omitempty"` // the reset whose brief has not been delivered
	Expired      bool            `json:",omitempty"` // actions need a new approval; every reset sets it, except a clear
	CountAtReset int             `json:",omitempty"` // the grants up to this number ended at that reset
	Checkpointed bool            `json:",omitempty"` // it is nearly full, and the agent was asked for notes
	Pressed      bool            `json:",omitempty"` // a new session was then suggested or started
	Trimmed      bool            `json:",omitempty"` // the agent has cut older tool results
	Compacting   bool            `json:",omitempty"` // a compaction has begun, and neither it nor the turn has ended
	CompactedAt  time.Time       `json:",omitzero"`
	JustReset    bool            `json:",omitempty"` // no tool call, turn's end or compaction has followed the last reset
	Transcript   string          `json:",omitempty"`
	Offset       int64           `json:",omitempty"` // how much of Transcript has been read
	Unread       int             `json:",omitempty"` // the commands started since then
	MovedTo      string          `json:",omitempty"` // the session in which the conversation goes on
	MovedAt      time.Time       `json:",omitzero"`  // when it came to this session; the transcript's earlier rows are copies
	Summary      string          `json:",omitempty"` // the digest of the summary that it begins with
	SummaryID    string          `json:",omitempty"` // the ID of that message
}

// Context returns a context, or an empty one if it is not known.
func (c *Current) Context(session, subagent string) Context {
	if i := c.indexOf(session, subagent); i >= 0 {
		return c.Contexts[i]
	}
	if session == "" && subagent == "" {
		return c.Unnamed
	}
	return Context{}
}

func (c *Current) indexOf(session, subagent string) int {
	return slices.IndexFunc(c.Contexts, func(x Context) bool { return x.Session == session && x.Subagent == subagent })
}

func (c *Current) HasSession(session string) bool { return c.indexOf(session, "") >= 0 }

// ResumeID returns the conversation's ID, as a hook or else a profile reported it.
func (c *Current) ResumeID() string { return cmp.Or(c.Session, c.SeenSession) }

// Hosted reports whether the latest launch has had a host.
func (c *Current) Hosted() bool { return c.Host.PID != 0 }

// RootsFull reports whether the run follows as many repositories as it can.
func (c *Current) RootsFull() bool { return len(c.Roots) >= maxRoots }

// IsDuplicateReset reports whether e repeats the compaction just recorded. An agent may report one
// compaction in two hooks.
func (c *Current) IsDuplicateReset(e protocol.Event) bool {
	return e.Kind == protocol.Reset && e.Reason == protocol.Compaction && c.Context(e.Session, e.Subagent).JustReset
}

// Apply folds one event. Its helpers take a pointer, which they neither keep nor write through, because copying
// the event for each would slow the fold of a long journal.
func (c *Current) Apply(e protocol.Event) {
	if c.IsDuplicateReset(e) {
		return
	}
	c.Updated = cmp.Or(e.Time, c.Updated)
	c.applyRecorded(&e)
	c.Ledger.apply(&e)
	c.applyToUnread(&e)
	c.Supervision.apply(&e)
	c.Windows.apply(&e)
	c.applyToJudged(&e)
	c.applyToProtections(&e)
	c.applyToRepositories(&e)
	c.applyToBlockedNote(&e)
	if e.Session != "" {
		c.applyToContext(&e)
	} else {
		c.applyUnnamed(&e)
	}
	process := event.ProcessID(e)
	switch e.Kind {
	case protocol.Launched:
		c.applyLaunch(&e)
	case protocol.Damaged:
		for i := range c.Contexts {
			c.Contexts[i].Expired = true // The lost event may have been a reset.
		}
	case protocol.Posted:
		if e.Text != "" {
			c.Posted++
			message := PendingMessage{c.Posted, e.Text, event.ExpiresOnReset(e)}
			c.PendingMessages = keepLast(append(c.PendingMessages, message), maxPendingMessages)
		}
	case protocol.ReviewBegan:
		c.PendingMessages = nil // They were meant for the author.
	case protocol.Delivered:
		c.removeDelivered(e)
	case protocol.HostStarted:
		c.Host = process
	case protocol.AgentStarted:
		c.AgentProcess, c.HookProcess = process, protocol.ProcessID{}
	case protocol.SessionStarted:
		c.HookProcess = cmp.Or(c.HookProcess, process)
	case protocol.SessionMoved:
		c.HookProcess = process
	case protocol.Ended:
		c.Exit = e.Exit
	case protocol.ProcessSeen:
		c.Processes = keepLast(appendUnique(c.Processes, process), MaxProcesses)
	case protocol.ProcessEnded:
		c.Processes = slices.DeleteFunc(c.Processes, func(id protocol.ProcessID) bool { return id == process })
	case protocol.RepositoryFound:
		if e.Repository != nil && !c.RootsFull() {
			c.Roots = appendUnique(c.Roots, e.Repository.Root)
		}
	}
}

func (c *Current) applyToBlockedNote(e *protocol.Event) {
	switch e.Kind {
	case protocol.Noted:
		if e.Name == protocol.NoteBlocked && !event.ByPerson(*e) {
			c.BlockedNote = e.Text
		}
	case protocol.ToolUsed, protocol.SubagentEnded, protocol.Prompted, protocol.TurnBegan, protocol.TurnEnded, protocol.Launched:
		c.BlockedNote = ""
	}
}

// removeDelivered identifies the messages by number, because the queue may have changed since the
// hook read it. Older journals have only a count.
func (c *Current) removeDelivered(e protocol.Event) {
	newest, known := event.LastDelivered(e)
	if !known {
		c.PendingMessages = c.PendingMessages[min(max(event.DeliveredCount(e), 0), len(c.PendingMessages)):]
		return
	}
	c.PendingMessages = slices.DeleteFunc(c.PendingMessages, func(m PendingMessage) bool { return m.Number <= newest })
}

func (c *Current) applyLaunch(e *protocol.Event) {
	launch := e.Launch
	if launch == nil {
		return
	}
	if c.Began.IsZero() {
		c.Began = e.Time
	}
	c.Name = cmp.Or(launch.Name, c.Name)
	c.Agent, c.Dir, c.Worktree, c.Launch = launch.Agent, launch.Dir, launch.Worktree, launch.ID
	c.Starter, c.Alias, c.Unsupervised, c.Headless = launch.Starter, launch.Run, launch.Plain, launch.Headless
	c.Host, c.Exit, c.PendingMessages = protocol.ProcessID{}, nil, nil
}

// applyToContext updates the event's context and moves it to the end of Contexts.
func (c *Current) applyToContext(e *protocol.Event) {
	if e.Subagent == "" {
		c.Session = e.Session
	}
	context := Context{Session: e.Session, Subagent: e.Subagent}
	if i := c.indexOf(e.Session, e.Subagent); i >= 0 {
		context = c.Contexts[i]
		c.Contexts = slices.Delete(c.Contexts, i, i+1)
	}
	if e.Kind == protocol.SubagentEnded {
		return
	}
	if from := c.indexOf(e.Parent, ""); e.Kind == protocol.SessionMoved && from >= 0 {
		context, c.Contexts[from].MovedTo = c.Contexts[from], e.Session
		context.Session, context.MovedAt, context.Transcript, context.Offset = e.Session, e.Time, e.Path, 0
	}
	expired := c.Ledger.Count
	if e.Subagent == "" {
		expired = c.Ledger.countOfExpired()
	}
	context.apply(e, expired)
	if e.Kind == protocol.Reset && e.Subagent == "" {
		c.Resets++
		c.PendingMessages = slices.DeleteFunc(c.PendingMessages, func(m PendingMessage) bool { return m.ExpiresOnReset })
	}
	c.Contexts = append(c.Contexts, context)
	if len(c.Contexts) > maxContexts {
		c.forgetOldestContext()
	}
}

// applyUnnamed folds in what a profile found. Such an event names no session, and means the current one.
func (c *Current) applyUnnamed(e *protocol.Event) {
	context := &c.Unnamed
	if i := c.indexOf(c.Session, ""); i >= 0 {
		context = &c.Contexts[i]
	}
	switch e.Kind {
	case protocol.SessionSeen:
		c.SeenSession = e.ID
	case protocol.Reset:
		context.PendingBrief, context.Expired, context.CountAtReset = e.Reason, true, c.Ledger.countOfExpired()
		c.Resets++
	case protocol.Briefed:
		context.PendingBrief = ""
	}
}

// forgetOldestContext never drops the current session, however many subagents there are.
func (c *Current) forgetOldestContext() {
	oldest, _ := removeFirst(&c.Contexts, func(x Context) bool { return x.Session != c.Session || x.Subagent != "" })
	// A forgotten subagent may still be running, and must not get its expired approvals back.
	if parent := c.indexOf(oldest.Session, ""); oldest.Expired && parent >= 0 {
		c.Contexts[parent].Expired = true
		c.Ledger.Grants = slices.DeleteFunc(c.Ledger.Grants, func(g Grant) bool { return g.Number <= oldest.CountAtReset })
	}
}

func (c *Context) apply(e *protocol.Event, expiredGrants int) {
	switch e.Kind {
	case protocol.Reset:
		c.PendingBrief, c.JustReset = e.Reason, true
		c.Compacting, c.Checkpointed, c.Pressed, c.Trimmed = false, false, false, false
		c.Expired, c.CountAtReset = e.Reason != protocol.Clear, expiredGrants
		if e.Reason == protocol.Compaction {
			c.CompactedAt = e.Time
		}
	case protocol.SessionStarted:
		c.MovedTo = ""
		if e.Path != "" && e.Path != c.Transcript {
			c.Transcript, c.Offset = e.Path, 0
		}
	case protocol.Pressed:
		c.Checkpointed, c.Pressed = true, e.Name != protocol.Checkpoint
	case protocol.Trimmed:
		c.Trimmed = true
	case protocol.Summarized:
		c.Summary, c.SummaryID = e.Digest, e.ID
	case protocol.Briefed:
		c.PendingBrief = ""
	case protocol.TranscriptRead:
		c.Transcript, c.Offset, c.Unread = e.Path, event.TranscriptOffset(*e), 0
	case protocol.CommandStarted:
		c.JustReset = false
		c.Unread++
	case protocol.Compacting, protocol.TurnEnded:
		c.JustReset, c.Compacting = false, e.Kind == protocol.Compacting
	case protocol.ToolUsed, protocol.FileEdited, protocol.FileRead:
		c.JustReset = false
	}
}

func keepLast[T any](items []T, limit int) []T { return items[max(len(items)-limit, 0):] }

func appendUnique[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

func removeFirst[T any](items *[]T, match func(T) bool) (item T, found bool) {
	i := slices.IndexFunc(*items, match)
	if i < 0 {
		return item, false
	}
	item = (*items)[i]
	*items = slices.Delete(*items, i, i+1)
	return item, true
}
