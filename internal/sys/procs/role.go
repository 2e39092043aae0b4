package procs

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/spawn"
)

// role is what a process is to the run. Only work is listed.
type role int

const (
	host   role = iota // also used as the parent of an orphan
	agent              // the agent, or its launcher
	helper             // a hook, a status line, an MCP or language server
	work               // what the agent's commands started
	shared             // the agent's daemon, and the sessions of other runs and projects under it
)

type candidate struct {
	role       role
	knownWork  bool // an earlier search found it
	listed     int  // the pid of the nearest process at or above it that is listed
	session    int
	image      image
	args       []string
	env        func() []string // lazy
	mayHideEnv bool            // the system shows none for some programs
}

type roleClassifier struct {
	signatures    []ProcessSignature
	knownAgent    bool
	markers       []string
	conversations []string // the IDs of the run's sessions
	launchEnv     []string // may come from another agent's shell
	sessions      []int    // of the host and the agent
	host          int
	executable    string // reanchor's own
}

func (c roleClassifier) role(p, parent candidate) role {
	switch {
	case parent.role == shared, slices.ContainsFunc(c.signatures, func(s ProcessSignature) bool { return s.IsDaemon != nil && s.IsDaemon(p.args) }):
		return shared
	case parent.role == host && c.isOtherSessions(p.env()):
		return shared
	case c.isHookOrHost(p.args), spawn.IsCleaner(p.args), isCaffeinate(p.args, c.host):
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
	marksCommand := func(s ProcessSignature) bool { return envEntry(env, s.CommandVar) != "" }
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
	case parent.role == agent && programName(p.args, 0) == "git" && !slices.ContainsFunc(c.signatures, marksCommand):
		return helper // The agent's own git, as when it updates its plugins.
	case parent.role == agent && p.mayHideEnv && len(env) == 0 && lacksCommandScript(p.args, parent.args, c.signatures):
		return helper
	case slices.ContainsFunc(c.signatures, marksHelper):
		return helper
	}
	return work // When in doubt, show the process.
}

// isOtherSessions recognises an orphan of a session that is not the run's. It has our marker if the run started the daemon.
func (c roleClassifier) isOtherSessions(env []string) bool {
	return slices.ContainsFunc(c.signatures, func(s ProcessSignature) bool {
		session := strings.TrimPrefix(envEntry(env, s.SessionVar), s.SessionVar+"=")
		return s.WorkerVar != "" && c.setSinceLaunch(env, s.WorkerVar) && !slices.Contains(c.conversations, session)
	})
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

// CaffeinateArgs make macOS's caffeinate prevent idle sleep until the host has ended.
func CaffeinateArgs(host int) []string { return []string{"-i", "-w", strconv.Itoa(host)} }

func isCaffeinate(args []string, host int) bool {
	own := CaffeinateArgs(host)
	program := len(args) - len(own) - 1
	return program >= 0 && programName(args, program) == "caffeinate" && slices.Equal(args[program+1:], own)
}

func hasMarker(env, markers []string) bool {
	return slices.ContainsFunc(markers, func(marker string) bool { return marker != "" && slices.Contains(env, marker) })
}

// ProcessSignature describes how to recognize an agent's processes. Every agent is assumed to run each command in
// a new session, and MCP servers in the agent's session.
type ProcessSignature struct {
	Program string
	// CommandVar is set only for tool commands. HelperVar marks a hook or other helper, unless CommandVar is also
	// set.
	CommandVar, HelperVar string
	// Strict means that a direct child with the launch's environment but no CommandVar is a helper.
	Strict bool
	// Sandbox names the programs through which the agent starts a command.
	Sandbox []string
	// Preamble is in the script of a shell that sets itself up and then evals the command.
	Preamble string
	// Before and After enclose the command in a script that has it inline.
	Before, After string
	// IsDaemon, if set, recognises a process of the agent's that serves all of the person's sessions.
	IsDaemon func(args []string) bool
	// WorkerVar is set for what a session under that daemon starts, and SessionVar then has the session's ID.
	WorkerVar, SessionVar string
}

func programName(args []string, i int) string {
	if i >= len(args) {
		return ""
	}
	return filepath.Base(args[i])
}

// isAgent recognizes an agent's binary, or an interpreter that runs its launcher.
func isAgent(args []string, signatures []ProcessSignature) bool {
	script := 1
	for script < len(args) && strings.HasPrefix(args[script], "--") { // the interpreter's own flags
		script++
	}
	return slices.ContainsFunc(signatures, func(s ProcessSignature) bool {
		return programName(args, 0) == s.Program || strings.TrimSuffix(programName(args, script), ".js") == s.Program
	})
}

func isSandbox(args []string, signatures []ProcessSignature) bool {
	return slices.ContainsFunc(signatures, func(s ProcessSignature) bool { return slices.Contains(s.Sandbox, programName(args, 0)) })
}

// commandLine returns the command that was asked for, without the agent's shell set-up.
func commandLine(name string, args []string, signatures []ProcessSignature) string {
	switch len(args) {
	case 0:
		return name
	case 1:
		return args[0] // often a title that the process gave itself
	}
	script, ok := shell.Script(args)
	if !ok {
		return shell.Join(args)
	}
	if slices.ContainsFunc(signatures, func(s ProcessSignature) bool { return s.Preamble != "" && strings.Contains(script, s.Preamble) }) {
		if asked, ok := shell.Evaluated(script); ok {
			return asked
		}
	}
	for _, s := range signatures {
		_, rest, opened := strings.Cut(script, s.Before)
		if end := strings.LastIndex(rest, s.After); s.Before != "" && opened && end >= 0 {
			return rest[:end]
		}
	}
	return script
}
