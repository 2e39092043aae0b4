package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

type hookEvent struct {
	name      string
	point     agent.HookPoint
	canInject bool
	events    func(payload) []protocol.Event
}

// timeout is in seconds. It is far above our own limits, because Claude Code silently drops a late answer.
func (e hookEvent) timeout() int {
	if e.point == agent.Stop {
		return int(agent.StopTimeout.Seconds())
	}
	return 120
}

func (e hookEvent) matcher() string {
	if e.point == agent.BeforeTool {
		return agent.MatcherExcept(onlyAfterTools)
	}
	return ""
}

// hookEvents lists the events that AddHooks and Install register, and how Decode reads each.
func hookEvents() []hookEvent {
	return []hookEvent{
		{"SessionStart", agent.SessionStart, true, sessionStarted},
		{"UserPromptSubmit", agent.Prompt, true, promptSubmitted},
		{"UserPromptExpansion", agent.Other, true, promptExpanded},
		{"PreToolUse", agent.BeforeTool, true, toolStarted},
		{"PostToolUse", agent.AfterTool, true, toolSucceeded},
		{"PostToolUseFailure", agent.AfterTool, true, toolFailed},
		{"PreCompact", agent.BeforeCompaction, false, compacting},
		{"PostCompact", agent.AfterCompaction, false, compacted},
		{"SubagentStart", agent.SubagentStart, true, subagentStarted},
		{"SubagentStop", agent.SubagentStop, false, subagentStopped},
		{"Stop", agent.Stop, false, stopped},
		{"StopFailure", agent.Failure, false, turnFailed},
		{"Notification", agent.Other, false, dialogOpened},
		{"SessionEnd", agent.SessionEnd, false, sessionEnded},
	}
}

// payload has the fields of all events. Those whose shape depends on the tool stay raw.
type payload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	AgentID    string `json:"agent_id"`
	AgentType  string `json:"agent_type"`

	PermissionMode string `json:"permission_mode"`
	PromptID       string `json:"prompt_id"`
	Window         struct {
		Size int64 `json:"context_window_size"`
	} `json:"context_window"`

	Source        string `json:"source"`
	Reason        string `json:"reason"`
	Prompt        string `json:"prompt"`
	CommandName   string `json:"command_name"`
	ExpansionType string `json:"expansion_type"`

	Tool        string          `json:"tool_name"`
	ToolUseID   string          `json:"tool_use_id"`
	Input       json.RawMessage `json:"tool_input"`
	Response    json.RawMessage `json:"tool_response"`
	Error       string          `json:"error"`
	IsInterrupt bool            `json:"is_interrupt"`

	Notification string `json:"notification_type"`
	Message      string `json:"message"`

	LastMessage string          `json:"last_assistant_message"`
	Background  []struct{}      `json:"background_tasks"`
	Crons       []scheduledTask `json:"session_crons"`

	// isTeammate is set for the main conversation of a teammate's process.
	isTeammate bool
}

func (Adapter) Decode(data []byte) (agent.Hook, error) {
	worker, lead := currentWorker()
	hook, err := decodePayload(data, lead)
	hook.Scratch, hook.Worker = scratchOfHook(), worker
	return hook, err
}

// decodePayload takes the session of the lead if the hook is a teammate's.
func decodePayload(data []byte, lead string) (agent.Hook, error) {
	var p payload
	if err := agent.Unmarshal(data, &p); err != nil {
		return agent.Hook{}, fmt.Errorf("cannot read claude's hook payload: %w", err)
	}
	if p.Event == "" || p.Session == "" {
		return agent.Hook{}, errors.New("cannot read claude's hook payload: it lacks hook_event_name or session_id")
	}
	name := p.Event
	if lead != "" {
		p = p.asTeammate(lead)
		name = p.teammateEvent()
	}
	hook := agent.Hook{EventName: p.Event, Session: p.Session, Dir: p.Dir}
	if p.Event == "SubagentStop" && p.AgentType == "" {
		if lead != "" {
			return hook, nil // A teammate's summary is not the lead's.
		}
		hook.Events = summaryWritten(p.LastMessage) // This is the summariser, not a subagent of the conversation.
		return hook, nil
	}
	hook.Subagent, hook.Transcript = p.AgentID, p.contextTranscript()
	for _, kind := range hookEvents() {
		if kind.name == name {
			hook.Point, hook.CanInjectContext, hook.Events = kind.point, kind.canInject, kind.events(p)
		}
	}
	if hook.Point == agent.BeforeTool || hook.Point == agent.AfterTool {
		hook.Tool = p.call()
	}
	hook.MaxWindow = max(compactionPoint(p.Window.Size), 0)
	hook.CanAsk = hook.Point == agent.BeforeTool && p.canAsk()
	return hook, nil
}

func (Adapter) Encode(hook agent.Hook, answer agent.Answer) []byte {
	if hook.Point == agent.BeforeCompaction {
		// Whatever this hook prints, even JSON, is appended to the instructions for the summary.
		return []byte(answer.SummaryGuidance)
	}
	return agent.EncodeAnswer(hook, answer)
}

func (Adapter) IsInteractive() bool { return isInteractive() }

func isInteractive() bool { return os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli" }

// contextTranscript returns a subagent's own transcript. The payload always names the main one.
func (p payload) contextTranscript() string {
	if p.AgentID == "" || p.Transcript == "" || p.isTeammate {
		return p.Transcript
	}
	return filepath.Join(strings.TrimSuffix(p.Transcript, ".jsonl"), "subagents", "agent-"+p.AgentID+".jsonl")
}

// canAsk reports whether an "ask" answer opens a dialog that only the person can answer. In an interactive session
// it does in these modes, despite any allow rule and also in subagents. The dialog offers only Yes and No.
func (p payload) canAsk() bool {
	if !isInteractive() || os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" {
		return false // A program may answer: the SDK's host, or a permission tool.
	}
	modes := []string{"default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"}
	return slices.Contains(modes, p.PermissionMode) && os.Getenv(dialogHookVariable) == ""
}

func sessionStarted(p payload) []protocol.Event {
	if p.AgentID != "" {
		return compacted(p) // Only a compaction starts a session inside a subagent.
	}
	events := agent.SessionEvents(p.Transcript, p.Source)
	if p.Source == "fork" {
		events[0].Parent = forkedFrom(p.Transcript)
	}
	// Record the tasks now: one that runs once may be gone from the file when it is submitted.
	return append(events, scheduled(p.durableTasks()...)...)
}

// summaryWritten leaves out the analysis before the summary, as Claude Code does.
func summaryWritten(reply string) []protocol.Event {
	summary := element(reply, "summary")
	if summary == "" {
		return nil
	}
	return event.List(event.SummaryWritten(summary))
}

func compacting(payload) []protocol.Event { return event.List(event.Of(protocol.Compacting)) }

// compacted also reports a subagent's task, which the subagent has just lost.
func compacted(p payload) []protocol.Event {
	reset := event.Reset(protocol.Compaction)
	if p.AgentID == "" {
		return event.List(reset)
	}
	return append(subagentStarted(p), reset)
}

// subagentStarted reads the task from the subagent's transcript, which is written only after SubagentStart. No
// hook links a subagent to the call that started it, and the order of hooks is unreliable.
func subagentStarted(p payload) []protocol.Event {
	var task string
	for line := range bytes.Lines(readHead(p.contextTranscript())) {
		task = agent.Lenient[row](line).subagentTask()
		if task != "" {
			break
		}
	}
	return event.List(event.SubagentStarted(p.AgentType, task))
}

func subagentStopped(payload) []protocol.Event { return event.List(event.Of(protocol.SubagentEnded)) }

func stopped(p payload) []protocol.Event {
	return append(event.List(event.TurnEnded(p.LastMessage, len(p.Background))), scheduled(p.Crons...)...)
}

func sessionEnded(p payload) []protocol.Event {
	switch p.Reason {
	case "clear":
		return planCarried(p)
	case "resume":
		return nil // The process continues with another conversation.
	case "prompt_input_exit", "logout":
		return event.List(event.SessionEnded(protocol.Quit))
	}
	return append(budgetExceeded(p.Transcript), event.SessionEnded(""))
}

func promptSubmitted(p payload) []protocol.Event {
	machine := isMachinePrompt(p.Prompt) || p.AgentID != "" || p.isDurableTask()
	if condition, ok := goalArgument(p.Prompt); ok && !machine {
		return goalCommand(condition)
	}
	return slices.Concat(event.List(event.Prompted(p.Prompt, machine)), backgroundCommandsEnded(p.Prompt), assigned(p.Prompt))
}

// isMachinePrompt has to use the text, because the hook does not say where a prompt came from.
func isMachinePrompt(prompt string) bool {
	return startsWithAny(prompt, agent.OwnPrefix, notificationTag, teammateTag, "<agent-message", "Another Claude session sent a message:",
		"<cross-session-message", "<channel source=", "Your claude.ai usage limit has reset.",
		"The following one-shot scheduled task")
}

const teammateTag = "<teammate-message"

// leadMessages returns what a teammate's prompt has from its lead. A message in JSON is a part of the team's protocol,
// such as a request to shut down.
func leadMessages(prompt string) (messages []string) {
	if !startsWithAny(prompt, teammateTag) {
		return nil
	}
	for wrapped := range strings.SplitSeq(prompt, teammateTag) {
		attributes, _, _ := strings.Cut(wrapped, "\n")
		body := strings.TrimSpace(agent.Between(wrapped, "\">", "</teammate-message>"))
		if strings.HasPrefix(attributes, ` teammate_id="team-lead"`) && body != "" && !json.Valid([]byte(body)) {
			messages = append(messages, body)
		}
	}
	return messages
}

func assigned(prompt string) (events []protocol.Event) {
	for _, message := range leadMessages(prompt) {
		events = append(events, event.Assigned(message))
	}
	return events
}

func goalArgument(prompt string) (string, bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(prompt), "/goal")
	argument := strings.TrimLeftFunc(rest, unicode.IsSpace)
	return argument, ok && (rest == "" || argument != rest)
}

func goalCommand(argument string) []protocol.Event {
	switch strings.ToLower(argument) {
	case "":
		return nil // A bare /goal only shows the goal.
	case "clear", "stop", "off", "reset", "none", "cancel":
		return event.List(event.GoalEnded(protocol.Cleared))
	}
	return event.List(event.GoalSet(argument))
}

func startsWithAny(s string, prefixes ...string) bool {
	return text.HasAnyPrefix(strings.TrimSpace(s), prefixes...)
}

// element returns the text between <name> and </name>. Claude Code's markup is not well-formed XML.
func element(text, name string) string { return agent.Between(text, "<"+name+">", "</"+name+">") }

// scheduledTask is a prompt that the model wrote for later. When submitted, it looks like a person's.
type scheduledTask struct {
	Prompt string `json:"prompt"`
}

// durableTasks reads the project's tasks. They outlive the session that made them, and no hook lists them.
func (p payload) durableTasks() []scheduledTask {
	project := cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), p.Dir)
	return agent.Lenient[struct {
		Tasks []scheduledTask `json:"tasks"`
	}](readHead(filepath.Join(project, ".claude", "scheduled_tasks.json"))).Tasks
}

func (p payload) isDurableTask() bool {
	return slices.ContainsFunc(p.durableTasks(), func(t scheduledTask) bool {
		return strings.TrimSpace(t.Prompt) == strings.TrimSpace(p.Prompt)
	})
}

func scheduled(tasks ...scheduledTask) []protocol.Event {
	var events []protocol.Event
	for _, t := range tasks {
		if t.Prompt != "" {
			events = append(events, event.Scheduled(t.Prompt))
		}
	}
	return events
}

// dialogOpened reads the Notification that comes when a dialog has been open for six seconds. PermissionRequest
// comes sooner, but also when no dialog follows.
func dialogOpened(p payload) []protocol.Event {
	if !isInteractive() {
		return nil
	}
	opened := event.DialogOpened("", p.Notification, p.Message)
	switch p.Notification {
	case "permission_prompt":
		if call, found := waitingCall(p.Transcript); found {
			opened.ID, opened.Name, opened.Text = call.ID, call.Name, cmp.Or(call.Input.subject(), p.Message)
		}
	case "elicitation_dialog", "elicitation_url_dialog", "agent_needs_input", "worker_permission_prompt":
	default:
		return nil
	}
	return event.List(opened)
}
