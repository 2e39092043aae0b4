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
	"regexp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief/recall"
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
	compactions      []compaction
	err              error
}

// compaction is what the agent had after one, and what it went on to need.
type compaction struct {
	summary, brief string
	needed         []string
	recalled       []bool // for each needed detail, whether one search showed it
}

type toolInput struct {
	Command string `json:"command,omitempty"`
	File    string `json:"file_path,omitempty"`
}

type answer struct{ PermissionDecision, AdditionalContext string }

type payload struct {
	Event      string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Dir        string          `json:"cwd"`
	Transcript string          `json:"transcript_path"`
	Mode       string          `json:"permission_mode"`
	Source     string          `json:"source,omitempty"`
	Prompt     string          `json:"prompt,omitempty"`
	Tool       string          `json:"tool_name,omitempty"`
	Call       string          `json:"tool_use_id,omitempty"`
	Input      toolInput       `json:"tool_input"`
	Message    string          `json:"last_assistant_message,omitempty"`
	Response   json.RawMessage `json:"tool_response,omitempty"`
	Error      string          `json:"error,omitempty"`
}

// play returns the journal that a session leaves, and its compactions.
func play(s *session) (events []protocol.Event, compactions []compaction, err error) {
	temp, err := os.MkdirTemp("", "reanchor-replay-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(temp)
	p := &player{session: s, repo: filepath.Join(temp, "repo"), transcript: filepath.Join(temp, "transcript.jsonl"), open: map[string]payload{}}
	run, err := p.launch(store.StateDir{Dir: filepath.Join(temp, "state")})
	if err != nil {
		return nil, nil, err
	}
	p.send(payload{Event: "SessionStart", Source: "startup"})
	for i := range s.steps {
		p.playStep(i)
	}
	p.send(payload{Event: "SessionEnd"})
	_, err = run.Journal().Read(0, func(e protocol.Event) { events = append(events, e) })
	return events, p.compactions, errors.Join(p.err, err)
}

// launch records an attended launch with the default settings, in a new repository.
func (p *player) launch(stateDir store.StateDir) (store.Run, error) {
	if err := p.createRepository(); err != nil {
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

// filler is a tracked file. It is changed during a compaction, so that the diff takes its whole share of the brief.
const filler = "filler"

func (p *player) createRepository() error {
	git := func(args ...string) error {
		command := exec.CommandContext(context.Background(), "git", args...)
		command.Dir = p.repo
		return spawn.Run(command)
	}
	return cmp.Or(os.Mkdir(p.repo, 0o700), p.setFiller(""), git("init", "-q", "-b", "main"), git("add", filler),
		git("-c", "user.name=replay", "-c", "user.email=replay@example.com", "commit", "-q", "--no-gpg-sign", "--no-verify", "-m", "start"))
}

func (p *player) setFiller(content string) error {
	return os.WriteFile(filepath.Join(p.repo, filler), []byte(content), 0o600)
}

func (p *player) compact(at int) {
	summary := p.steps[at].text
	p.send(payload{Event: "PreCompact"})
	if p.agent == "claude" {
		p.send(payload{Event: "SubagentStop", Message: "<summary>" + p.inRepo(summary) + "</summary>"})
	}
	p.err = errors.Join(p.err, p.setFiller(strings.Repeat("a changed line of text\n", 400)))
	brief := p.send(payload{Event: "SessionStart", Source: "compact"}).AdditionalContext
	p.err = errors.Join(p.err, p.setFiller(""))
	done := compaction{summary: p.relative(summary), brief: strings.ReplaceAll(brief, p.repo, p.dir), needed: p.neededDetails(at)}
	history := recall.OfTranscript(p.agent, p.transcript, p.repo)
	for _, detail := range done.needed {
		results := history.Search(recall.Query{Words: []string{detail}}).Results
		done.recalled = append(done.recalled, slices.ContainsFunc(results, func(r recall.Result) bool { return strings.Contains(r.Excerpt, detail) }))
	}
	p.compactions = append(p.compactions, done)
}

func (p *player) playStep(at int) {
	switch next := p.steps[at]; next.kind {
	case prompted:
		p.send(payload{Event: "UserPromptSubmit", Prompt: next.text})
	case stopped:
		p.send(payload{Event: "Stop", Message: next.text})
	case compacted:
		p.compact(at)
	case written:
		p.addToTranscript(p.inRepo(next.text))
	case toolStarted:
		p.startTool(next)
	case toolEnded:
		p.endTool(next)
	case toolRefused, said: // No hook follows.
	}
}

func (p *player) startTool(next step) {
	if next.gitBranch != "" && next.gitBranch != "HEAD" {
		p.err = errors.Join(p.err, os.WriteFile(filepath.Join(p.repo, ".git", "HEAD"), []byte("ref: refs/heads/"+next.gitBranch+"\n"), 0o600))
	}
	call := payload{Event: "PreToolUse", Tool: next.tool, Call: next.id, Dir: p.inRepo(next.dir)}
	call.Input = toolInput{p.inRepo(next.text), p.inRepo(next.file)}
	if p.send(call).PermissionDecision == "deny" { // An agent without a dialog asks in words, and tries again.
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
		if call.Input.Command != "" { // Newer versions write this line, from which the hook learns the exit status.
			const ended = `{"timestamp":"","type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution",` +
				`"id":%s,"command":["sh","-c",%s],"cwd":%s,"status":"completed","exit_code":%d,"aggregated_output":%s}}}`
			id, command, dir := agent.QuoteJSON(next.id), agent.QuoteJSON(call.Input.Command), agent.QuoteJSON(cmp.Or(call.Dir, p.repo))
			defer p.addToTranscript(fmt.Sprintf(ended, id, command, dir, next.exit, output))
		}
	case next.exit != 0:
		call.Event, call.Error = "PostToolUseFailure", fmt.Sprintf("Exit code %d\n%s", next.exit, next.text)
	default:
		call.Response = []byte(`{"stdout":` + output + `}`)
	}
	p.send(call)
}

var timestamp = regexp.MustCompile(`"timestamp": ?"[^"]*"`)

// addToTranscript writes a line with the present time, as the journal has that too.
func (p *player) addToTranscript(line string) {
	line = timestamp.ReplaceAllLiteralString(line, `"timestamp":"`+time.Now().UTC().Format(time.RFC3339Nano)+`"`)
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

func (p *player) send(hook payload) answer {
	hook.Session, hook.Transcript, hook.Mode, hook.Dir = "replay", p.transcript, "default", cmp.Or(hook.Dir, p.repo)
	var out bytes.Buffer
	p.err = cmp.Or(p.err, recovery.Hook(p.agent, bytes.NewReader(agent.JSONLine(hook)), &out))
	return agent.Lenient[struct {
		Answer answer `json:"hookSpecificOutput"`
	}](out.Bytes()).Answer
}
