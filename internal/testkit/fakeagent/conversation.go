package fakeagent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/agent"
)

// conversation is a session, or a subagent in one. Its exported fields are kept for a resume.
type conversation struct {
	*process `json:"-"`

	Session  string
	Messages []message
	Goal     string

	subagent, task, forkedFrom string
	// tokens is the size of the context after the latest reply, and totalTokens the sum of those sizes.
	tokens, totalTokens int
	// running has the background commands whose end has not been reported.
	running []*job
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	// Unsaved is set for a text that is gone after a resume.
	Unsaved bool `json:",omitempty"`
}

func userMessage(text string) message { return message{Role: "user", Content: text} }

func newID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (c *conversation) begin(source string) *conversation {
	c.add()
	must(os.WriteFile(c.dataFile("latest"), []byte(c.Session), 0o600))
	c.handle(event{kind: sessionStarted, text: source})
	return c
}

// add appends messages, and saves the conversation so that it survives a kill.
func (c *conversation) add(messages ...message) {
	c.Messages = append(c.Messages, messages...)
	if c.subagent == "" {
		// No sync: the tests do not cut the power.
		path := c.dataFile(c.Session + ".json")
		must(os.WriteFile(path+".new", toJSON(c), 0o600))
		must(os.Rename(path+".new", path))
	}
}

// handle passes an event to the dialect, and the hooks' answers to the model and the screen.
func (c *conversation) handle(e event) answer {
	answered := c.dialect.handle(c, e)
	if answered.context != "" {
		c.add(message{Role: "user", Content: answered.context, Unsaved: c.name == "opencode"})
	}
	if answered.notice != "" && c.onScreen {
		show(answered.notice)
	}
	return answered
}

func (c *conversation) mainTranscript() string { return c.dataFile(c.Session + ".jsonl") }

func (c *conversation) transcript() string {
	if c.subagent == "" {
		return c.mainTranscript()
	}
	return c.dataFile(filepath.Join(c.Session, "subagents", "agent-"+c.subagent+".jsonl"))
}

// writeTranscript adds a row to the transcript. The fields are JSON, in which each %s stands for a value.
func (c *conversation) writeTranscript(fields string, values ...any) {
	encoded := []any{toJSON(time.Now())}
	for _, value := range values {
		encoded = append(encoded, toJSON(value))
	}
	file, err := os.OpenFile(c.transcript(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(err)
	defer file.Close()
	_, err = fmt.Fprintf(file, `{"timestamp":%s,`+fields+"}\n", encoded...)
	must(err)
}

func toJSON(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	must(encoder.Encode(value))
	return bytes.TrimSpace(text.Bytes())
}

func (c *conversation) sendHook(p payload) answer {
	p.Session, p.Transcript, p.Dir, p.Subagent = c.Session, c.mainTranscript(), c.dir, c.subagent
	if c.subagent != "" {
		p.SubagentType, p.AgentTranscript = "general-purpose", c.transcript()
	}
	return c.runHooks(p.Event, toJSON(p), parseAnswer)
}

func (c *conversation) runHooks(event string, input []byte, read func(output []byte) answer) (all answer) {
	const exitBlock = 2
	for _, group := range c.hooks[event] {
		for _, h := range group.Hooks {
			if h.AsyncRewake {
				continue
			}
			cmd := exec.Command("sh", "-c", h.Command)
			if h.Args != nil {
				cmd = exec.Command(h.Command, h.Args...)
			}
			var stderr bytes.Buffer
			cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), c.signature.HelperVar+"="+c.dir), bytes.NewReader(input), &stderr
			switch output, err := cmd.Output(); {
			case err == nil:
				all = all.merge(read(output))
			case h.OnFailure == "block", cmd.ProcessState.ExitCode() == exitBlock:
				all.block += cmp.Or(stderr.String(), "The hook failed: "+err.Error())
			}
		}
	}
	return all
}

// fullTokens is the size at which a context is compacted.
const fullTokens = 900_000

// submit works on a prompt, and returns the last message. A /goal takes turns until it is met.
func (c *conversation) submit(ctx context.Context, prompt string) (result string, err error) {
	kind := prompted
	if goal, found := strings.CutPrefix(prompt, "/goal "); found {
		c.Goal, kind, prompt = goal, goalSet, goal
	}
	c.addPrompt(kind, prompt)
	for {
		result, err = c.turn(ctx)
		if problem, ok := errors.AsType[*failure](err); ok {
			return "", exitStatus(cmp.Or(c.handle(event{kind: failed, failure: problem}).exit, 1))
		}
		if err != nil {
			c.handle(event{kind: interrupted})
			return "", err
		}
		c.evaluateGoal(ctx)
		if c.Goal == "" {
			return result, nil
		}
		c.add(userMessage("Go on with the goal."))
	}
}

func (c *conversation) addPrompt(kind eventKind, text string) {
	c.add(userMessage(text))
	c.handle(event{kind: kind, text: text})
}

// evaluateGoal clears the goal if it is met. Codex has no evaluator: its model calls update_goal.
func (c *conversation) evaluateGoal(ctx context.Context) {
	if c.Goal == "" || c.name == "codex" {
		return
	}
	question := append(slices.Clip(c.Messages), userMessage(c.Goal))
	verdict, err := c.askModel(ctx, request{System: "You are evaluating a stop-condition hook", Messages: question})
	if err == nil && agent.Lenient[struct{ OK bool }]([]byte(verdict.text)).OK {
		c.Goal = ""
		c.handle(event{kind: goalMet})
	}
}

// turn asks the model for steps until it stops and the hooks let it.
func (c *conversation) turn(ctx context.Context) (lastMessage string, err error) {
	for sentBack := false; ; {
		if c.tokens >= fullTokens {
			c.compact(ctx, "auto")
		}
		next, err := c.nextStep(ctx)
		if err != nil {
			return "", err
		}
		if next.call != nil {
			c.useTool(ctx, next.call)
			continue
		}
		if c.subagent != "" {
			return next.text, nil
		}
		if c.onScreen {
			show(next.text)
		}
		answered := c.handle(event{kind: stopping, text: next.text, sentBack: sentBack})
		sentBack = true
		switch {
		case answered.block == "":
			return next.text, nil
		case answered.blockIsPrompt:
			c.addPrompt(prompted, answered.block)
		default:
			c.add(userMessage(answered.block))
		}
	}
}

func (c *conversation) nextStep(ctx context.Context) (reply, error) {
	edited := c.handle(event{kind: requesting}).request
	if edited == nil {
		edited = c.Messages
	}
	next, err := c.askModel(ctx, request{Messages: edited, Tools: make([]struct{}, 1)})
	if err != nil {
		return next, err
	}
	text := next.text
	if next.call != nil {
		text = string(next.call.Input)
	}
	c.tokens, c.totalTokens = next.tokens, c.totalTokens+next.tokens
	c.add(message{Role: "model", Content: text})
	c.handle(event{kind: replied, text: text, tokens: next.tokens, call: next.call})
	return next, nil
}

func (c *conversation) compact(ctx context.Context, trigger string) {
	guidance := c.handle(event{kind: compacting, text: trigger}).guidance
	order := userMessage("Now create a detailed summary of the conversation.\n" + guidance)
	summary, err := c.askModel(ctx, request{Messages: append(c.Messages, order)})
	must(err)
	c.Messages, c.tokens = nil, 0
	c.add(userMessage(summary.text))
	c.handle(event{kind: compacted, text: trigger})
}

// useTool runs a call unless a hook blocks it. A tool that the agent does not know does nothing.
func (c *conversation) useTool(ctx context.Context, call *call) {
	reason := c.handle(event{kind: toolStarting, call: call}).block
	if reason != "" {
		c.add(userMessage(reason))
		return
	}
	switch {
	case call.background && call.command != "":
		c.running = append(c.running, c.startCommand(context.Background(), call))
	case call.command != "":
		c.startCommand(ctx, call).finish()
	case call.task != "":
		call.subagent = c.startSubagent(call.task)
	case call.Name == "update_goal":
		c.Goal = ""
	}
	result := call.output
	if call.exit != 0 {
		result += fmt.Sprint("\nProcess exited with code ", call.exit)
	}
	c.add(userMessage(result))
	c.handle(event{kind: toolEnded, call: call})
	c.reportBackgroundEnds()
}

type job struct {
	call *call
	cmd  *exec.Cmd
	// output is a file, since a daemon would keep a pipe open.
	output *os.File
	done   chan struct{}
}

func (c *conversation) startCommand(ctx context.Context, call *call) *job {
	output, err := os.CreateTemp(c.dataFile(""), "output")
	must(err)
	j := &job{call, exec.CommandContext(ctx, "bash", "-c", call.command), output, make(chan struct{})}
	j.cmd.Env, j.cmd.Stdout, j.cmd.Stderr = append(os.Environ(), c.signature.CommandVar+"="+c.Session), output, output
	j.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(errors.Join(os.Remove(output.Name()), j.cmd.Start()))
	go func() {
		defer close(j.done)
		_ = j.cmd.Wait() // finish reads the exit status.
	}()
	return j
}

// finish waits for the command, and stores the result in its call.
func (j *job) finish() {
	<-j.done
	defer j.output.Close()
	kept := make([]byte, 64<<10)
	n, _ := j.output.ReadAt(kept, 0) // Shorter output gives io.EOF.
	j.call.output, j.call.exit = string(kept[:n]), j.cmd.ProcessState.ExitCode()
}

func (c *conversation) reportBackgroundEnds() {
	c.running = slices.DeleteFunc(c.running, func(j *job) bool {
		if j.cmd.Process.Signal(syscall.Signal(0)) == nil {
			return false
		}
		j.finish()
		c.handle(event{kind: backgroundEnded, call: j.call})
		return true
	})
}

// startSubagent lets a subagent work beside its parent, and returns its id.
func (c *conversation) startSubagent(task string) (id string) {
	sub := &conversation{process: c.process, Session: c.Session, subagent: newID(), task: task}
	sub.add(userMessage(task))
	sub.handle(event{kind: subagentStarted, text: task})
	c.subagents.Go(func() {
		_, err := sub.turn(context.Background())
		must(err)
		sub.handle(event{kind: subagentEnded})
	})
	return sub.subagent
}

// request has the form of Anthropic's Messages API, which every dialect uses here.
type request struct {
	System   string     `json:"system,omitempty"`
	Messages []message  `json:"messages"`
	Tools    []struct{} `json:"tools,omitempty"`
}

type reply struct {
	text   string
	call   *call
	tokens int
}

// askModel sends a request to the scripted model. An API error is a *failure.
func (c *conversation) askModel(ctx context.Context, r request) (reply, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", bytes.NewReader(toJSON(r)))
	must(err)
	post.Header.Set("X-Claude-Code-Agent-Id", c.subagent)
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	var body struct {
		Content []struct {
			Text string
			call
		}
		Usage struct {
			Input int `json:"input_tokens"`
		}
		Error struct {
			Message  string
			ResetsAt int64 `json:"resets_at"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil {
		return reply{}, err
	}
	if response.StatusCode != http.StatusOK {
		return reply{}, &failure{response.StatusCode, body.Error.Message, time.Unix(body.Error.ResetsAt, 0)}
	}
	next := reply{text: body.Content[0].Text, tokens: body.Usage.Input}
	if call := &body.Content[0].call; call.Name != "" {
		input := agent.Lenient[struct {
			Command, Prompt, Message string
			Background               bool `json:"run_in_background"`
		}](call.Input)
		next.call, call.command, call.background = call, input.Command, input.Background
		if call.Name == "Agent" || call.Name == "spawn_agent" {
			call.task = cmp.Or(input.Prompt, input.Message)
		}
	}
	return next, nil
}
