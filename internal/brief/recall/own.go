package recall

import (
	"regexp"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
)

// ownText recognizes earlier searches and briefs. They repeat what other entries have, and being newer they would
// come first.
type ownText struct {
	// search is a call of recall in a command line, with the programs that it is piped into.
	search *regexp.Regexp
	// searchInScript is one in the JavaScript with which Codex runs commands.
	searchInScript *regexp.Regexp
	// trivial is a command line that prints nothing of its own.
	trivial *regexp.Regexp
}

func newOwnText() ownText {
	const (
		start     = `(?m)(?:^|[;&(]|\|\||\bdo |\bthen )[ \t]*(?:(?:env|command|timeout|\d+|\w+=\S*) +)*`
		program   = `(?:'[^'\n]*reanchor[^'/\n]*'|"[^"\n]*reanchor[^"/\n]*"|[^\s;&|]*reanchor[^\s/]*)`
		arguments = `(?:'[^']*'|"[^"]*"|>&|\|[^|]|[^;&|\n])*`
	)
	return ownText{
		search:         regexp.MustCompile(start + program + `[ \t]+recall\b` + arguments),
		searchInScript: regexp.MustCompile(`reanchor[^\s/]*\s+recall\b`),
		trivial:        regexp.MustCompile(`^(?:[\s;&|()]|(?:cd|echo|true|for|done)\b[^;&|\n]*)*$`),
	}
}

// remove returns an entry without them, and false if nothing else is in it.
func (o ownText) remove(e agent.Entry) (rest agent.Entry, isLeft bool) {
	briefHeading := strings.TrimSpace(brief.Heading)
	switch {
	case e.Kind == agent.FromMachine:
		e.Text, _, _ = strings.Cut(e.Text, briefHeading)
	case e.Kind == agent.OtherCall && o.searchInScript.MatchString(e.Text):
		return e, false
	case e.Kind == agent.ShellCall && strings.Contains(e.Text, "recall") && o.search.MatchString(e.Text):
		e.Text = o.search.ReplaceAllString(e.Text, ";")
		if o.trivial.MatchString(e.Text) {
			return e, false
		}
		e.Text = strings.Trim(e.Text, ";&| \n")
	}
	e.Output = withoutResults(e.Output)
	if firstLine, _, _ := strings.Cut(e.Output, "\n"); strings.HasSuffix(firstLine, briefHeading) {
		e.Output = "" // A tool that reads the brief's file puts a number before each line.
	}
	return e, true
}

// withoutResults cuts what recall printed out of the output of a longer command line.
func withoutResults(output string) string {
	var kept strings.Builder
	for {
		before, results, found := strings.Cut(output, heading+"\n")
		if !found {
			return kept.String() + output
		}
		kept.WriteString(before)
		_, output, _ = strings.Cut(results, closingLine+"\n")
	}
}
