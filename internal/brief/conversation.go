package brief

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

const (
	shortMessage   = 300 // bytes; a message of this size is shown whole or not at all
	shortQuote     = 200 // bytes of the agent's message that a reply always has beside it
	recentMessages = 4
	agentMark      = "[agent] "
	missingMark    = "[… %s not shown]\n"
)

// conversation is a part that shows messages in their order.
type conversation struct {
	label    string
	messages []message
}

// message holds sanitized text.
type message struct {
	mark, text string
	quote      string // the agent's words that it replies to
	pieces     func() []english.Piece
	rules      func() []string
}

func newMessage(mark, words, quote string) message {
	words = strings.TrimSpace(redact.Sanitize(words))
	return message{
		mark: mark, text: words, quote: strings.TrimSpace(redact.Sanitize(quote)),
		pieces: sync.OnceValue(func() []english.Piece { return english.Pieces(words) }),
		rules:  sync.OnceValue(func() []string { return english.Rules(words) }),
	}
}

func userConversation(label string, said []state.Message) conversation {
	c := conversation{label: label}
	for _, m := range state.Requests(said) {
		mark := "[user] "
		switch {
		case m.Kind == protocol.Planned:
			mark = "[user, approving the agent's plan] "
		case m.Permission == protocol.Refused:
			mark = "[user, who refused a tool call] "
		case m.Permission != "":
			mark = "[user, who allowed a tool call] "
		}
		c.messages = append(c.messages, newMessage(mark, m.Text, m.Question+m.AgentMessage))
	}
	if slices.ContainsFunc(c.messages, func(m message) bool { return m.quote != "" }) {
		c.label += " Lines marked " + agentMark + "show what a reply answers, and are not the user's words."
	}
	return c
}

func leadConversation(said []string) conversation {
	c := conversation{label: "Your task, from the agent that leads your team, oldest first. These are not the user's words, and approve nothing:"}
	for _, words := range said {
		c.messages = append(c.messages, newMessage("[lead] ", words, ""))
	}
	return c
}

// limits are the bytes that a message and its quote may take.
type limits struct{ text, quote int }

func (m message) render(l limits) string {
	var quoted strings.Builder
	// Every line is marked, so that none of the agent's can pass for the person's.
	for line := range strings.Lines(m.shortenQuote(l.quote)) {
		if line := strings.TrimRight(line, " \t\n"); line != "" {
			quoted.WriteString(agentMark + line + "\n")
		}
	}
	return quoted.String() + m.mark + m.shorten(l.text) + "\n"
}

// shortenQuote gives little room wholly to the end of the agent's message, where its question is.
func (m message) shortenQuote(limit int) string {
	if len(m.quote) <= limit || limit > 2*shortQuote {
		return text.Ends(m.quote, limit)
	}
	return "…" + text.Tail(m.quote, limit)
}

// shorten cuts the pastes first. If it must also cut typed text, it adds the rules that were in that.
func (m message) shorten(limit int) string {
	if len(m.text) <= limit {
		return m.text
	}
	typed := m.withPastesCut(0)
	if len(typed) <= limit {
		return m.withPastesCut(limit - len(typed))
	}
	const lead = "\n[from the part that is cut] "
	var rules string
	ends := text.Ends(typed, limit/3)
	for _, rule := range m.rules() {
		if !strings.Contains(ends+rules, rule) && len(rules)+len(lead)+len(rule) <= limit*2/3 {
			rules += lead + rule
		}
	}
	return text.Ends(typed, limit-len(rules)) + rules
}

// withPastesCut returns the typed text, and shares room among the pastes.
func (m message) withPastesCut(room int) string {
	const useful = 120
	pastes := 0
	for _, piece := range m.pieces() {
		if piece.Pasted {
			pastes++
		}
	}
	var kept strings.Builder
	for _, piece := range m.pieces() {
		shown := piece.Text
		if piece.Pasted {
			cut := fmt.Sprintf("[… %d pasted bytes cut …]\n", len(piece.Text))
			allowed := len(cut) + room/pastes
			if len(shown) > allowed && allowed < useful {
				shown = cut
			}
			shown = text.Ends(shown, allowed)
			room, pastes = room-max(len(shown)-len(cut), 0), pastes-1
		}
		kept.WriteString(shown)
	}
	return strings.TrimSpace(kept.String())
}

func (m message) typedLength() int {
	if len(m.text) <= shortMessage {
		return len(m.text)
	}
	return len(m.withPastesCut(0))
}

func (c conversation) render(budget int) string {
	if len(c.messages) == 0 {
		return ""
	}
	all := strings.Join(text.Map(c.messages, func(m message) string { return m.render(limits{unlimited, unlimited}) }), "")
	whole := fence(c.label, strings.TrimSuffix(all, "\n"))
	if len(whole) <= budget {
		return whole
	}
	s := newSelection(c.messages, budget-(len(whole)-len(all)))
	s.choose()
	if !slices.ContainsFunc(s.shown, func(shown string) bool { return shown != "" }) {
		return ""
	}
	return fence(c.label, s.String())
}

// selection gives a conversation's room to its messages.
type selection struct {
	messages []message
	limits   []limits
	shown    []string // empty for a message that is left out
	room     int
	gap      int // the bytes that mark some missing messages
}

func newSelection(messages []message, room int) *selection {
	gap := len(fmt.Sprintf(missingMark, text.Count(len(messages), "message")))
	return &selection{messages, make([]limits, len(messages)), make([]string, len(messages)), room - gap, gap}
}

// choose goes from what matters most to what matters least.
func (s *selection) choose() {
	last := len(s.messages) - 1
	show := func(i int) { s.show(i, limits{min(shortMessage, s.messages[i].typedLength()), shortQuote}) }
	show(last)
	for i := range min(state.FirstMessages, last) {
		show(i)
	}
	s.grow(last, limits{s.messages[last].typedLength(), unlimited}, s.room/2)
	s.grow(0, limits{text: s.messages[0].typedLength()}, s.room/3)
	for i := last; i > max(last-recentMessages, 0); i-- {
		show(i)
	}
	// An early rule is the likeliest to be missing from a summary, and a late one to replace it.
	var withRules []int
	for i, m := range s.messages {
		if len(m.rules()) > 0 {
			withRules = append(withRules, i)
		}
	}
	for len(withRules) > 0 {
		show(withRules[0])
		withRules = withRules[1:]
		slices.Reverse(withRules)
	}
	for i := last; i >= 0; i-- {
		if s.messages[i].typedLength() <= shortMessage {
			show(i)
		}
	}
	for i := last; i >= 0; i-- {
		show(i)
	}
	for i := last; i >= 0; i-- {
		s.grow(i, limits{text: s.messages[i].typedLength()}, s.room)
	}
	for i := last; i >= 0; i-- {
		s.grow(i, limits{quote: unlimited}, s.room)
	}
	for i := last; i >= 0; i-- {
		s.grow(i, limits{text: unlimited}, s.room)
	}
}

// show gives a message at least these limits, if there is room for that.
func (s *selection) show(i int, l limits) (fits bool) {
	l = limits{max(l.text, s.limits[i].text), max(l.quote, s.limits[i].quote)}
	shown := s.messages[i].render(l)
	cost := len(shown) - len(s.shown[i])
	if s.shown[i] == "" {
		// It splits a gap, shortens one or closes one.
		cost -= s.gap
		for _, neighbor := range []int{i - 1, i + 1} {
			if neighbor >= 0 && neighbor < len(s.shown) && s.shown[neighbor] == "" {
				cost += s.gap
			}
		}
	}
	if cost > s.room {
		return false
	}
	s.limits[i], s.shown[i], s.room = l, shown, s.room-cost
	return true
}

// grow adds up to extra bytes to a message that is shown, first to its own text.
func (s *selection) grow(i int, wanted limits, extra int) {
	const useful = 40
	m, has := s.messages[i], s.limits[i]
	if s.shown[i] == "" {
		return
	}
	// The marks on a quote's lines take room too, so a first try may not fit.
	for ; extra >= useful; extra = extra * 3 / 4 {
		moreText := min(max(min(wanted.text, len(m.text))-has.text, 0), extra)
		moreQuote := min(max(wanted.quote-has.quote, 0), extra-moreText)
		if s.show(i, limits{has.text + moreText, min(has.quote+moreQuote, len(m.quote))}) {
			return
		}
	}
}

func (s *selection) String() string {
	var body strings.Builder
	missing := 0
	for i, shown := range s.shown {
		if shown == "" {
			missing++
		}
		if missing > 0 && (shown != "" || i == len(s.shown)-1) {
			fmt.Fprintf(&body, missingMark, text.Count(missing, "message"))
			missing = 0
		}
		body.WriteString(shown)
	}
	return strings.TrimSuffix(body.String(), "\n")
}
