package historytest

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/rawjson"
)

// Case is a transcript's lines, and the descriptions of its entries, both oldest first.
type Case struct {
	Name       string
	Rows, Want []string
}

// Run checks each case as it is, and as an editor on Windows would save it.
func Run(t *testing.T, reader agent.HistoryReader, cases []Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "transcript.jsonl")
			for _, content := range []string{strings.Join(c.Rows, "\n") + "\n", "\ufeff" + strings.Join(c.Rows, "\r\n\r\n")} {
				fixture.Write(t, path, content)
				Want(t, reader.History(agent.HistorySource{Path: path}), c.Want...)
			}
			WantNoneSkipped(t, reader, agent.HistorySource{Path: path})
		})
	}
}

// WantNoneSkipped checks that MayMatch is shown the last word of each text of each entry.
func WantNoneSkipped(t *testing.T, reader agent.HistoryReader, source agent.HistorySource) {
	t.Helper()
	for entry := range reader.History(source) {
		for _, text := range append([]string{entry.Text, entry.Question, entry.Output}, entry.Paths...) {
			words := strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' })
			if len(words) == 0 {
				continue
			}
			word, filtered := words[len(words)-1], source
			filtered.MayMatch = func(sources ...rawjson.Value) bool {
				return slices.ContainsFunc(sources, func(s rawjson.Value) bool { return strings.Contains(string(s), word) })
			}
			if !slices.Contains(Lines(reader.History(filtered)), Describe(entry)) {
				t.Errorf("a search for %q skips %s", word, Describe(entry))
			}
		}
	}
}

// Want compares entries with their descriptions, oldest first.
func Want(t *testing.T, entries iter.Seq2[agent.Entry, error], want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, Lines(entries)); diff != "" {
		t.Errorf("entries (-want +got):\n%s", diff)
	}
}

// Lines describes each entry and error, oldest first.
func Lines(entries iter.Seq2[agent.Entry, error]) (lines []string) {
	for entry, err := range entries {
		if err != nil {
			lines = append(lines, "error: "+err.Error())
		} else {
			lines = append(lines, Describe(entry))
		}
	}
	slices.Reverse(lines)
	return lines
}

// Describe returns "KIND DETAILS: TEXT => OUTPUT".
func Describe(e agent.Entry) string {
	words := append([]string{string(e.Kind)}, e.Paths...)
	add := func(applies bool, word string) {
		if applies {
			words = append(words, word)
		}
	}
	add(e.Kind == agent.OtherCall, e.Tool)
	add(e.Kind == agent.ShellCall && e.Dir != "", "in "+e.Dir)
	add(e.InDialog, "in a dialog")
	add(e.Question != "", "to "+e.Question)
	add(e.ByPerson, "by the person")
	add(e.Background, "in the background")
	add(e.Within != "", "within "+e.Within)
	add(e.Outcome != agent.NoResult, string(e.Outcome))
	if e.Exit != nil {
		words = append(words, fmt.Sprint(*e.Exit))
	}
	line := strings.Join(words, " ") + ": " + e.Text
	if e.Output != "" {
		line += " => " + e.Output
	}
	return line
}
