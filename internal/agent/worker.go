package agent

// WorkerRunner is an Adapter whose conversations can run in processes that reanchor did not start. Such a worker has
// the hooks of the launch that it came from, but may have the environment of any other.
type WorkerRunner interface {
	// CurrentWorker describes the process that runs this hook, or returns nil if that is no worker.
	CurrentWorker() *Worker
	// Continues reports whether the current worker's session carries on the conversation that has the transcript.
	// That is empty for a launch that has had no session.
	Continues(session, transcript string) bool
	// SetCommandEnv adds variables to the environment of the commands of the session that is starting.
	SetCommandEnv(env []string) error
	// BackgroundSessions lists all of the person's. The transcript is that of a launch's conversation, as for Continues.
	BackgroundSessions(env []string, transcript string) []BackgroundSession
}

// Worker is a process of the agent's that reanchor did not start.
type Worker struct {
	// Scratch is the Setup.Scratch of the launch whose hooks it has. It is empty if it has only installed hooks.
	Scratch string
	// IsTeammate is set if it works for another conversation, whose subagent it then is.
	IsTeammate bool
}

// BackgroundSession is a conversation that the agent's own daemon keeps running.
type BackgroundSession struct {
	Session string
	// Scratch is that of the launch whose hooks it has, also when it is opened again. It is empty if there is none.
	Scratch string
	// Continues is set if it carries on the launch's conversation, as opposed to being begun from its screen.
	Continues, IsStopped bool
	// AttachArgs and StopArgs are the agent's arguments that open it and that end it.
	AttachArgs, StopArgs []string
}
