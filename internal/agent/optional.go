package agent

import "reanchor/protocol"

// Closer is an adapter that has work left when one of its agent's processes has ended.
type Closer interface {
	// Close tidies up, and gives what neither a hook nor the transcript tells of the end.
	Close(exit Exit) ([]protocol.Event, error)
}

// Exit is how an agent's process ended.
type Exit struct {
	Status int
	Env    []string // that it was started with
}

// InteractiveChecker is an Adapter whose agent may run Setup.Wake where it has no screen, and would wait for it there.
type InteractiveChecker interface {
	// IsInteractive reports whether the agent that started this hook shows its screen.
	IsInteractive() bool
}

// HookRestorer is an Adapter whose agent stops running our hooks once Setup.Scratch is deleted.
type HookRestorer interface {
	// RestoreHooks puts back as much of scratch as the running agent needs, if it is gone.
	RestoreHooks(scratch string)
}

// CompactionDetector is an Adapter whose transcript shows that a compaction went through. That makes up for
// hooks that died.
type CompactionDetector interface {
	// Compacted reports whether a line of the transcript marks a finished compaction.
	Compacted(line []byte) bool
}
