package fakemodel

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	defaultTokens = 1000
	outputTokens  = 10
	// fullTokens is past every agent's threshold for compaction.
	fullTokens = 990_000
)

// Reply is the model's answer to one request.
type Reply struct {
	text string

	command    string
	background bool
	namespace  string
	tool       string
	input      any

	status   int
	apiError APIError
	header   http.Header
	hang     bool

	tokens int
	before func()
	lazy   func() Reply
}

// APIError is the body of a failure.
type APIError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// ResetsAt is the Unix time at which a usage limit ends.
	ResetsAt int64 `json:"resets_at,omitempty"`
}

// Say ends the turn with text.
func Say(text string) Reply { return Reply{text: text, tokens: defaultTokens} }

// Shell runs a command with the agent's shell tool.
func Shell(command string) Reply { return Reply{command: command, tokens: defaultTokens} }

// Background runs a command with the agent's shell tool, which returns while it still runs.
func Background(command string) Reply {
	return Reply{command: command, background: true, tokens: defaultTokens}
}

// Tool calls a tool. The input is sent as JSON, except that a free-form tool takes a string.
func Tool(name string, input any) Reply {
	return Reply{tool: name, input: input, tokens: defaultTokens}
}

// Fail answers with an HTTP error. The header may be nil.
func Fail(status int, problem APIError, header http.Header) Reply {
	return Reply{status: status, apiError: problem, header: header}
}

// Hang never answers.
func Hang() Reply { return Reply{hang: true} }

// Lazy computes the reply when its request arrives.
func Lazy(reply func() Reply) Reply { return Reply{lazy: reply} }

func (r Reply) InNamespace(namespace string) Reply {
	r.namespace = namespace
	return r
}

// Tokens reports that the context holds n tokens.
func (r Reply) Tokens(n int) Reply {
	r.tokens = n
	return r
}

// Full reports a full context, so that the agent compacts before its next request.
func (r Reply) Full() Reply { return r.Tokens(fullTokens) }

// Before calls f before the reply is sent. It may block: other requests are still served.
func (r Reply) Before(f func()) Reply {
	r.before = f
	return r
}

// Script chooses the reply to a request. It may be called from several goroutines.
type Script func(Request) Reply

func Always(reply Reply) Script { return func(Request) Reply { return reply } }

// Sequence returns the replies in order, and from then on ends each turn.
func Sequence(replies ...Reply) Script {
	var mu sync.Mutex
	return func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return Say("Finished.")
		}
		next := replies[0]
		replies = replies[1:]
		return next
	}
}

// SubscriptionEnv returns the variables that UsageLimit needs, because Claude Code has no usage limit under an API key.
func SubscriptionEnv() []string {
	return []string{"ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-dummy"}
}

// UsageLimit answers that the five-hour limit, or else the weekly one, is reached until reset.
func UsageLimit(reset time.Time) Reply {
	claim := "five_hour"
	if time.Until(reset) > 5*time.Hour {
		claim = "seven_day"
	}
	header := http.Header{}
	header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
	header.Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(reset.Unix(), 10))
	header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", claim)
	// OpenCode reads this header, and Gemini CLI the message.
	left := max(time.Until(reset), 0).Round(time.Second)
	header.Set("Retry-After", strconv.Itoa(int(left.Seconds())))
	message := "The usage limit has been reached. Please retry in " + left.String() + "."
	return Fail(http.StatusTooManyRequests, APIError{Type: "usage_limit_reached", Message: message, ResetsAt: reset.Unix()}, header)
}

type Kind string

const (
	Main      Kind = "main"      // the next step of a conversation
	Compact   Kind = "compact"   // the summary that replaces a conversation
	Evaluator Kind = "evaluator" // whether a /goal is met
	Side      Kind = "side"      // a title and the like
)

type Request struct {
	Kind     Kind
	Subagent string   // the subagent that asks, or "" for the main conversation
	Messages []string // the conversation, without the system prompt and the tools' schemas
	Body     []byte

	model    string
	stream   bool
	opencode bool     // OpenCode's tools have other names
	tools    []string // those that Codex lets the model call directly
}

func (r Request) Text() string { return strings.Join(r.Messages, "\n") }

// Requests is a record of requests, oldest first.
type Requests []Request

func (rs Requests) Of(kind Kind) Requests {
	return rs.where(func(r Request) bool { return r.Kind == kind })
}

// Parent returns the main conversation's requests.
func (rs Requests) Parent() Requests {
	return rs.where(func(r Request) bool { return r.Subagent == "" })
}

func (rs Requests) Subagents() Requests {
	return rs.where(func(r Request) bool { return r.Subagent != "" })
}

// AfterCompaction returns each conversation's first Main request after each of its compactions.
func (rs Requests) AfterCompaction() Requests {
	compacted := map[string]bool{}
	return rs.where(func(r Request) bool {
		first := r.Kind == Main && compacted[r.Subagent]
		if r.Kind == Main || r.Kind == Compact {
			compacted[r.Subagent] = r.Kind == Compact
		}
		return first
	})
}

func (rs Requests) where(keep func(Request) bool) (kept Requests) {
	for _, r := range rs {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// lastMessagesContain reports whether one of the last two messages contains phrase. An agent may
// follow its instruction with a reminder.
func lastMessagesContain(messages []string, phrase string) bool {
	return strings.Contains(strings.Join(messages[max(0, len(messages)-2):], "\n"), phrase)
}

// content is the text of what the APIs send as either a string or a list of blocks.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []struct {
		Text    string
		Input   json.RawMessage
		Content content
	}
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = block.Text + string(block.Input) + string(block.Content)
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}
