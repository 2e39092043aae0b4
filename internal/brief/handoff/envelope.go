package handoff

import (
	"cmp"
	"context"
	"slices"
	"strconv"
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
	// Warnings names what the handoff has and the envelope lacks.
	Warnings []string `json:"warnings,omitempty"`
}

// EnvelopeOf groups the run's notes and the handoff's items. It has no size limit.
func EnvelopeOf(ctx context.Context, run probe.Run) Envelope {
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	w := readWork(ctx, run)
	e := Envelope{Artifacts: []string{}, Assumptions: []string{}, Pending: []string{}, Discarded: []string{}}
	touched := text.Map(w.changes, func(c change) string { return c.path })
	hider := run.Config.Hider(w.root)
	for _, d := range run.RelevantPlans(w.root, w.branch, touched, w.isUntouched) {
		artifact := code(d.Path)
		if d.NextTask != "" && !hider.Hides(d.Path) {
			artifact += " (next open task: " + sanitize(d.NextTask) + ")"
		}
		e.Artifacts = append(e.Artifacts, artifact)
	}
	if _, err := load(w.root); err != nil {
		e.Warnings = append(e.Warnings, Path+" was not read: "+sanitize(err.Error()))
	}
	old := parse(loadVisible(run, w.root))
	manual, generated := old.splitGenerated()
	items := newUpdate(run, w, time.Now()).withInherited(old, generated)
	for _, name := range []string{keyFiles, decisions, blocked} {
		for _, words := range items[name] {
			e.add(e.listFor(name), words)
		}
	}
	e.addPassages(manual.passages())
	return e
}

// addPassages adds what a person wrote. Done, In Progress and Next are the work's history, which an envelope leaves out.
func (e *Envelope) addPassages(passages []passage) {
	var unplaced []string
	for _, p := range passages {
		list := cmp.Or(e.listFor(p.title), e.listFor(p.section))
		switch {
		case list != nil:
			for _, words := range p.items {
				e.add(list, sanitize(words))
			}
		case p.section != "":
		case p.title == "":
			unplaced = append(unplaced, "no heading")
		default:
			unplaced = append(unplaced, strconv.Quote(shortLine(p.title)))
		}
	}
	if len(unplaced) > 0 {
		e.Warnings = append(e.Warnings, "The text under "+strings.Join(unplaced, ", ")+" fits no section here; read it in "+Path+".")
	}
}

func (e *Envelope) add(list *[]string, words string) {
	switch label, _ := cutLabel(words); {
	case label == labelFailing:
		return
	case list == &e.Artifacts:
		if path := pathIn(words); path != "" && slices.ContainsFunc(e.Artifacts, func(other string) bool { return pathIn(other) == path }) {
			return
		}
	case list == &e.Assumptions && (label == labelRejected || label == labelDiscarded):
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
	warnings := ""
	if len(e.Warnings) > 0 {
		warnings = part("Warnings", e.Warnings)
	}
	return part("Relevant Artifacts", e.Artifacts) + part("Inherited Assumptions", e.Assumptions) +
		part("Pending Decisions", e.Pending) + part("Discarded Information", e.Discarded) + warnings + "This envelope carries no approval.\n"
}
