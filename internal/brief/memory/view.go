package memory

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// View is facts as a command shows them.
type View struct {
	Facts []Fact `json:"facts"`
	// File is where a fact was added.
	File string `json:"file,omitempty"`
	// Remark is the last line for a person.
	Remark string `json:"-"`
}

// Show masks the facts, which may be anyone's words.
func Show(facts []Fact) View {
	masked := func(s string) string { return text.Short(redact.Text(redact.Line(s)), 2*maxText) }
	v := View{Facts: []Fact{}}
	for _, f := range facts {
		f.Text, f.Why, f.Cite.Path, f.Confirmed = masked(f.Text), masked(f.Why), masked(f.Cite.Path), masked(f.Confirmed)
		f.Match = slices.Clone(f.Match)
		for i, glob := range f.Match {
			f.Match[i] = masked(glob)
		}
		v.Facts = append(v.Facts, f)
	}
	return v
}

// Text gives each fact two lines.
func (v View) Text(time.Time) string {
	var out strings.Builder
	for _, f := range v.Facts {
		var notes []string
		note := func(when bool, words string) {
			if when {
				notes = append(notes, words)
			}
		}
		note(f.Cite != Cite{}, f.Cite.String())
		note(len(f.Match) > 0, "for "+strings.Join(f.Match, " "))
		note(f.Personal, "personal")
		note(f.Status == Current, "confirmed "+f.Confirmed)
		note(f.Why != "", f.Why)
		fmt.Fprintf(&out, "%s  %-11s  %s\n%23s%s\n", f.ID, f.Status, f.Text, "", strings.Join(notes, "; "))
	}
	if v.Remark != "" {
		out.WriteString(redact.Line(v.Remark) + "\n")
	}
	return out.String()
}
