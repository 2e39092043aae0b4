package main

import (
	"cmp"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text"
)

func (s *session) addClaudeRow(r row) {
	s.dir = cmp.Or(s.dir, r.Dir)
	switch {
	case r.Subtype == "compact_boundary":
		s.add(step{kind: compacted})
	case r.Summary:
		s.setSummary(textOf(r.Message.Content))
	case r.Type == "assistant":
		s.lastMessage = textOf(r.Message.Content)
	case r.Type == "queue-operation":
		s.addQueueOperation(r)
	case r.Type == "user" && !r.Meta:
		if prompt := submittedPrompt(textOf(r.Message.Content)); prompt != "" {
			s.add(step{kind: stopped, text: s.lastMessage})
			s.lastMessage = ""
			s.add(step{kind: prompted, text: prompt})
		}
	}
	s.addWords(textOf(r.Message.Content), false)
	for _, b := range agent.Lenient[[]block](r.Message.Content) {
		switch b.Type {
		case "tool_use":
			input := agent.Lenient[toolInput](b.Input)
			s.add(step{kind: toolStarted, id: b.ID, tool: b.Name, text: input.Command, file: input.File, dir: r.Dir, gitBranch: r.GitBranch})
			s.addWords(stringsIn(b.Input), true)
		case "tool_result":
			s.addWords(textOf(b.Content), false)
			s.add(claudeResult(b))
		}
	}
}

// setSummary completes the latest compaction, whose row comes before the summary's.
func (s *session) setSummary(summary string) {
	for i, earlier := range slices.Backward(s.steps) {
		if earlier.kind == compacted {
			s.steps[i].text = summary
			return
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
func submittedPrompt(prompt string) string {
	if strings.HasPrefix(prompt, "<command-message>") {
		name, args := agent.Between(prompt, "<command-name>", "</command-name>"), agent.Between(prompt, "<command-args>", "</command-args>")
		return strings.TrimSpace(name + " " + args)
	}
	if text.HasAnyPrefix(prompt, "<command-name>", "<local-command-", "<bash-", "[Request interrupted") {
		return ""
	}
	return prompt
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
