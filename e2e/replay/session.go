package main

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/textfile"
)

const maxLine = 16 << 20

// session is what happened in one transcript, in the same form for both agents.
type session struct {
	agent, dir string
	steps      []step

	lastMessage string
	queued      []string          // Claude Code's prompts that were typed during a turn
	running     map[string]string // Codex's calls by the id of their process, and by the ids of the calls that poll it
	outputs     map[string]string // what those calls have printed so far
}

type stepKind int

const (
	prompted stepKind = iota
	toolStarted
	toolEnded
	toolRefused
	compacted
	stopped
	written // a line of the transcript
	said    // words that run no hook, or that its step does not have
)

type step struct {
	kind           stepKind
	id, tool       string
	text           string // a prompt, a command, an output, a summary or a line
	file           string // that a tool reads or edits
	dir, gitBranch string
	exit           int

	// words is what the person, the model or a tool wrote, and isCall is set if they are a tool call's arguments.
	words  string
	isCall bool
}

func (s *session) add(next step) { s.steps = append(s.steps, next) }

func (s *session) addWords(words string, isCall bool) {
	s.add(step{kind: said, words: words, isCall: isCall})
}

// readSession returns a session without steps for a file of another agent.
func readSession(path string) (*session, error) {
	file, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &session{running: map[string]string{}, outputs: map[string]string{}}
	_, err = textfile.Lines(io.MultiReader(file, strings.NewReader("\n")), maxLine, func(line []byte) error {
		r := agent.Lenient[row](line)
		switch {
		case r.Type == "session_meta":
			s.agent, s.dir = "codex", r.Payload.Dir
		case s.agent == "codex":
			s.addCodexRow(r)
		case r.Session != "" && !r.Sidechain:
			s.agent = "claude"
			s.addClaudeRow(r)
		default:
			return nil
		}
		s.add(step{kind: written, text: strings.TrimSpace(string(line))})
		return nil
	})
	return s, err
}

// row has the fields of a line of either agent.
type row struct {
	Type, Subtype, Operation, Content, GitBranch string

	Session   string `json:"sessionId"`
	Dir       string `json:"cwd"`
	Sidechain bool   `json:"isSidechain"`
	Meta      bool   `json:"isMeta"`
	Summary   bool   `json:"isCompactSummary"`
	Message   struct{ Content json.RawMessage }
	Payload   struct {
		Type, Message, Name, Namespace, Arguments, Input, Output string

		Dir  string `json:"cwd"`
		Call string `json:"call_id"`
		Item struct {
			Type, ID, Cwd string

			Command []string
			Content json.RawMessage
			Output  string `json:"aggregated_output"`
			Exit    int    `json:"exit_code"`
		}
	}
}

type block struct {
	Type, Text, ID, Name string

	Input   json.RawMessage
	Call    string `json:"tool_use_id"`
	Failed  bool   `json:"is_error"`
	Content json.RawMessage
}

// textOf reads a body that is a string or a list of blocks.
func textOf(content json.RawMessage) string {
	text := agent.Lenient[string](content)
	for _, b := range agent.Lenient[[]block](content) {
		text += "\n" + b.Text
	}
	return strings.TrimSpace(text)
}

// numberAfter returns the number that follows a label at the start of a line.
func numberAfter(text, label string) (int, bool) {
	number, err := strconv.Atoi(agent.Between("\n"+text, "\n"+label, "\n"))
	return number, err == nil
}
