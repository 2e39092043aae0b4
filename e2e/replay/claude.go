package main

import (
	"cmp"
	"strings"

	"reanchor/internal/agent"
)

func (s *session) addClaudeRow(r row) {
	s.dir = cmp.Or(s.dir, r.Dir)
	switch {
	case r.Subtype == "compact_boundary":
		s.add(step{kind: compacted})
	case r.Type == "queue-operation":
		s.addQueueOperation(r)
	case r.Type == "user" && !r.Meta && !r.Summary:
		if prompt := submittedPrompt(textOf(r.Message.Content)); prompt != "" {
			s.add(step{kind: stopped})
			s.add(step{kind: prompted, text: prompt})
		}
	}
	for _, b := range agent.Lenient[[]block](r.Message.Content) {
		switch b.Type {
		case "tool_use":
			s.add(step{kind: toolStarted, id: b.ID, tool: b.Name, text: b.Input.Command, dir: r.Dir, gitBranch: r.GitBranch})
		case "tool_result":
			s.add(claudeResult(b))
		}
	}
}

// addQueueOperation plays the prompts that join a turn. Those that wait for its end have rows of their own.
func (s *session) addQueueOperation(r row) {
	switch {
	case r.Operation == "enqueue":
		s.queued = append(s.queued, r.Content)
	case r.Operation == "popAll":
		s.queued = nil
	case len(s.queued) > 0:
		if r.Operation == "remove" && s.queued[0] != "" {
			s.add(step{kind: prompted, text: s.queued[0]})
		}
		s.queued = s.queued[1:]
	}
}

// submittedPrompt returns the text that the prompt's hook would get, or "" for a row that runs no hook.
func submittedPrompt(text string) string {
	if strings.HasPrefix(text, "<command-message>") {
		name, args := agent.Between(text, "<command-name>", "</command-name>"), agent.Between(text, "<command-args>", "</command-args>")
		return strings.TrimSpace(name + " " + args)
	}
	if agent.HasAnyPrefix(text, "<command-name>", "<local-command-", "<bash-", "[Request interrupted") {
		return ""
	}
	return text
}

func claudeResult(b block) step {
	result := step{kind: toolEnded, id: b.Call, text: textOf(b.Content)}
	if !b.Failed {
		return result
	}
	first, rest, _ := strings.Cut(result.text, "\n")
	exit, ran := numberAfter(first, "Exit code ")
	if !ran {
		result.kind = toolRefused
	}
	result.exit, result.text = exit, rest
	return result
}
