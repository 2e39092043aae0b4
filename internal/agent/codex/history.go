package codex

import (
	"cmp"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text"
	"reanchor/internal/text/rawjson"
	"reanchor/internal/text/textfile"
)

// History goes on into the rollout that a fork or a rewind continues from.
func (Adapter) History(source agent.HistorySource) iter.Seq2[agent.Entry, error] {
	return func(yield func(agent.Entry, error) bool) {
		source, read := source, slices.Clone(source.Others)
		for {
			meta := sessionMeta(source.Path)
			h := history{
				source: source, dir: meta.Get("cwd").Text(), firstOwn: meta.Get("subagent_history_start_ordinal").Int(),
				outputs: map[string]rawjson.Value{}, ends: map[string]rawjson.Object{}, polls: map[string][]rawjson.Value{}, listed: map[string]bool{},
			}
			for entry, err := range agent.ReadRows(source, h.read) {
				if !yield(entry, err) {
					return
				}
			}
			read = append(read, source.Path)
			base, end := baseRollout(source.Path, meta.Get("history_base", "thread_id").Text()), meta.Get("history_base", "end_byte_offset").Int()
			if base == "" || end == nil || *end <= 0 || slices.Contains(read, base) {
				return
			}
			source.Path, source.End = base, int64(*end)
		}
	}
}

// Subagents looks at the start of each later rollout, which names its parent.
func (Adapter) Subagents(source agent.HistorySource) (found []agent.HistorySource) {
	const beforeInstructions = 4 << 10
	if !isThreadID(source.Session) {
		return nil
	}
	for _, path := range rollouts(source.Path, "*") {
		if filepath.Dir(path) < filepath.Dir(source.Path) {
			continue
		}
		start := string(textfile.ReadStart(path, beforeInstructions))
		if strings.Contains(start, `"thread_spawn":{"parent_thread_id":"`+source.Session+`"`) {
			found = append(found, agent.HistorySource{Path: path, Session: agent.Between(start, `"id":"`, `"`)})
		}
	}
	return found
}

func (Adapter) SessionOfCommand(env []string) string {
	return cmp.Or(agent.Getenv(env, "CODEX_SESSION_ID"), agent.Getenv(env, "CODEX_THREAD_ID"))
}

func sessionMeta(path string) rawjson.Value {
	for line := range linesAt(path, 0, io.SeekStart) {
		return rawjson.Value(strings.TrimPrefix(string(line), "\ufeff")).Get("payload")
	}
	return ""
}

// baseRollout finds the rollout with an id, near the one at path.
func baseRollout(path, id string) string {
	if !isThreadID(id) {
		return ""
	}
	return append(rollouts(path, "*"+id), "")[0]
}

// rollouts lists the rollouts, near the one at path, whose names match a pattern.
func rollouts(path, pattern string) []string {
	sessions := filepath.Join(path, "..", "..", "..", "..") // They are filed by year, month and day.
	found, _ := fs.Glob(os.DirFS(sessions), "[0-9]*/*/*/rollout-"+pattern+".jsonl")
	return text.Map(found, func(name string) string { return filepath.Join(sessions, name) })
}

// history reads a rollout backwards, so it keeps what later lines say about the calls that are still to be read.
type history struct {
	source agent.HistorySource
	dir    string
	// firstOwn is the ordinal of a subagent's first line. The lines before it are a copy of its parent's.
	firstOwn *int
	// summary is set between a compaction and the message in which the model wrote it.
	summary string
	// outputs has what the model got, and ends has the exec_command_end events of older versions. Both are by call.
	outputs map[string]rawjson.Value
	ends    map[string]rawjson.Object
	// polls has the outputs of write_stdin by process, newest first.
	polls map[string][]rawjson.Value
	// listed has the calls that are already an entry, made from their item_completed event.
	listed map[string]bool
	// script is the call of the JavaScript tool within which the current line lies, if any.
	script string
}

func (h *history) read(row rawjson.Object) ([]agent.Entry, error) {
	if ordinal := row.Get("ordinal").Int(); h.firstOwn != nil && ordinal != nil && *ordinal < *h.firstOwn {
		return nil, nil
	}
	var entries []agent.Entry
	switch row.Get("type").Text() {
	case "compacted":
		h.summary = row.Get("payload", "message").Text()
		entries = []agent.Entry{{Kind: agent.Summary, Text: h.summary}}
	case "event_msg":
		entries = h.event(row.Get("payload").Object())
	case "response_item":
		entries = h.responseItem(row.Get("payload").Object())
	}
	for i := range entries {
		entries[i].Time = row.Get("timestamp").Time()
	}
	return entries, nil
}

func (h *history) event(payload rawjson.Object) []agent.Entry {
	switch payload.Get("type").Text() {
	case "user_message":
		return promptEntries(payload.Get("message").Text())
	case "thread_goal_updated":
		if payload.Get("goal", "status").Text() == "active" {
			return agent.Message(agent.FromPerson, "/goal "+payload.Get("goal", "objective").Text())
		}
	case "exec_command_end":
		h.ends[payload.Get("call_id").Text()] = payload
	case "item_completed":
		return h.completed(payload.Get("item").Object())
	}
	return nil
}

func (h *history) responseItem(payload rawjson.Object) []agent.Entry {
	switch kind := payload.Get("type").Text(); kind {
	case "message":
		return h.message(payload.Get("role").Text(), payload.Get("content"))
	case "agent_message":
		return agentMessage(payload.Get("content"))
	case "function_call_output", "custom_tool_call_output":
		id := payload.Get("call_id").Text()
		h.outputs[id] = payload.Get("output")
		if kind == "custom_tool_call_output" {
			h.script = id
		}
	case "function_call", "custom_tool_call", "local_shell_call":
		return h.call(payload)
	case "web_search_call":
		return []agent.Entry{{Kind: agent.OtherCall, Tool: "web_search", Text: agent.ArgumentLines(payload.Get("action")), Outcome: agent.Succeeded}}
	}
	return nil
}

// message skips our own briefs, which have the developer's role, and the person's prompts, which are events too.
func (h *history) message(role string, body rawjson.Value) []agent.Entry {
	if role == "assistant" && h.summary != "" {
		summary := h.summary
		h.summary = ""
		if strings.HasSuffix(summary, agent.BodyText(body)) {
			return nil
		}
	}
	if role != "assistant" && role != "user" || h.source.Skips(body) {
		return nil
	}
	words := agent.BodyText(body)
	switch {
	case role == "assistant":
		return agent.Message(agent.FromAgent, words)
	case strings.HasPrefix(words, "<subagent_notification>"):
		notice := rawjson.Value(agent.Between(words, "<subagent_notification>", "</subagent_notification>"))
		name := cmp.Or(notice.Get("agent_path").Text(), notice.Get("agent_id").Text())
		return []agent.Entry{reportOf("subagent "+name, agent.ArgumentLines(notice.Get("status")))}
	case text.HasAnyPrefix(words, "<skill>", "<hook_prompt", "# AGENTS.md instructions"):
		return agent.Message(agent.FromMachine, words)
	}
	return nil
}

func reportOf(subagent, report string) agent.Entry {
	return agent.Entry{Kind: agent.SubagentCall, Text: subagent, Output: report, Outcome: agent.Succeeded}
}

func promptEntries(text string) []agent.Entry {
	if answers := lateAnswers(text); answers != nil {
		return agent.AnswerEntries(answers)
	}
	return agent.Message(agent.Prompter(isMachinePrompt(text) || isAddedContext(text)), text)
}

// agentMessage reads a message between a subagent and its parent.
func agentMessage(body rawjson.Value) []agent.Entry {
	header, text, _ := strings.Cut(agent.BodyText(body), "\nPayload:\n")
	for part := range body.Items() {
		// A text that the provider really encrypted is one unreadable word.
		if hidden := part.Get("encrypted_content").Text(); strings.Contains(hidden, " ") {
			text += hidden
		}
	}
	if strings.HasPrefix(header, "Message Type: FINAL_ANSWER\n") {
		return []agent.Entry{reportOf("subagent "+agent.Between(header, "\nSender: ", "\n"), text)}
	}
	return agent.Message(agent.FromMachine, text)
}
