package claude

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

// A conversation leaves its process in two ways. The left arrow, /background and --bg hand it to a worker under a daemon
// that serves all of the person's projects; Claude Code calls that a job. A teammate may get a process in a tmux pane.

// jobVariable names the directory of a job, in its hooks and commands.
const jobVariable = "CLAUDE_JOB_DIR"

// job is the state.json of a background session.
type job struct {
	SessionID, State, Template string
	Flags                      []string `json:"respawnFlags"`
}

// readJob returns the zero job for a worker that was started in advance, and has no task yet.
func readJob(dir string) job { return agent.Lenient[job](readHead(filepath.Join(dir, "state.json"))) }

// continues looks for the row with which Claude Code ends the transcript of a conversation that it has moved. If nothing
// has been said yet, any job will do that was not dispatched from the list of sessions.
func (j job) continues(session, transcript string) bool {
	if end := readEnd(transcript); len(end) > 0 {
		return bytes.Contains(end, []byte(`"continuedInSessionId":`+agent.QuoteJSON(session)))
	}
	return j.Template == "bg"
}

// scratchOf returns the directory of the launch whose plugin is among paths, or "".
func scratchOf(paths ...string) string {
	if i := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == pluginName }); i >= 0 {
		return filepath.Dir(paths[i])
	}
	return ""
}

// scratchOfHook returns "" for an installed hook.
func scratchOfHook() string { return scratchOf(os.Getenv("CLAUDE_PLUGIN_ROOT")) }

func (Adapter) CurrentWorker() *agent.Worker {
	worker, _ := currentWorker()
	return worker
}

// currentWorker also returns the session of a teammate's lead.
func currentWorker() (worker *agent.Worker, lead string) {
	if !isInteractive() || os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" {
		return nil, ""
	}
	_, args := procs.Caller()
	if i := slices.Index(args, "--parent-session-id"); i >= 0 && i+1 < len(args) {
		return &agent.Worker{Scratch: scratchOf(args...), IsTeammate: true}, args[i+1]
	}
	dir := os.Getenv(jobVariable)
	if dir == "" {
		return nil, ""
	}
	scratch := scratchOfHook()
	if scratch == "" { // This is an installed hook, beside which a launch's may run.
		scratch = scratchOf(readJob(dir).Flags...)
	}
	return &agent.Worker{Scratch: scratch}, ""
}

// asTeammate makes the payload of a teammate's process read like that of a teammate inside its lead's.
func (p payload) asTeammate(lead string) payload {
	if p.AgentID == "" {
		p.AgentID = p.Session
	}
	p.Session, p.isTeammate = lead, p.AgentID == p.Session
	return p
}

// teammateEvent returns the event of a subagent that an event of a teammate's own session amounts to.
func (p payload) teammateEvent() string {
	switch {
	case p.Event == "SessionStart" && p.Source != "compact":
		return "SubagentStart"
	case p.Event == "SessionEnd":
		return "SubagentStop"
	}
	return p.Event
}

func (Adapter) Continues(session, transcript string) bool {
	return readJob(os.Getenv(jobVariable)).continues(session, transcript)
}

func (Adapter) SetCommandEnv(env []string) error {
	path := os.Getenv("CLAUDE_ENV_FILE")
	if path == "" {
		return nil
	}
	var script strings.Builder
	for _, entry := range env {
		script.WriteString("export " + agent.ShellQuote(entry) + "\n")
	}
	return os.WriteFile(path, []byte(script.String()), 0o600) // Each hook has a file of its own.
}

func (Adapter) BackgroundSessions(env []string, transcript string) (sessions []agent.BackgroundSession) {
	jobs := filepath.Join(configDir(env), "jobs")
	entries, _ := os.ReadDir(jobs) // It is missing until the first job.
	for _, entry := range entries {
		j := readJob(filepath.Join(jobs, entry.Name()))
		if j.SessionID == "" {
			continue
		}
		scratch := scratchOf(j.Flags...)
		sessions = append(sessions, agent.BackgroundSession{
			Session: j.SessionID, Scratch: scratch, Continues: scratch != "" && j.continues(j.SessionID, transcript), IsStopped: j.State == "stopped",
			AttachArgs: []string{"attach", entry.Name()}, StopArgs: []string{"stop", entry.Name()},
		})
	}
	return sessions
}

// isDaemon recognises the daemon, the holder of a worker's terminal, and a worker that was started in advance.
func isDaemon(args []string) bool {
	if len(args) < 3 {
		return false
	}
	program := filepath.Base(filepath.Dir(args[0])) + "/" + filepath.Base(args[0]) // The native installer names it versions/NUMBER.
	isClaude := strings.HasSuffix(program, "/claude") || strings.HasPrefix(program, "versions/")
	return args[1] == "--bg-pty-host" || args[1] == "--bg-spare" || isClaude && args[1] == "daemon" && args[2] == "run"
}
