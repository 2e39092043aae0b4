package recall

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"reanchor/internal/brief/withhold"

	"reanchor/internal/agent"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	resultsPerPage = 8
	maxResultPages = 100
	maxWords       = 16
	maxQueryBytes  = 1000
)

// Query asks for the entries that have all its words, in any letter case.
type Query struct {
	Words []string
	// Kind, if set, is the only kind of entry to search.
	Kind agent.EntryKind
	// Page counts from 1, which has the newest results. 0 means 1.
	Page int
}

// Kinds lists what Query.Kind can be.
func Kinds() []string {
	kinds := []agent.EntryKind{
		agent.FromPerson, agent.FromAgent, agent.ShellCall, agent.EditCall, agent.ReadCall, agent.OtherCall, agent.SubagentCall,
		agent.Summary, agent.FromMachine,
	}
	return text.Map(kinds, func(kind agent.EntryKind) string { return string(kind) })
}

// Check returns an error for a query that cannot be searched for.
func (q Query) Check() error {
	switch {
	case len(q.words()) == 0:
		return errors.New("give a word to search for, or --show NUMBER")
	case len(q.Words) > maxWords || len(strings.Join(q.Words, "")) > maxQueryBytes:
		return fmt.Errorf("a search takes at most %d words and %d bytes; keep the rarest words", maxWords, maxQueryBytes)
	case q.Kind != "" && !slices.Contains(Kinds(), string(q.Kind)):
		return fmt.Errorf("unknown kind %q; use one of %s", q.Kind, strings.Join(Kinds(), ", "))
	case q.Page < 0 || q.Page > maxResultPages:
		return fmt.Errorf("--page must be from 1 to %d; to reach older results, add a word", maxResultPages)
	}
	return nil
}

// words returns the words as an entry that has them is matched, and drops those that are blank.
func (q Query) words() []string {
	words := text.Map(q.Words, func(word string) string { return fold(strings.TrimSpace(redact.Plain(word))) })
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// Results is one page of a search's results, newest first.
type Results struct {
	Run     string   `json:"run"`
	Notice  string   `json:"notice"`
	Results []Result `json:"results"`
	Page    int      `json:"page"`
	// More is set if there are older results.
	More bool `json:"more"`
	// Problems names the files that could not be read in full.
	Problems []string `json:"problems"`
	// OnlyReview is set if the author's conversation was left out.
	OnlyReview bool `json:"only_review,omitempty"`
}

type Result struct {
	Header
	Excerpt string `json:"excerpt"`
	// Page is the page of the whole entry that has the first match.
	Page int `json:"page"`

	// content is the same for an entry of a transcript and for what the journal has of it.
	content uint64
}

// Header says what an entry is.
type Header struct {
	Number  int             `json:"number"`
	Time    time.Time       `json:"time"`
	Who     string          `json:"who"`
	Kind    agent.EntryKind `json:"kind"`
	Tool    string          `json:"tool,omitempty"`
	Outcome agent.Outcome   `json:"outcome,omitempty"`
	Exit    *int            `json:"exit,omitempty"`
	// FromJournal is set for an entry that no transcript has, and that may be cut.
	FromJournal bool `json:"from_journal,omitempty"`
}

// Search returns the results of a query that has passed its Check.
func (h History) Search(q Query) Results {
	page := max(q.Page, 1)
	s := search{
		words: q.words(), kind: q.Kind, withhold: withhold.NewFilter(h.config, h.dir, h.roots), own: newOwnText(),
		wanted: page*resultsPerPage + 1, matchedScripts: map[string]bool{},
	}
	pass := scan{History: h, options: agent.HistorySource{MayMatch: newFilter(s.words).mayMatch}}
	if q.Kind != "" {
		pass.options.NeedsOutput = func(call agent.Entry) bool { return call.Kind == q.Kind }
	}
	for records := range pass.each() {
		// Times are nearly in order, so a transcript is left only after several entries that are too old.
		tooOld := 0
		for r := range records {
			if len(s.found) < s.wanted || r.Time.After(s.found[s.wanted-1].Time) {
				s.consider(r)
				continue
			}
			tooOld++
			if tooOld > resultsPerPage {
				break
			}
		}
	}
	first, end := min((page-1)*resultsPerPage, len(s.found)), min(page*resultsPerPage, len(s.found))
	return Results{
		Run: h.run, Notice: notice, Results: append([]Result{}, s.found[first:end]...), Page: page, More: len(s.found) > end,
		Problems: pass.shownProblems(), OnlyReview: h.onlySession != "",
	}
}

type search struct {
	words    []string
	kind     agent.EntryKind
	withhold *withhold.Filter
	own      ownText

	// found has at most wanted results, newest first.
	found  []Result
	wanted int
	// matchedScripts has the ids of the scripts that would only repeat a result.
	matchedScripts map[string]bool
}

func (s *search) consider(r record) {
	if s.kind != "" && r.Kind != s.kind || r.Kind == agent.OtherCall && s.matchedScripts[r.ID] {
		return
	}
	entry, isLeft := s.own.remove(r.Entry)
	// Withholding is slow, so it waits until the words are known to be there.
	if !isLeft || !s.hasWords(fold(redact.Plain(bodyOf(entry)))) {
		return
	}
	if r.Within != "" { // If the words are withheld here, the script must not show them either.
		s.matchedScripts[strings.Clone(r.Within)] = true
	}
	entry = s.withhold.Apply(entry)
	body := bodyOf(entry)
	folded := fold(body)
	if !s.hasWords(folded) {
		return
	}
	result := Result{Header: headerOf(r), content: hash(string(r.Kind), cmp.Or(strings.Join(r.Paths, "\n"), entry.Text))}
	result.Excerpt, result.Page = excerpt(entry, body, folded, s.words)
	s.insert(result)
}

func (s *search) hasWords(folded string) bool {
	return !slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(folded, word) })
}

// insert keeps one copy of an entry that a fork repeats: the oldest, since a copy may have the time of the fork.
func (s *search) insert(result Result) {
	isCopy := func(other Result) bool {
		return other.Number == result.Number || other.FromJournal != result.FromJournal && other.content == result.content
	}
	if i := slices.IndexFunc(s.found, isCopy); i >= 0 {
		if result.FromJournal || !result.Time.Before(s.found[i].Time) {
			return
		}
		s.found = slices.Delete(s.found, i, i+1)
	}
	at := slices.IndexFunc(s.found, func(other Result) bool { return other.Time.Before(result.Time) })
	if at < 0 {
		at = len(s.found)
	}
	s.found = slices.Insert(s.found, at, result)
	s.found = s.found[:min(len(s.found), s.wanted)]
}

func headerOf(r record) Header {
	const longestTool = 80
	header := Header{
		Number: numberOf(r.Entry), Time: r.Time, Who: r.from.Agent, Kind: r.Kind, Outcome: r.Outcome, Exit: r.Exit,
		Tool: strings.Clone(text.Short(redact.Sanitize(redact.Line(r.Tool)), longestTool)), FromJournal: r.from.reader == nil,
	}
	switch {
	case r.Kind == agent.FromPerson || r.ByPerson:
		header.Who = "person"
	case r.Kind == agent.FromMachine:
		header.Who = "machine"
	case header.FromJournal:
		header.Who = "agent"
	case r.from.Subagent != "" || r.Kind == agent.SubagentCall && r.Output != "":
		header.Who += " subagent"
	}
	return header
}

// numberOf derives nine digits from what an entry keeps for good. Its position would not do: an agent may write an
// entry again, copy it into a fork, or delete those before it.
func numberOf(e agent.Entry) int {
	const smallest, count = 100_000_000, 900_000_000
	if hasLastingID(e) {
		return smallest + int(hash(e.ID, e.Text)%count)
	}
	// Without an id in the hash, which is never shown, the number could confirm a guess at a secret.
	const enough = 256
	start := redact.Text(text.Head(e.Question+e.Text+strings.Join(e.Paths, "\n"), enough))
	return smallest + int(hash(e.ID, e.Time.UTC().Format(time.RFC3339Nano), start)%count)
}

// hasLastingID is false for a subagent's reports, which share the id of its call.
func hasLastingID(e agent.Entry) bool { return e.ID != "" && e.Kind != agent.SubagentCall }

func hash(parts ...string) uint64 {
	sum := fnv.New64a()
	for _, part := range parts {
		_, _ = sum.Write(append([]byte(part), 0)) // A hash never fails.
	}
	return sum.Sum64()
}
