package agent

import "time"

// HookSettingsReader is an Adapter whose agent has settings or variables that keep our hooks from running.
type HookSettingsReader interface {
	// CheckHookSettings names such a setting, and the remedy. It writes nothing, and needs only Args, Env and Dir.
	CheckHookSettings(setup Setup) error
}

// SettingsReloader is a HookSettingsReader whose agent applies a changed setting in the middle of a session.
type SettingsReloader interface {
	HookSettingsReader
	ReloadsSettings()
}

// ReplyFinder is an Adapter that can tell without a hook that its agent is working.
type ReplyFinder interface {
	// RepliedSessions returns the sessions in which the model has replied to the process. Where the agent does not
	// record which process has a session, these are all that began in its directory after it started.
	RepliedSessions(process Process) []string
}

// Process is a running agent.
type Process struct {
	// PIDs are the process that was started and those below it, since it may be a launcher.
	PIDs         []int
	Env          []string
	Dir, Scratch string
	Started      time.Time
}

// CommandFinder is an Adapter whose transcript shows the commands that have run, each of which had hooks.
type CommandFinder interface {
	// CommandThatRan returns the ID by which the hooks know the command that ends in the line, or "".
	CommandThatRan(line []byte) (id string)
}
