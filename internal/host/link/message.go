package link

import (
	"encoding/json"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"reanchor/internal/host"
	"reanchor/internal/sys/terminal"
)

// Message is a value of one of the types in messageTypes.
type Message any

// messageTypes numbers the messages. A change to those that cross the socket needs a new versionLine.
var messageTypes = [...]Message{
	// From the attach server to an attach client.
	Offer{}, Output(nil), Replaced{},
	// From the host to its client or attach server, which forwards all but BriefPending.
	AgentStarted{}, AgentStopped{}, ResetTerminal{}, Outcome{}, BriefPending{},
	// Towards the agent. Keys also go from the host to the process that has the PTY's master.
	Keys(nil), terminal.Size{}, syscall.Signal(0),
	// To the host. A Rescue, which is applied if the link breaks, also goes to a rescuer.
	TerminalWasReset{}, OutputSeen{}, terminal.Rescue{},
	// Between a direct host and its watchdog, which also gets AgentStarted.
	Ready{}, AgentExited{}, SignalQuery{}, SignalAnswer{},
	// From a parent to the helper that it has started.
	Role(""), HostConfig{}, ServerConfig{},
}

type (
	Offer    struct{ Screen bool } // the run has a screen, and not just lines of output
	Output   []byte                // what the agent printed
	Replaced struct{}              // another client has attached
	Keys     []byte                // to be typed at the agent

	AgentStarted     struct{ PID int }
	AgentStopped     struct{} // by job control
	AgentExited      struct{}
	ResetTerminal    struct{} // undo the agent's modes, usually because it has exited and another may follow
	TerminalWasReset struct{} // answers the host's ResetTerminal
	BriefPending     struct{} // the screen watcher may have a brief to type
	OutputSeen       struct{} // the agent has printed something

	Ready        struct{}                        // the watchdog is catching signals
	SignalQuery  struct{ Signal syscall.Signal } // asks whether the watchdog received this signal too
	SignalAnswer struct{ Received bool }
)

// Outcome is how a launch ended.
type Outcome struct {
	Status int
	Error  string
	// Summary is the exit summary. Only an attach server sets it.
	Summary []string
}

// Lines returns the messages for the person.
func (o Outcome) Lines() []string {
	if o.Error == "" {
		return o.Summary
	}
	return append(slices.Clip(o.Summary), o.Error)
}

// HostConfig starts a host. Its descriptors are inherited, and 0 means none.
type HostConfig struct {
	Plan     Plan
	Terminal int  // the person's terminal, used only for a Rescue
	Input    int  // the agent's standard input, if that is not the PTY
	Piped    bool // the host's streams are the attach server's pipes, and not a PTY
}

// ServerConfig starts an attach server.
type ServerConfig struct {
	Host      HostConfig
	Detach    bool
	LogOutput bool
	// Size and Settings are for the PTY, if there is one.
	Size     terminal.Size
	Settings *unix.Termios
	// Stdout and Stderr are inherited descriptors of the starter's redirected streams, or 0.
	Stdout, Stderr int
	// Split is set when the agent's two output streams must stay separate.
	Split bool
}

// Plan is a host.Plan whose paths, arguments and environment are quoted in transit, because JSON
// would alter bytes that are not UTF-8.
type Plan host.Plan

func (p Plan) MarshalJSON() ([]byte, error) {
	p.Args, p.Env, p.Given = slices.Clone(p.Args), slices.Clone(p.Env), slices.Clone(p.Given)
	p.mapStrings(strconv.Quote)
	return json.Marshal(host.Plan(p))
}

func (p *Plan) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*host.Plan)(p))
	p.mapStrings(func(quoted string) string {
		s, _ := strconv.Unquote(quoted) // It cannot fail on the result of Quote.
		return s
	})
	return err
}

func (p *Plan) mapStrings(f func(string) string) {
	p.Program, p.Dir, p.Launch = f(p.Program), f(p.Dir), f(p.Launch)
	for _, list := range [][]string{p.Args, p.Env, p.Given} {
		for i, s := range list {
			list[i] = f(s)
		}
	}
}
