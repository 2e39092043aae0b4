package recall

import (
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/brief/withhold"

	"reanchor/internal/agent"
	"reanchor/internal/text"
)

// pageBytes keeps a page within what every agent hands to its model uncut.
const pageBytes = 8000

// Page is a part of one whole entry.
type Page struct {
	Run    string `json:"run"`
	Notice string `json:"notice"`
	Header
	Body     string   `json:"text"`
	Page     int      `json:"page"`
	Pages    int      `json:"pages"`
	Problems []string `json:"problems"`
}

// Show returns a page of the entry with a number. Pages count from 1.
func (h History) Show(number, page int) (Page, error) {
	pass := scan{History: h}
	pass.options.NeedsOutput = func(call agent.Entry) bool { return !hasLastingID(call) || numberOf(call) == number }
	for records := range pass.each() {
		for r := range records {
			if numberOf(r.Entry) != number {
				continue
			}
			entry := r.Entry
			if rest, isLeft := newOwnText().remove(entry); isLeft {
				entry = rest // Then a search's results name the same pages.
			}
			pages := paginate(bodyOf(withhold.NewFilter(h.config, h.dir, h.roots).Apply(entry)))
			if page < 1 || page > len(pages) {
				return Page{}, fmt.Errorf("entry %d has %s, so it has no page %d", number, text.Count(len(pages), "page"), page)
			}
			return Page{
				Run: h.run, Notice: notice, Header: headerOf(r), Body: pages[page-1], Page: page, Pages: len(pages),
				Problems: pass.shownProblems(),
			}, nil
		}
	}
	causes := append([]string{"take a number from the results of a search"}, pass.shownProblems()...)
	return Page{}, fmt.Errorf("no entry has the number %d; %s", number, strings.Join(causes, "; "))
}

// bodyOf returns all of an entry's text, as it is searched and shown.
func bodyOf(e agent.Entry) string {
	parts := []string{e.Question, strings.Join(e.Paths, "\n"), e.Text, e.Output}
	if e.Question != "" {
		parts[0], parts[2] = "The agent asked: "+e.Question, "Answer: "+e.Text
	}
	if e.Kind == agent.ShellCall {
		parts[2] = "$ " + e.Text
	}
	if e.Output != "" && e.Text != "" && (e.Kind != agent.ShellCall || strings.Contains(e.Text, "\n")) {
		parts = slices.Insert(parts, 3, "[result]")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// paginate splits a text at line ends where it can. The pages add up to the text.
func paginate(body string) (pages []string) {
	for len(body) > pageBytes {
		page := text.Head(body, pageBytes)
		if end := strings.LastIndexByte(page, '\n'); end >= pageBytes/2 {
			page = page[:end+1]
		}
		pages, body = append(pages, page), body[len(page):]
	}
	return append(pages, body)
}

func pageAt(body string, offset int) int {
	pages := paginate(body)
	for i, page := range pages {
		offset -= len(page)
		if offset < 0 {
			return i + 1
		}
	}
	return len(pages)
}
