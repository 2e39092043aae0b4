package recent

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/brief/withhold"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	maxMessage = 2000 // bytes
	maxReports = 3
)

// Work is where the agent was. Its texts are masked, and its lists are newest first.
type Work struct {
	LastMessage string `json:"last_message,omitempty"`
	// CallsSince counts the tool calls after LastMessage.
	CallsSince int      `json:"calls_since,omitempty"`
	Steps      []Step   `json:"steps,omitempty"`
	Reports    []Report `json:"reports,omitempty"`
	Names      []Name   `json:"names,omitempty"`   // the most used first
	Problem    string   `json:"problem,omitempty"` // why a transcript could not be read in full
}

// Report is what a subagent answered.
type Report struct {
	Task string    `json:"task"`
	Text string    `json:"text"`
	Time time.Time `json:"time"`
}

// Place is what Describe needs besides the entries.
type Place struct {
	Root   string // paths below it are made relative
	Filter *withhold.Filter
	Rules  []config.Rule
	// Compacted is set if the context has just been compacted. Only a summary at the very end is then the current one.
	Compacted      bool
	SummaryDetails string
	// TrackedSince is when the run began to track the agent's processes.
	TrackedSince time.Time
	// CarriedOut has the commands whose actions the brief describes in words.
	CarriedOut []state.Command
}

// Describe takes a conversation's latest entries, newest first.
func Describe(entries []agent.Entry, place Place) Work {
	known := cmp.Or(place.SummaryDetails, currentSummary(entries, place.Compacted))
	var read []call
	for _, e := range entries {
		isScript := e.ID != "" && slices.ContainsFunc(entries, func(inner agent.Entry) bool { return inner.Within == e.ID })
		if e.IsCall() && !isScript || e.Kind == agent.FromAgent { // A script repeats the calls that it made.
			read = append(read, place.readCall(e))
		}
	}
	w := Work{Steps: place.steps(read), Reports: reports(read, known), Names: place.names(read, known)}
	for _, e := range entries {
		if e.Kind == agent.FromAgent {
			w.LastMessage = redact.Masked(strings.TrimSpace(e.Text), maxMessage)
			break
		}
		if e.IsCall() && e.Within == "" {
			w.CallsSince++
		}
	}
	return w
}

func currentSummary(entries []agent.Entry, justCompacted bool) string {
	for _, e := range entries {
		if e.Kind == agent.Summary {
			return e.Text
		}
		if justCompacted && (e.IsCall() || e.Kind == agent.FromAgent) {
			break
		}
	}
	return ""
}

// reports leaves out a report all of whose details are known.
func reports(calls []call, known string) (found []Report) {
	for _, e := range calls {
		if e.Kind != agent.SubagentCall || e.Outcome != agent.Succeeded || strings.TrimSpace(e.Output) == "" || len(found) == maxReports {
			continue
		}
		details := Details(e.Output)
		if len(details) == 0 || slices.ContainsFunc(details, func(detail string) bool { return !strings.Contains(known, detail) }) {
			task, _, _ := strings.Cut(e.Text, "\n")
			found = append(found, Report{text.Short(redact.Text(task), 100), redact.Masked(strings.TrimSpace(e.Output), maxMessage), e.Time})
		}
	}
	return found
}
