package attach

import (
	"slices"
	"syscall"

	"reanchor/internal/host"
	"reanchor/internal/sys/terminal"
)

// message is one frame on a link: a line of JSON with one field set.
type message struct {
	// From the client to the host.
	Start  *startOrder      `json:",omitempty"`
	Signal syscall.Signal   `json:",omitempty"` // pass this on to the agent
	Rescue *terminal.Rescue `json:",omitempty"` // apply the latest if the link breaks
	// Printed tells that there has been output.
	Printed bool `json:",omitempty"`

	// From the host to the client.
	Agent   int      `json:",omitempty"` // the agent runs, with this pid
	Keys    string   `json:",omitempty"` // type these
	Owed    bool     `json:",omitempty"` // a brief may be
	Vacated bool     `json:",omitempty"` // the agent is gone, and another may follow; the client answers alike
	Stopped bool     `json:",omitempty"`
	Outcome *outcome `json:",omitempty"`

	// From a viewer to a keeper, which also takes a Signal.
	Keep  *keepOrder     `json:",omitempty"`
	Size  *terminal.Size `json:",omitempty"`
	Input []byte         `json:",omitempty"`

	// From a keeper to a viewer, which is also told what a client is.
	Offer    *offer `json:",omitempty"`
	Output   []byte `json:",omitempty"`
	Replaced bool   `json:",omitempty"` // by another viewer

	// Guard is a viewer's order to apply its latest Rescue.
	Guard bool `json:",omitempty"`

	// Between a host and its sentinel, which is told the Agent too.
	Watch bool           `json:",omitempty"` // the order to be a sentinel, and its answer
	Ask   syscall.Signal `json:",omitempty"` // did you get this signal as well?
	Got   bool           `json:",omitempty"`
}

// startOrder carries a plan in bytes, since JSON would alter strings that are not UTF-8.
type startOrder struct {
	Program, Dir, Launch []byte
	Args, Env, Given     [][]byte
	Agent                string
	Watching             host.ScreenConfig
	// Terminal is an inherited descriptor of the person's terminal, for a rescue alone; or 0.
	Terminal int
	// Piped is set when the host's streams are a keeper's pipes, and no PTY.
	Piped bool
	// Input is an inherited descriptor that is to be the agent's standard input; or 0.
	Input int
}

func orderFor(p host.Plan) *startOrder {
	return &startOrder{
		Program: []byte(p.Program), Dir: []byte(p.Dir), Launch: []byte(p.Launch),
		Args: convertAll[[]byte](p.Args), Env: convertAll[[]byte](p.Env), Given: convertAll[[]byte](p.Given), Agent: p.Agent,
		Watching: p.Screen,
	}
}

func (o *startOrder) plan() host.Plan {
	return host.Plan{
		Program: string(o.Program), Dir: string(o.Dir), Launch: string(o.Launch),
		Args: convertAll[string](o.Args), Env: convertAll[string](o.Env), Given: convertAll[string](o.Given), Agent: o.Agent,
		Screen: o.Watching,
	}
}

func convertAll[To, From string | []byte](list []From) []To {
	if list == nil {
		return nil // a nil environment is inherited, an empty one is not
	}
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}

type outcome struct {
	Status int
	Error  string
	// Farewell is a keeper's, which has cleaned up after the run.
	Farewell []string
}

func (o outcome) lines() []string {
	if o.Error == "" {
		return o.Farewell
	}
	return append(slices.Clip(o.Farewell), o.Error)
}

// tell prints what there is to say, and gives the status.
func (o outcome) tell() int {
	for _, line := range o.lines() {
		host.Warnf("%s", line)
	}
	return o.Status
}
