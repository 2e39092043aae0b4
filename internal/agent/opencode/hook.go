package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// payload has the fields of all the plugin's events. OpenCode's own structures stay raw, since they may change.
type payload struct {
	Event    string          `json:"event"`
	Session  string          `json:"session"`
	Subagent string          `json:"subagent"`
	Dir      string          `json:"dir"`
	Usage    json.RawMessage `json:"usage"`

	Source string `json:"source"`
	Parent string `json:"parent"`
	// Database is the file that has all of OpenCode's sessions.
	Database string `json:"database"`
	// Past has the prompts of a resumed or forked conversation.
	Past []struct {
		Text string `json:"text"`
		Time int64  `json:"time"`
	} `json:"past"`

	Text      string `json:"text"`
	Agent     string `json:"agent"`
	ByPlugin  bool   `json:"byPlugin"`
	OnlyAfter bool   `json:"onlyAfter"`
	// Pruned is set if the request lacks tool results that the last one had.
	Pruned bool `json:"pruned"`
	// Args are OpenCode's own arguments.
	Args []string `json:"args"`

	Tool     string          `json:"tool"`
	Call     string          `json:"call"`
	Input    json.RawMessage `json:"input"`
	Metadata json.RawMessage `json:"metadata"`
	// Servers names the MCP servers.
	Servers []string `json:"servers"`

	Error json.RawMessage `json:"error"`
	// Until is when OpenCode tries again, in milliseconds.
	Until int64 `json:"until"`
}

func (Adapter) Decode(data []byte) (agent.Hook, error) {
	var p payload
	if err := agent.Unmarshal(data, &p); err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read the payload of opencode's plugin: %w", err)
	}
	if p.Event == "" || p.Session == "" {
		return agent.Hook{}, errors.New("cannot read the payload of opencode's plugin: it lacks event or session")
	}
	used := agent.Lenient[usage](p.Usage)
	hook := agent.Hook{EventName: p.Event, Session: p.Session, Subagent: p.Subagent, Dir: p.Dir, Usage: used.contextUsage()}
	var events []protocol.Event
	hook.Point, hook.CanInjectContext, events = p.read()
	hook.Events = append(used.measured(), events...)
	if hook.Point == agent.BeforeTool || hook.Point == agent.AfterTool {
		hook.Tool, hook.Dir = p.call(), p.workDir()
	}
	return hook, nil
}

// reply is the answer that plugin.js reads.
type reply struct {
	Context  string `json:"context,omitempty"`
	Notice   string `json:"notice,omitempty"`
	Deny     string `json:"deny,omitempty"`
	SendBack string `json:"sendBack,omitempty"`
	Guidance string `json:"guidance,omitempty"`
}

func (Adapter) Encode(hook agent.Hook, answer agent.Answer) []byte {
	r := reply{Notice: answer.Notice, Deny: cmp.Or(answer.Deny, answer.Ask), SendBack: answer.SendBack, Guidance: answer.SummaryGuidance}
	if hook.CanInjectContext {
		r.Context = answer.Context
	}
	return agent.JSONLineUnlessZero(r)
}

func (p payload) read() (point agent.HookPoint, canInject bool, events []protocol.Event) {
	switch p.Event {
	case "session.start":
		return agent.SessionStart, true, p.sessionStarted()
	case "session.end":
		return agent.SessionEnd, false, event.List(event.SessionEnded(""))
	case "prompt":
		return agent.Prompt, true, event.List(p.prompted())
	case "withdrawn":
		return agent.Other, false, event.List(event.Withdrawn(p.Text))
	case "request":
		if p.Pruned {
			return agent.Other, true, event.List(event.Of(protocol.Trimmed))
		}
		return agent.Other, true, nil
	case "tool.before":
		return agent.BeforeTool, false, p.toolStarted()
	case "tool.after":
		return agent.AfterTool, true, p.toolReturned()
	case "tool.failed":
		return agent.AfterTool, false, p.toolFailed()
	case "compacting":
		return agent.BeforeCompaction, false, event.List(event.Of(protocol.Compacting))
	case "compacted":
		return agent.AfterCompaction, false, event.List(event.Reset(protocol.Compaction))
	case "subagent.start":
		return agent.SubagentStart, true, event.List(event.SubagentStarted(p.Agent, p.Text))
	case "subagent.stop":
		return agent.SubagentStop, false, event.List(event.Of(protocol.SubagentEnded))
	case "stop":
		return agent.Stop, false, event.List(event.TurnEnded(p.Text, 0))
	case "interrupted":
		return agent.Other, false, event.List(event.Of(protocol.TurnInterrupted))
	case "failed":
		return agent.Failure, false, event.List(agent.Lenient[turnError](p.Error).failed(time.Now()))
	case "retrying":
		return agent.Other, false, event.List(retrying(p.Text, time.UnixMilli(p.Until)))
	case "dialog":
		return agent.Other, false, event.List(event.DialogOpened(p.Call, p.Tool, p.Text))
	}
	return agent.Other, false, nil
}

func (p payload) sessionStarted() []protocol.Event {
	events := event.List(event.SessionStarted(""))
	events[0].Parent = p.Parent
	if p.Database != "" {
		events = append(events, event.HistoryFound(p.Database))
	}
	switch p.Source {
	case "resume":
		events = append(events, event.Reset(protocol.Resume))
	case "fork":
		events = append(events, event.Reset(protocol.Fork))
	}
	for _, past := range p.Past {
		if text := unquoteOperand(past.Text); !isMachinePrompt(text) {
			events = append(events, event.At(time.UnixMilli(past.Time), event.Transcribed("", text, false)))
		}
	}
	return events
}

func (p payload) prompted() protocol.Event {
	prompt := p.Text
	if line := syntax().Parse(p.Args); isHeadless(line) {
		prompt = strings.Replace(prompt, quoteOperands(line.Operands...), strings.Join(line.Operands, " "), 1)
	}
	return event.Prompted(prompt, p.ByPlugin || isMachinePrompt(prompt))
}

func isMachinePrompt(prompt string) bool {
	return prompt == "" || strings.HasPrefix(prompt, agent.OwnPrefix)
}

// quoteOperands returns the prompt that `opencode run` builds from its operands.
func quoteOperands(operands ...string) string {
	words := make([]string, len(operands))
	for i, word := range operands {
		words[i] = word
		if strings.Contains(word, " ") {
			words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	return strings.Join(words, " ")
}

// unquoteOperand undoes quoteOperands for an old prompt whose command line is unknown, if it had a single operand.
func unquoteOperand(prompt string) string {
	plain := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(prompt, `"`), `"`), `\"`, `"`)
	if quoteOperands(plain) == prompt {
		return plain
	}
	return prompt
}

// usage is the token count of a context's latest request.
type usage struct {
	// ID is set only the first time that the request is reported.
	ID     string
	Model  string
	Window int64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

func (u usage) spent() int64 {
	return u.Tokens.Input + u.Tokens.Cache.Write + u.Tokens.Output + u.Tokens.Reasoning
}

func (u usage) contextUsage() agent.Usage {
	return agent.Usage{Tokens: u.spent() + u.Tokens.Cache.Read, Window: u.Window, Model: u.Model}
}

func (u usage) measured() []protocol.Event {
	if u.ID == "" {
		return nil
	}
	return event.List(event.Measured(u.ID, protocol.Tokens{Context: u.contextUsage().Tokens, Window: u.Window, Spent: u.spent()}))
}

// turnError is why a turn failed, after OpenCode's own retries.
type turnError struct {
	Name string
	Data struct {
		Message         string
		StatusCode      int
		IsRetryable     bool
		ResponseBody    string
		ResponseHeaders map[string]string
	}
}

func (e turnError) failed(now time.Time) protocol.Event {
	failed := event.Failed(e.classify(), cmp.Or(e.Data.Message, e.Name))
	if failed.Reason == protocol.Limit {
		failed.Until = e.limitEnd(now)
	}
	return failed
}

func (e turnError) classify() protocol.Reason {
	switch class := agent.ClassifyStatus(e.Data.StatusCode); {
	case e.Name == "ContextOverflowError", class == protocol.TooLong:
		return protocol.TooLong
	case e.Name == "ProviderAuthError", class == protocol.Credentials,
		mentions(e.Data.Message+e.Data.ResponseBody, "insufficient_quota", "credit balance is too low"):
		return protocol.Credentials
	case class != "":
		return class
	case e.Data.IsRetryable, e.Data.StatusCode == 0 && mentions(e.Data.Message, "timed out", "connection", "unable to connect", "overloaded"):
		return protocol.Server
	}
	return ""
}

// limitEnd returns the end of the limit, or zero if the provider does not give it.
func (e turnError) limitEnd(now time.Time) time.Time {
	type body struct {
		Error struct {
			ResetsAt int64 `json:"resets_at"`
		}
	}
	if at := agent.Lenient[body]([]byte(e.Data.ResponseBody)).Error.ResetsAt; at > 0 {
		return time.Unix(at, 0).UTC()
	}
	after := e.Data.ResponseHeaders["retry-after"]
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		return now.Add(time.Duration(seconds) * time.Second)
	}
	at, _ := http.ParseTime(after) // zero if it is no date
	return at
}

// retrying reports a long wait before OpenCode's own retry. Only the message shows its cause.
func retrying(message string, until time.Time) protocol.Event {
	failed := event.FailedAndRetrying(protocol.Server, message)
	failed.Until = until
	if mentions(message, "limit", "too many requests", "quota", "usage") {
		failed.Reason = protocol.Limit
	}
	return failed
}

func mentions(message string, phrases ...string) bool {
	return text.ContainsAny(strings.ToLower(message), phrases...)
}
