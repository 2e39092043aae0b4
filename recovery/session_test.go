package recovery

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/guard/protect"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// session plays Claude Code's side of the hooks.
type session struct {
	*testing.T
	agent, id, dir string
	run            store.Run
	launch         store.Launch
	// mode is the permission mode of each tool call.
	mode  string
	calls int
}

type payload struct {
	Event    string          `json:"hook_event_name"`
	Session  string          `json:"session_id"`
	Dir      string          `json:"cwd"`
	Subagent string          `json:"agent_id,omitempty"`
	Source   string          `json:"source,omitempty"`
	Prompt   string          `json:"prompt,omitempty"`
	Tool     string          `json:"tool_name,omitempty"`
	Call     string          `json:"tool_use_id,omitempty"`
	Input    toolInput       `json:"tool_input"`
	Response json.RawMessage `json:"tool_response,omitempty"`
	Error    string          `json:"error,omitempty"`
	Message  string          `json:"last_assistant_message,omitempty"`

	Transcript string `json:"transcript_path,omitempty"`
	Mode       string `json:"permission_mode,omitempty"`
}

var (
	startup   = payload{Event: "SessionStart", Source: "startup"}
	compacted = payload{Event: "SessionStart", Source: "compact"}
	resumed   = payload{Event: "SessionStart", Source: "resume"}
)

type toolInput struct {
	Command string `json:"command,omitempty"`
	Path    string `json:"file_path,omitempty"`
}

type reply struct {
	Notice   string `json:"systemMessage"`
	SendBack string `json:"reason"`
	Specific struct {
		Context  string `json:"additionalContext"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
	} `json:"hookSpecificOutput"`
	err error
}

// newLaunch records a launch of the agent in a new repository. No hook has run in it yet.
func newLaunch(t *testing.T, agent string, files map[string]string, flags ...string) *session {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	s := &session{T: t, agent: agent, id: "session", dir: fixture.Repo(t, files)}
	s.relaunch(store.StateDir{Dir: t.TempDir()}, flags...)
	return s
}

// newSession starts a session of Claude Code in a new repository, launched with the flags.
func newSession(t *testing.T, files map[string]string, flags ...string) *session {
	t.Helper()
	s := newLaunch(t, "claude", files, flags...)
	s.send(startup)
	return s
}

func (s *session) relaunch(stateDir store.StateDir, flags ...string) {
	s.Helper()
	c, _ := config.Load(s.dir)
	fixture.Must(s, config.Flags(&c).Parse(flags))
	var err error
	s.run, err = stateDir.NewRun()
	fixture.Must(s, err)
	s.launch, err = stateDir.NewLaunch(s.run)
	fixture.Must(s, err)
	fixture.Must(s, s.launch.SaveConfig(c))
	s.record(event.Launched(&protocol.Launch{
		ID: s.launch.ID(), Agent: s.agent, Command: []string{s.agent}, Dir: s.dir, Worktree: s.dir,
		Goal: c.Goal, Pins: c.Pins, Config: c.Freeze(), Protected: protect.PlaceOf(s.Context(), s.dir).OfLaunch(c.Protect, c.Pins),
	}))
	s.Setenv(store.LaunchVariable, s.launch.Dir)
}

// sendTo sends a payload to one of the package's entry points, and decodes the answer.
func (s *session) sendTo(hook func(string, io.Reader, io.Writer) error, id string, p payload) (r reply) {
	p.Session, p.Dir = id, s.dir
	data, _ := json.Marshal(p)
	var out bytes.Buffer
	r.err = hook(s.agent, bytes.NewReader(data), &out)
	if out.Len() > 0 && p.Event != "PreCompact" {
		if err := json.Unmarshal(out.Bytes(), &r); err != nil {
			s.Errorf("%v in %s", err, &out)
		}
	}
	return r
}

// try sends a hook that may fail.
func (s *session) try(p payload) reply { return s.sendTo(Hook, s.id, p) }

func (s *session) send(p payload) reply {
	s.Helper()
	r := s.try(p)
	fixture.Must(s, r.err)
	return r
}

// sendFields sends a hook with the given fields of JSON, and returns the answer as it was written.
func (s *session) sendFields(fields string) string {
	s.Helper()
	var out strings.Builder
	fixture.Must(s, Hook(s.agent, strings.NewReader(fmt.Sprintf(`{"session_id":%q,"cwd":%q,%s}`, s.id, s.dir, fields)), &out))
	return out.String()
}

func (s *session) prompt(text string) reply {
	s.Helper()
	return s.send(payload{Event: "UserPromptSubmit", Prompt: text})
}

// compact sends the hooks of a compaction, and returns the brief.
func (s *session) compact() string {
	s.Helper()
	s.send(payload{Event: "PreCompact"})
	brief := s.send(compacted).Specific.Context
	s.send(payload{Event: "PostCompact"})
	return brief
}

func (s *session) toolCall(event, command string) payload {
	return payload{Event: event, Tool: "Bash", Call: fmt.Sprint("call", s.calls), Input: toolInput{Command: command}, Mode: s.mode}
}

func (s *session) begin(command string) reply {
	s.Helper()
	s.calls++
	return s.send(s.toolCall("PreToolUse", command))
}

func (s *session) end(command string, exit int, output string) {
	s.Helper()
	p := s.toolCall("PostToolUseFailure", command)
	p.Error = fmt.Sprintf("Exit code %d\n%s", exit, output)
	if exit == 0 {
		p.Event, p.Error, p.Response = "PostToolUse", "", fmt.Appendf(nil, `{"stdout":%q}`, output)
	}
	s.send(p)
}

// ran reports a command and its result, without running it.
func (s *session) ran(command string, exit int, output string) {
	s.Helper()
	s.begin(command)
	s.end(command, exit, output)
}

func (s *session) edit(name, content string) {
	s.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(s.dir, name)
	}
	s.send(payload{Event: "PreToolUse", Tool: "Write", Input: toolInput{Path: name}})
	fixture.Write(s, name, content)
	s.send(payload{Event: "PostToolUse", Tool: "Write", Input: toolInput{Path: name}, Response: []byte("{}")})
}

func (s *session) journal() string { return fixture.ReadFile(s, s.run.Journal().Path) }

func (s *session) record(events ...protocol.Event) {
	s.Helper()
	fixture.Must(s, s.run.Record(events...))
}

// want is like fixture.WantText, with the pieces in any order.
func (s *session) want(text string, pieces ...string) {
	s.Helper()
	for _, piece := range pieces {
		fixture.WantText(s, text, piece)
	}
}

// sendInstalled sends a hook of the session id, as if installed in the agent's own settings.
func (s *session) sendInstalled(id string, p payload) reply {
	s.Helper()
	s.Setenv(store.StateDirVariable, s.run.Store().Dir)
	r := s.sendTo(InstalledHook, id, p)
	fixture.Must(s, r.err)
	return r
}

// setAgentProcess makes a process other than the hooks' caller the run's agent.
func (s *session) setAgentProcess(id protocol.ProcessID) {
	process := protocol.Process{ProcessID: id}
	s.record(event.AgentStarted(process), protocol.Event{Kind: protocol.SessionStarted, Session: s.id, Process: &process})
}

func (s *session) runCount() int {
	entries, err := s.run.Store().List()
	fixture.Must(s, err)
	return len(entries)
}

// wantDecision tries a command, and checks the guard's decision: deny, ask or none.
func (s *session) wantDecision(decision, command string) reply {
	s.Helper()
	s.calls++
	r := s.try(s.toolCall("PreToolUse", command))
	if r.Specific.Decision != decision {
		s.Errorf("%s: got %q, want %q (%s)", command, r.Specific.Decision, decision, r.Specific.Reason)
	}
	return r
}

func (s *session) stop() reply {
	s.Helper()
	return s.send(payload{Event: "Stop", Message: "All tests pass."})
}

func (s *session) wantStop() reply {
	s.Helper()
	r := s.stop()
	if r.SendBack != "" {
		s.Errorf("got a send-back, want none:\n%s", r.SendBack)
	}
	return r
}

// slowReader is an agent that does something else before it reads a hook's answer.
type slowReader struct {
	strings.Builder
	meanwhile func()
}

func (r *slowReader) Write(answer []byte) (int, error) {
	r.meanwhile()
	return r.Builder.Write(answer)
}

// answerSlowly returns the answer to a PreToolUse hook, and calls meanwhile just before reading it.
func (s *session) answerSlowly(meanwhile func()) string {
	out := slowReader{meanwhile: meanwhile}
	in := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":%q,"cwd":%q,"tool_name":"Grep"}`, s.id, s.dir)
	if err := Hook("claude", strings.NewReader(in), &out); err != nil {
		s.Error(err)
	}
	return out.String()
}
