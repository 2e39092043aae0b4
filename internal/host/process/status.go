package process

// The statuses that are not the agent's own.
const (
	ExitFault         = 125
	ExitNotExecutable = 126
	ExitNotFound      = 127
	ExitSignalBase    = 128
)
