package handoff

import (
	"context"
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/work/probe"
)

// An Envelope is what the next phase or a subagent needs, without the history of the work.
type Envelope struct {
	Artifacts   []string `json:"relevant_artifacts"`
	Assumptions []string `json:"inherited_assumptions"`
	Pending     []string `json:"pending_decisions"`
	Discarded   []string `json:"discarded_information"`
}

// EnvelopeOf groups the run's notes and the handoff's items. It has no size limit.
func EnvelopeOf(ctx context.Context, run probe.Run) Envelope {
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	w := readWork(ctx, run)
	e := Envelope{[]string{}, []string{}, []string{}, []string{}}
	touched := text.Map(w.changes, func(c change) string { return c.path })
	paths := run.Config.Paths(w.root)
	for _, d := range run.RelevantPlans(w.root, w.branch, touched, w.isUntouched) {
		artifact := code(d.Path)
		if d.NextTask != "" && !paths.Hidden(d.Path) {
			artifact += " (next open task: " + sanitize(d.NextTask) + ")"
		}
		e.Artifacts = append(e.Artifacts, artifact)
	}
	old := parse(loadVisible(run, w.root))
	manual, generated := old.splitGenerated()
	items := newUpdate(run, w, time.Now()).withInherited(old, generated)
	for _, name := range []string{keyFiles, decisions, blocked} {
		for _, i := range manual.items(name) {
			items[name] = append(items[name], sanitize(i.words))
		}
		for _, words := range items[name] {
			e.add(name, words)
		}
	}
	return e
}

func (e *Envelope) add(section, words string) {
	list := &e.Assumptions
	switch label, _ := cutLabel(words); {
	case label == labelFailing:
		return
	case section == keyFiles:
		if path := pathIn(words); path != "" && slices.ContainsFunc(e.Artifacts, func(other string) bool { return pathIn(other) == path }) {
			return
		}
		list = &e.Artifacts
	case section == blocked:
		list = &e.Pending
	case label == labelRejected || label == labelDiscarded:
		list = &e.Discarded
	}
	if !slices.Contains(*list, words) {
		*list = append(*list, words)
	}
}

func (e Envelope) Text(time.Time) string {
	part := func(title string, items []string) string {
		if len(items) == 0 {
			items = []string{"None"}
		}
		return "## " + title + "\n- " + strings.Join(items, "\n- ") + "\n\n"
	}
	return part("Relevant Artifacts", e.Artifacts) + part("Inherited Assumptions", e.Assumptions) +
		part("Pending Decisions", e.Pending) + part("Discarded Information", e.Discarded) + "This envelope carries no approval.\n"
}
