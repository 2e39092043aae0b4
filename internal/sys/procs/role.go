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
	host   role = iota // also used as the parent of an orphan
	agent              // the agent, or its launcher
	helper             // a hook, a status line, an MCP or language server
	work               // what the agent's commands started
)

type candidate struct {
	role      role
	knownWork bool // an earlier search found it
	session   int
	image     image
	args      []string
	env       func() []string // lazy
}

type roleClassifier struct {
	signatures []ProcessSignature
	knownAgent bool
	markers    []string
	launchEnv  []string // may come from another agent's shell
	sessions   []int    // of the host and the agent
	executable string   // reanchor's own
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
	marksHelper := func(s ProcessSignature) bool {
		isStrictChild := s.Strict && programName(parent.args, 0) == s.Program && hasMarker(env, c.markers)
		return isStrictChild && envEntry(env, s.CommandVar) == "" || c.setSinceLaunch(env, s.HelperVar)
	}
	switch {
	case slices.ContainsFunc(c.signatures, func(s ProcessSignature) bool { return c.setSinceLaunch(env, s.CommandVar) }):
		return work
	case inAgentSession && isAgent(p.args, c.signatures):
		return agent
	case inAgentSession, parent.role == helper:
		return helper
	case parent.role == agent && p.image == parent.image && slices.Equal(p.args, parent.args):
		return helper // a fork that has not called exec yet
	case slices.ContainsFunc(c.signatures, marksHelper):
		return helper
	}
	return work // When in doubt, show the process.
}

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
