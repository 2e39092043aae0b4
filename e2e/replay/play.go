package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/spawn"
	"reanchor/protocol"
	"reanchor/recovery"
)

// player sends one session's hooks.
type player struct {
	*session
	repo, transcript string
	open             map[string]payload // the tool calls that have started
	err              error
}

type payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	Mode       string `json:"permission_mode"`
	Source     string `json:"source,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
	Tool       string `json:"tool_name,omitempty"`
	Call       string `json:"tool_use_id,omitempty"`
	Input      struct {
		Command string `json:"command,omitempty"`
	} `json:"tool_input"`
	Response json.RawMessage `json:"tool_response,omitempty"`
	Error    string          `json:"error,omitempty"`
}

// play returns the journal that a session leaves.
func play(s *session) (events []protocol.Event, err error) {
	temp, err := os.MkdirTemp("", "reanchor-replay-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	p := &player{session: s, repo: filepath.Join(temp, "repo"), transcript: filepath.Join(temp, "transcript.jsonl"), open: map[string]payload{}}
	run, err := p.launch(store.StateDir{Dir: filepath.Join(temp, "state")})
	if err != nil {
		return nil, err
	}
	p.send(payload{Event: "SessionStart", Source: "startup"})
	for _, next := range s.steps {
		p.playStep(next)
	}
	p.send(payload{Event: "SessionEnd"})
	_, err = run.Journal().Read(0, func(e protocol.Event) { events = append(events, e) })
	return events, errors.Join(p.err, err)
}

// launch records an attended launch with the default settings, in a new repository.
func (p *player) launch(stateDir store.StateDir) (store.Run, error) {
	if err := spawn.Run(exec.CommandContext(context.Background(), "git", "init", "-q", "-b", "main", p.repo)); err != nil {
		return store.Run{}, fmt.Errorf("cannot create a repository: %w", err)
	}
	run, err := stateDir.NewRun()
	if err != nil {
		return run, err
	}
	launch, err := stateDir.NewLaunch(run)
	if err != nil {
		return run, err
	}
	for name, value := range map[string]string{
		store.LaunchVariable: launch.Dir, "XDG_CONFIG_HOME": stateDir.Dir, "CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "1",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	settings, _ := config.Load(p.repo)
	launched := protocol.Launch{ID: launch.ID(), Agent: p.agent, Command: []string{p.agent}, Dir: p.repo, Worktree: p.repo, Config: settings.Freeze()}
	return run, errors.Join(err, launch.SaveConfig(settings), run.Record(event.Launched(&launched)))
}

func (p *player) playStep(next step) {
	switch next.kind {
	case prompted:
		p.send(payload{Event: "UserPromptSubmit", Prompt: next.text})
	case stopped:
		p.send(payload{Event: "Stop"})
	case compacted:
		p.send(payload{Event: "PreCompact"})
		p.send(payload{Event: "SessionStart", Source: "compact"})
	case toolStarted:
		p.startTool(next)
	case toolEnded:
		p.endTool(next)
	case toolRefused: // No hook follows.
	}
}

func (p *player) startTool(next step) {
	if next.gitBranch != "" && next.gitBranch != "HEAD" {
		p.err = errors.Join(p.err, os.WriteFile(filepath.Join(p.repo, ".git", "HEAD"), []byte("ref: refs/heads/"+next.gitBranch+"\n"), 0o600))
	}
	call := payload{Event: "PreToolUse", Tool: next.tool, Call: next.id, Dir: p.inRepo(next.dir)}
	call.Input.Command = p.inRepo(next.text)
	if p.send(call) == "deny" { // An agent without a dialog asks in words, and tries again.
		p.send(payload{Event: "UserPromptSubmit", Prompt: "yes"})
		p.send(call)
	}
	p.open[next.id] = call
}

func (p *player) endTool(next step) {
	call, started := p.open[next.id]
	if !started {
		return
	}
	delete(p.open, next.id)
	call.Event = "PostToolUse"
	output := agent.QuoteJSON(next.text)
	switch {
	case p.agent == "codex":
		call.Response = []byte(output)
		const ended = `{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":%s,"exit_code":%d,"aggregated_output":%s}}}`
		defer p.addToTranscript(fmt.Sprintf(ended, agent.QuoteJSON(next.id), next.exit, output))
	case next.exit != 0:
		call.Event, call.Error = "PostToolUseFailure", fmt.Sprintf("Exit code %d\n%s", next.exit, next.text)
	default:
		call.Response = []byte(`{"stdout":` + output + `}`)
	}
	p.send(call)
}

// addToTranscript writes the line from which the hook learns the exit status of a command of Codex.
func (p *player) addToTranscript(line string) {
	file, err := os.OpenFile(p.transcript, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = file.WriteString(line + "\n")
		err = errors.Join(err, file.Close())
	}
	p.err = errors.Join(p.err, err)
}

// inRepo replaces the session's directory with the repository that it is played in.
func (p *player) inRepo(text string) string {
	if len(p.dir) < 2 {
		return text
	}
	return strings.ReplaceAll(text, p.dir, p.repo)
}

// send returns the guard's decision, if there is one.
func (p *player) send(hook payload) string {
	hook.Session, hook.Transcript, hook.Mode, hook.Dir = "replay", p.transcript, "default", cmp.Or(hook.Dir, p.repo)
	var out bytes.Buffer
	p.err = cmp.Or(p.err, recovery.Hook(p.agent, bytes.NewReader(agent.JSONLine(hook)), &out))
	return agent.Lenient[struct {
		Answer struct{ PermissionDecision string } `json:"hookSpecificOutput"`
	}](out.Bytes()).Answer.PermissionDecision
}
