package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// Question is one question of a tool that asks the person. The agents agree on its form.
type Question struct {
	Text    string   `json:"question"`
	Options []Option `json:"options"`
	// Only Codex has these. Its asynchronous tool gives a Title in place of the Text.
	ID    string `json:"id"`
	Title string `json:"title"`
}

// Option is one of the answers that a question offers.
type Option struct{ Label, Description string }

// UnmarshalJSON also accepts a bare label. It never fails, so that an unknown form does not lose the rest of the call.
func (o *Option) UnmarshalJSON(data []byte) error {
	type fields Option
	if json.Unmarshal(data, &o.Label) != nil {
		*o = Option(Lenient[fields](data))
	}
	return nil
}

// Asked returns one event for all the questions of a call, because the fold keeps only the latest question.
func Asked(questions []Question) []protocol.Event {
	asked := listQuestions(questions, english.MaxQuestion)
	// The fold would cut off the last questions, so shorten the longest lines instead.
	const minLine = 30 // bytes
	for limit := english.MaxQuestion; len(asked) > english.MaxQuestion && limit > minLine; limit -= limit / 8 {
		asked = listQuestions(questions, limit)
	}
	if asked == "" {
		return nil
	}
	return event.List(event.Asked(asked))
}

// listQuestions writes each question with its options as a list. An option gets lineLimit bytes, and a question more.
// It masks before it cuts, because half a secret would escape the journal's masking.
func listQuestions(questions []Question, lineLimit int) string {
	const questionShare = 4
	var paragraphs []string
	for _, q := range questions {
		lines := []string{text.Ends(redact.Text(cmp.Or(q.Text, q.Title)), questionShare*lineLimit)}
		if lines[0] == "" {
			continue
		}
		for _, option := range q.Options {
			if line := option.String(); line != "" {
				lines = append(lines, text.Short("- "+redact.Text(line), lineLimit))
			}
		}
		paragraphs = append(paragraphs, strings.Join(lines, "\n"))
	}
	return strings.Join(paragraphs, "\n\n")
}

// String returns the label and the description on one line.
func (o Option) String() string {
	line := o.Label + o.Description
	if o.Label != "" && o.Description != "" {
		line = o.Label + ": " + o.Description
	}
	return strings.Join(strings.Fields(line), " ")
}
