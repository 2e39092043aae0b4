package procs

import (
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

// role is what a process is to the run. Only work is listed.
type role int

const (
	host   role = iota // also stands for the missing parent of an orphan
	agent              // the agent, or its launcher
	helper             // a hook, a status line, an MCP or language server
	work               // what the agent's commands started
)

// candidate is what is known of a process when its role is decided.
type candidate struct {
	role      role
	knownWork bool // it was taken for work earlier
	session   int
	image     image
	args      []string
	env       func() []string // read only if it is needed
}

// roleClassifier decides roles.
type roleClassifier struct {
	signatures []ProcessSignature
	knownAgent bool     // the agent is a known one
	markers    []string // the run's
	launchEnv  []string // the launch's environment, which may come from another agent's shell
	sessions   []int    // the host's and the agent's
	executable string   // ours
}

func (c roleClassifier) role(p, parent candidate) role {
	switch {
	case c.isHookOrHost(p.args):
		return helper
	case p.knownWork, parent.role == work:
		return work
	case !c.knownAgent && parent.role == helper:
		return helper
	case !c.knownAgent:
		return work
	}
	env := p.env()
	inAgentSession := slices.Contains(c.sessions, p.session)
	switch {
	case slices.ContainsFunc(c.signatures, func(h ProcessSignature) bool { return c.setSinceLaunch(env, h.CommandVar) }):
		return work
	case inAgentSession && isAgent(p.args, c.signatures):
		return agent
	case inAgentSession, parent.role == helper:
		return helper
	case parent.role == agent && p.image == parent.image && slices.Equal(p.args, parent.args):
		return helper // a fork, which has yet to start its program
	case slices.ContainsFunc(c.signatures, func(h ProcessSignature) bool {
		unmarked := h.Strict && programName(parent.args, 0) == h.Program && hasMarker(env, c.markers)
		return envEntry(env, h.CommandVar) == "" && unmarked || c.setSinceLaunch(env, h.HelperVar)
	}):
		return helper
	}
	return work // in doubt, a process is shown
}

// setSinceLaunch reports whether the variable was set on the way from the launch to env.
func (c roleClassifier) setSinceLaunch(env []string, name string) bool {
	entry := envEntry(env, name)
	return entry != "" && entry != envEntry(c.launchEnv, name)
}

func (c roleClassifier) isHookOrHost(args []string) bool {
	if script, ok := shell.Script(args); ok {
		args = strings.Fields(strings.NewReplacer("'", "", `"`, "").Replace(script))
		if quoted, ok := strings.CutPrefix(script, "'"); ok { // The path may have spaces.
			path, rest, _ := strings.Cut(quoted, "' ")
			args = append([]string{path}, strings.Fields(strings.ReplaceAll(rest, "'", ""))...)
		}
	}
	if len(args) < 2 || args[1] != "hook" && args[1] != "host" {
		return false
	}
	return programName(args, 0) == "reanchor" || programName(args, 0) == filepath.Base(c.executable)
}

func hasMarker(env, markers []string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool { return marker != "" && slices.Contains(env, marker) })
}
