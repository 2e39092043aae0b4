package claude

import (
	"cmp"
	"time"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

// row is one line of a transcript. The rows of the conversation form a tree by their parents.
type row struct {
	Stamp      string `json:"timestamp"`
	Type       string `json:"type"`
	Subtype    string `json:"subtype"`
	Session    string `json:"sessionId"`
	Entrypoint string `json:"entrypoint"`
	Parent     string `json:"parentUuid"`
	Sidechain  bool   `json:"isSidechain"` // set in a subagent's rows
	ForkedFrom struct {
		Session string `json:"sessionId"`
	} `json:"forkedFrom"`

	provenance
	Position struct {
		Prompt int `json:"promptIndex"` // counts only what a person typed on the screen
		Turn   int `json:"turnIndex"`
	} `json:"turnPosition"`
	Summary bool `json:"isCompactSummary"`
	Message struct {
		ID      string     `json:"id"`
		Content content    `json:"content"`
		Model   string     `json:"model"`
		Usage   tokenUsage `json:"usage"`
	} `json:"message"`
	Denial          string `json:"toolDenialKind"`
	DeniedBeforeRun bool   `json:"toolDenialBeforeRun"`

	// APIError marks a message that Claude Code wrote in place of the model's reply.
	APIError bool   `json:"isApiErrorMessage"`
	Error    string `json:"error"`
	Quota    struct {
		ResetsAt int64 `json:"resetsAt"`
	} `json:"quotaLimits"`

	Cost float64 `json:"totalCostUSD"`

	Attachment attachment `json:"attachment"`
	Operation  string     `json:"operation"`
	Content    content    `json:"content"`

	// LogicalParent is where a compaction cut the conversation.
	LogicalParent string `json:"logicalParentUuid"`
	Compaction    struct {
		Trigger string `json:"trigger"`
		// Summarized is set when only a part of the conversation was compacted.
		Summarized int   `json:"messagesSummarized"`
		TokensLeft int64 `json:"postTokens"`
	} `json:"compactMetadata"`
}

type attachment struct {
	Type string `json:"type"`

	provenance
	Prompt content `json:"prompt"`

	Condition string `json:"condition"`
	Met       bool   `json:"met"`
	Failed    bool   `json:"failed"`
	// Sentinel is set for a /goal command, and not for the evaluator's verdict.
	Sentinel bool `json:"sentinel"`

	MaxTurns int     `json:"maxTurns"`
	Budget   float64 `json:"total"`
}

// provenance says who submitted a prompt. A prompt given to -p has no origin.
type provenance struct {
	Meta   bool   `json:"isMeta"`
	Source string `json:"promptSource"`
	Origin struct {
		Kind string `json:"kind"`
	} `json:"origin"`
}

func (p provenance) byMachine() bool {
	return p.Meta || p.Source == "system" || p.Origin.Kind != "" && p.Origin.Kind != "human"
}

// content is a message's body, which Claude Code writes as a string or as a list of blocks.
type content struct {
	text string
	// result is the id of the tool call that the message answers.
	result string
	calls  []block
}

type block struct {
	Text      string `json:"text"`
	ToolUseID string `json:"tool_use_id"`

	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Input toolInput `json:"input"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	c.text = agent.Lenient[string](data)
	for _, b := range agent.Lenient[[]block](data) {
		c.text, c.result = joinLines(c.text, b.Text), cmp.Or(c.result, b.ToolUseID)
		if b.ID != "" {
			c.calls = append(c.calls, b)
		}
	}
	return nil
}

// time returns zero for an unknown format. A time.Time field would make the whole row fail to parse.
func (r row) time() time.Time {
	at, _ := time.Parse(time.RFC3339, r.Stamp)
	return at
}

// position returns the row's parent, or the session's id if the row starts the conversation.
func (r row) position() string {
	if r.startsFirstTurn() {
		return r.Session
	}
	return cmp.Or(r.Parent, r.Session)
}

// startsFirstTurn detects a prompt that replaces a rewound or withdrawn first prompt. Its parent is still the old
// prompt, so only its turnPosition shows that it is first.
func (r row) startsFirstTurn() bool { return r.Position.Prompt == 1 && r.Position.Turn == 1 }

// subagentTask returns the text of the row that opens a subagent's conversation, and "" for any other row.
func (r row) subagentTask() string {
	if r.Type == "user" && r.Sidechain && r.Parent == "" {
		return r.Message.Content.text
	}
	return ""
}

func (r row) events() []protocol.Event {
	switch r.Type {
	case "assistant":
		return assistantRow(r)
	case "user":
		return userRow(r)
	case "attachment":
		return attachmentRow(r)
	case "system":
		return systemRow(r)
	case "queue-operation":
		return queueRow(r)
	}
	return nil
}

type tokenUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t tokenUsage) total() int64 { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

func (t tokenUsage) measure(model string) protocol.Tokens {
	return protocol.Tokens{Context: t.total(), Window: windowFor(model, t.total()), Spent: t.Input + t.CacheWrite + t.Output}
}
