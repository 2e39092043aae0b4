package fakeagent

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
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
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	must(encoder.Encode(value))
	return []byte(strings.TrimSuffix(text.String(), "\n"))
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
