package classify

import (
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// Limits on findings.
const (
	maxFindings  = 1000 // then each action is reported once more, with an unknown target
	maxTarget    = 1024 // bytes in a target; a longer one is unknown
	maxWords     = 2048 // bytes of Words for the command itself, and as many for the commands that ran it
	maxWordCount = 100  // arguments in Words, since one command may give thousands of findings
	maxWord      = 256  // bytes of one argument in Words, so that a long message leaves room for the rest
)

// unknown stands for a word of a target that is known only at run time.
const unknown = "?"

// Finding is one step that needs approval.
type Finding struct {
	Action protocol.Action `json:"action"`
	Target string          `json:"target"` // a word that is known only at run time is "?"
	// FormerTarget is the target that earlier releases gave the step, if that differs. It may hold a record's id.
	// Values of --allow, --forbid and approve were written for it, so they must be matched against it too.
	FormerTarget string `json:"-"`
	// Everyday is set for a step that is local or easily undone. Any other step is grave.
	Everyday bool   `json:"everyday"`
	Dir      string `json:"-"` // where it acts; empty if unknown or on another host
	// Words has the words of the command that takes the step, after those of the commands that ran it.
	// Secrets in it are not masked.
	Words string `json:"-"`
}

// report records a step that is grave unless it is a commit. Its target is the given words.
func (s *scanner) report(c call, action protocol.Action, target ...string) {
	s.reportFinding(c, Finding{Action: action, Target: joinTarget(target...)})
}

// reportFinding completes f from the command that takes the step. The program's name replaces an empty target.
func (s *scanner) reportFinding(c call, f Finding) {
	if f.Action == "" || f.Action == protocol.Commit && s.actsInThrowaway(c) {
		return
	}
	if f.Target == "" {
		f.Target = c.programTarget()
	}
	if len(s.found) < maxFindings { // Past the limit they would be dropped.
		f.Dir, f.Words = c.Dir, c.allWords()
	}
	s.add(f)
	s.addEffect(c, f)
}

func (s *scanner) add(f Finding) {
	if f.Action == "" {
		return
	}
	s.reports++
	if len(s.found) >= maxFindings || len(f.Target) > maxTarget {
		f = Finding{Action: f.Action, Target: unknown}
	}
	if f.FormerTarget == f.Target || len(f.FormerTarget) > maxTarget {
		f.FormerTarget = ""
	}
	f.Everyday = f.Everyday || f.Action == protocol.Commit
	if !slices.Contains(s.found, f) {
		s.found = append(s.found, f)
	}
}

func joinTarget(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func (c call) programTarget() string {
	return targetText(shell.Word{Text: c.name(), Dynamic: c.Args[0].Dynamic})
}

// allWords returns the words of c's callers, then its variables and its own words.
func (c call) allWords() string {
	var own []string
	for _, pair := range c.Env {
		// A command inherits its caller's variables, and make takes them as arguments.
		if !strings.Contains(c.callers, pair) && !slices.ContainsFunc(c.words, func(w shell.Word) bool { return w.Text == pair }) {
			own = append(own, text.Head(pair, maxWord))
		}
	}
	variables := text.Head(strings.Join(own, " "), maxWords/2)
	own = append(own[:0], variables)
	for _, word := range c.words {
		own = append(own, text.Head(word.Text, maxWord))
	}
	return joinTarget(text.Head(c.callers, maxWords), text.Head(joinTarget(own...), maxWords))
}

// withWords returns c with only the words that concern one step, where its arguments hold several.
func (c call) withWords(lists ...[]shell.Word) call {
	c.words = nil
	for _, words := range lists {
		c.words = append(c.words, firstWords(words)...)
	}
	return c
}

func firstWords(words []shell.Word) []shell.Word { return words[:min(len(words), maxWordCount)] }

// forOneOf returns c without the words of all the items but one, such as the other goals of make.
func (c call) forOneOf(items []shell.Word, item shell.Word) call {
	if len(items) < 2 {
		return c
	}
	if len(items) >= maxWordCount { // The item may be past the words that were kept.
		return c.withWords(c.Args[:1], []shell.Word{item})
	}
	return c.withWords(slices.DeleteFunc(slices.Clone(c.words), func(w shell.Word) bool { return w != item && slices.Contains(items, w) }))
}
