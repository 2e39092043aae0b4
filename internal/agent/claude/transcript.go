package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const (
	// maxHead exceeds the longest subagent task that a model can write.
	maxHead = 2 << 20
	// maxEnd exceeds the size of a reply and its tool results, unless they are images.
	maxEnd = 2 << 20
	// maxTail is how much of a background command's output is kept.
	maxTail = 16 << 10
)

func (Adapter) ParseTranscriptLine(line []byte) []protocol.Event {
	if !mayHaveEvents(line) {
		return nil
	}
	r := agent.Lenient[row](line)
	events := r.events()
	for i := range events {
		events[i].Time = r.time()
	}
	return events
}

// mayHaveEvents cheaply rejects the bulk of a transcript: tool results and copies of requests. Quotes inside a
// JSON string are escaped, so a message's text cannot match.
func mayHaveEvents(line []byte) bool {
	has := func(mark string) bool { return bytes.Contains(line, []byte(mark)) }
	if has(`"type":"user"`) {
		return !has(`"tool_use_id":`) || has(`"toolDenialKind":`) || has(rejectedPrefix) || has(`"source":"user_`)
	}
	return slices.ContainsFunc([]string{
		`"goal_status"`, `"queued_command"`, `"queue-operation"`, `"local_command"`, `compact_boundary"`,
		`"type":"assistant"`, `"informational"`, `"max_turns_reached"`,
	}, has)
}

func assistantRow(r row) []protocol.Event {
	switch {
	case r.APIError && !r.Sidechain:
		failed := failure(r.Error, r.Message.Content.text, r.time())
		if failed.Reason == protocol.Limit && r.Quota.ResetsAt > 0 {
			failed.Until = time.Unix(r.Quota.ResetsAt, 0).UTC()
		}
		return append(event.List(failed), limitMenu(r, failed)...)
	case r.Message.Usage.total() > 0:
		return event.List(event.Measured(r.Message.ID, r.Message.Usage.measure(r.Message.Model)))
	}
	return nil
}

func userRow(r row) []protocol.Event {
	text := r.Message.Content.text
	switch {
	case r.Message.Content.result != "":
		return append(permissionWords(r), deniedCall(r)...)
	case r.subagentTask() != "":
		return event.List(event.SubagentStarted("", r.subagentTask()))
	case r.Summary:
		return nil
	case r.PlanFeedback != "":
		return event.List(event.ReadLate(r.position(), event.Answered("Implement this plan?", r.PlanFeedback)))
	case r.Meta && skillBody(text) != nil:
		return skillBody(text)
	case r.Sidechain:
		return nil
	case r.Source != "":
		return transcribed(r, r.provenance, text) // It was submitted, whatever it looks like.
	case startsWithAny(text, "<command-message>"):
		return transcribed(r, r.provenance, slashCommand(text))
	case startsWithAny(text, "<command-name>", "<local-command-caveat>", "<bash-input>"):
		return branch(r.position()) // Claude Code ran the command without the model.
	case startsWithAny(text, "[Request interrupted by user"):
		return append(injectedRow(r), event.Of(protocol.TurnInterrupted))
	case r.Meta || startsWithAny(text, "<local-command-", "<bash-std"):
		return injectedRow(r)
	}
	return transcribed(r, r.provenance, text)
}

// injectedRow reads a row that Claude Code adds in the user's role. It matters only if it starts the conversation.
func injectedRow(r row) []protocol.Event {
	if r.startsFirstTurn() {
		return branch(r.position())
	}
	return nil
}

func transcribed(r row, from provenance, text string) []protocol.Event {
	return append(event.List(event.Transcribed(r.position(), text, from.byMachine() || isMachinePrompt(text))), assigned(text)...)
}

// branch reports a row that is not a prompt, but may replace one that was rewound or withdrawn.
func branch(position string) []protocol.Event { return event.List(event.Branched(position)) }

// slashCommand restores a custom command or skill to the form in which it was typed.
func slashCommand(markup string) string {
	_, args, _ := strings.Cut(markup, "<command-args>")
	if end := strings.LastIndex(args, "</command-args>"); end > 0 {
		return element(markup, "command-name") + " " + args[:end]
	}
	return element(markup, "command-name")
}

// permissionWords returns what the person typed into a permission dialog, which no hook reports.
func permissionWords(r row) []protocol.Event {
	call := r.Message.Content.result
	if words := declineWords(r.Message.Content.failure); words != "" {
		return event.List(event.ReadLate(call, event.PermissionAnswered("", words, false)))
	}
	if words := r.Message.Content.text; words != "" && strings.HasPrefix(r.Decision.Source, "user_") && r.Denial == "" {
		return event.List(event.ReadLate(call, event.PermissionAnswered("", words, true)))
	}
	return nil
}

// declineWords returns the reason that the person gave for declining a call, without Claude Code's own additions.
func declineWords(failure string) string {
	words := agent.Between(failure, "the user said:\n", "\n\nNote: The user's next message")
	if !strings.HasPrefix(failure, rejectedPrefix) || strings.HasPrefix(words, "The user wants to clarify these questions.") {
		return ""
	}
	return strings.TrimSpace(words)
}

// neverRan takes a result's toolDenialKind and toolDenialBeforeRun, and the person's reason for declining the call.
func neverRan(denial string, deniedBeforeRun bool, reason string) bool {
	return deniedBeforeRun || reason != "" || startsWithAny(denial, "permission-", "automode-")
}

// deniedCall ends a call after which no hook runs. The row does not name the tool.
func deniedCall(r row) []protocol.Event {
	outcome := protocol.Interrupted // Esc during a call is also recorded as "user-rejected".
	switch {
	case neverRan(r.Denial, r.DeniedBeforeRun, declineWords(r.Message.Content.failure)):
		outcome = protocol.Refused
	case r.Denial == "":
		return nil
	}
	return event.List(event.CommandEndedAs(outcome, r.Message.Content.result, ""))
}

func attachmentRow(r row) []protocol.Event {
	switch a := r.Attachment; {
	case r.Sidechain:
		return nil
	case a.Type == "queued_command":
		return transcribed(r, a.provenance, a.Prompt.text)
	case a.Type == "goal_status":
		return goalRow(r)
	case a.Type == "max_turns_reached":
		return event.List(event.Failed(protocol.Capped, fmt.Sprintf("Reached max turns (%d)", a.MaxTurns)))
	}
	return nil
}

func goalRow(r row) []protocol.Event {
	switch a := r.Attachment; {
	case a.Sentinel && a.Met:
		return append(branch(r.position()), event.GoalEnded(protocol.Cleared))
	case a.Sentinel:
		return append(branch(r.position()), event.GoalSet(a.Condition))
	case a.Met:
		return event.List(event.GoalEnded(protocol.Met))
	case a.Failed:
		return event.List(event.GoalEnded(protocol.Impossible))
	}
	return nil
}

func systemRow(r row) []protocol.Event {
	switch {
	case r.Subtype == "informational":
		return noticeRow(r)
	case r.Subtype == "microcompact_boundary":
		return event.List(event.Of(protocol.Trimmed))
	case r.Subtype == "local_command" && startsWithAny(r.Content.text, "<command-name>"):
		return branch(r.position())
	case r.Compaction.Trigger == "manual" && r.Compaction.Summarized == 0 && r.LogicalParent != "":
		// Only a manual compaction of everything is sure to cut at the end of the conversation.
		return branch(r.LogicalParent)
	case r.Compaction.Trigger == "auto" && r.Compaction.TokensBefore > 0:
		return event.List(event.WindowObserved(r.Compaction.TokensBefore))
	}
	return nil
}

func queueRow(r row) []protocol.Event {
	switch r.Operation {
	case "enqueue":
		return backgroundCommandsEnded(r.Content.text) // The hook runs only later, when the model is told.
	case "popAll", "popOne":
		return event.List(event.Withdrawn(r.Content.text))
	}
	return nil
}

func (Adapter) Compacted(line []byte) bool {
	return bytes.Contains(line, []byte(`"compact_boundary"`)) && agent.Lenient[row](line).Subtype == "compact_boundary"
}

func (Adapter) ContextUsage(transcript string) agent.Usage {
	const nearEnd = 32 << 10 // This runs on every tool call, so try a short read first.
	if fileSize(transcript) > nearEnd {
		if usage := usageIn(textfile.ReadEnd(transcript, nearEnd)); usage.Model != "" {
			return usage
		}
	}
	return usageIn(readEnd(transcript))
}

// usageRow is the part of a row that usageIn reads. Every hook after a tool call would pay for the other fields.
type usageRow struct {
	Stamp   string `json:"timestamp"`
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Message struct {
		Model string     `json:"model"`
		Usage tokenUsage `json:"usage"`
	} `json:"message"`
	Compaction struct {
		TokensLeft int64 `json:"postTokens"`
	} `json:"compactMetadata"`
}

func usageIn(rows []byte) agent.Usage {
	var usage agent.Usage
	compacted := false
	for _, line := range slices.Backward(bytes.Split(rows, []byte("\n"))) {
		if !bytes.Contains(line, []byte(`"usage":`)) && !bytes.Contains(line, []byte(`"compact_boundary"`)) {
			continue
		}
		r := agent.LenientOnce[usageRow](line)
		at, _ := time.Parse(time.RFC3339, r.Stamp)
		switch {
		case r.Subtype == "compact_boundary" && !compacted:
			usage.Tokens, usage.Time, compacted = r.Compaction.TokensLeft, at, true
		case r.Type == "assistant" && r.Message.Usage.total() > 0: // Claude Code's own error messages have no tokens.
			if !compacted {
				usage.Tokens, usage.Time = r.Message.Usage.total(), at
			}
			sized := usageOf(r.Message.Model, usage.Tokens)
			sized.Time = usage.Time
			return sized
		}
	}
	return usage
}

func readHead(path string) []byte { return textfile.ReadStart(path, maxHead) }

func readEnd(path string) []byte { return textfile.ReadEnd(path, maxEnd) }

// fileSize returns -1 for anything but a regular file.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}

// forkedFrom returns the session that /branch copied. With --fork-session the transcript is not written yet and
// never names its source; only the arguments do.
func forkedFrom(transcript string) string {
	for line := range bytes.Lines(readHead(transcript)) {
		if source := agent.Lenient[row](line).ForkedFrom.Session; source != "" {
			return source
		}
	}
	return ""
}

// waitingCall returns the first call of the last reply that has no result yet.
func waitingCall(transcript string) (block, bool) {
	var reply string
	var calls []block
	for line := range bytes.Lines(readEnd(transcript)) {
		if !bytes.Contains(line, []byte(`"type":"tool_`)) {
			continue
		}
		r := agent.Lenient[row](line)
		if r.Type == "assistant" && r.Message.ID != reply {
			reply, calls = r.Message.ID, nil
		}
		calls = slices.DeleteFunc(append(calls, r.Message.Content.calls...), func(call block) bool {
			return call.ID == r.Message.Content.result
		})
	}
	if len(calls) == 0 {
		return block{}, false
	}
	return calls[0], true
}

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
	PromptID string `json:"promptId"`
	// PlanFeedback is what the person typed while accepting a plan with "clear context".
	PlanFeedback string `json:"planFeedback"`
	Summary      bool   `json:"isCompactSummary"`
	Message      struct {
		ID      string     `json:"id"`
		Content content    `json:"content"`
		Model   string     `json:"model"`
		Usage   tokenUsage `json:"usage"`
	} `json:"message"`
	Denial          string                  `json:"toolDenialKind"`
	DeniedBeforeRun bool                    `json:"toolDenialBeforeRun"`
	Decision        struct{ Source string } `json:"permissionDecision"`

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
		Summarized   int   `json:"messagesSummarized"`
		TokensBefore int64 `json:"preTokens"`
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
	// failure is the text of a result that is an error.
	failure string
	calls   []block
}

type block struct {
	Text      string          `json:"text"`
	ToolUseID string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
	Result    json.RawMessage `json:"content"`

	ID    string    `json:"id"`
	Name  string    `json:"name"`
	Input toolInput `json:"input"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	c.text = agent.Lenient[string](data)
	for _, b := range agent.Lenient[[]block](data) {
		c.text, c.result = joinLines(c.text, b.Text), cmp.Or(c.result, b.ToolUseID)
		if b.IsError {
			c.failure = agent.Lenient[string](b.Result)
		}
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
		return cmp.Or(strings.Join(leadMessages(r.Message.Content.text), "\n\n"), r.Message.Content.text)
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
	return protocol.Tokens{Context: t.total(), Window: usageOf(model, t.total()).DefaultWindow(), Spent: t.Input + t.CacheWrite + t.Output}
}
