package approval

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text/english"
	"reanchor/internal/text/markdown"
	"reanchor/protocol"
)

// Requests are the actions that a text plainly asks for, and those that it tells the agent not to do.
type Requests struct {
	Asked, refused []protocol.Action
	forcePush      bool
}

// Read finds the requests in a person's English text. It errs towards finding none: a missed request costs one
// question, but an invented one allows an action that nobody wanted.
func Read(message string) Requests {
	var r Requests
	if strings.HasPrefix(strings.TrimSpace(message), "/") {
		return r // A skill's argument is replayed to the model after a reset, as if just said.
	}
	for _, line := range typedLines(message) {
		for _, sentence := range english.Sentences(withoutQuotations(line)) {
			if !strings.HasSuffix(sentence, "?") {
				r.readSentence(sentence)
			}
		}
	}
	r.Asked = slices.DeleteFunc(r.Asked, func(a protocol.Action) bool { return slices.Contains(r.refused, a) })
	return r
}

// WantsCommits reports whether any text asks for commits and none refuses them.
func WantsCommits(texts []string) bool {
	wanted := false
	for _, text := range texts {
		requests := Read(text)
		if slices.Contains(requests.refused, protocol.Commit) {
			return false
		}
		wanted = wanted || slices.Contains(requests.Asked, protocol.Commit)
	}
	return wanted
}

// Steps returns the grants for the requests. They cover a forced push only if it was asked for.
func (r Requests) Steps() []protocol.Step {
	var steps []protocol.Step
	for _, action := range r.Asked {
		step := protocol.Step{Action: action}
		if action == protocol.Push && !r.forcePush {
			step.Target = "*"
		}
		steps = append(steps, step)
	}
	return steps
}

func inList(word, list string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

func anyInList(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return inList(word, list) })
}

const (
	negations = "not no never don't dont shouldn't mustn't can't cannot won't without avoid stop nor neither nothing skip"
	// deferrals postpone the action until the person says so.
	deferrals = "ask wait until unless tomorrow later confirm approve approval permission"
	// statementStarts begin a statement or question, not a request.
	statementStarts = "i i'll i'm i've i'd we'll we're we've he she they it it's this that the ci someone " +
		"what why how where which who did does do is are was were should would could can shall will explain describe"
	fillerWords = "now please ok okay yes so also just finally first next always great good perfect thanks lgtm " +
		"you may can are free allowed feel to go ahead let's lets make sure remember run do git force"
	// predicateWords turn "push to main" into a subject, as in "push to main failed".
	predicateWords = "is isn't was wasn't were failed fails broke breaks means takes gives says didn't doesn't myself"
)

func (r *Requests) readSentence(sentence string) {
	all := english.Words(sentence)
	deferred := anyInList(all, deferrals) || slices.Contains(all, "i") && anyInList(all, "say tell")
	negated, isStatement := false, false
	for _, clause := range clauses(sentence) {
		if len(clause) == 1 && clause[0] == "no" {
			continue // "No, push it" opens with an answer, not a ban.
		}
		if clause[0] == "but" {
			clause, negated, isStatement = clause[1:], false, false
		}
		negated = negated || anyInList(clause, negations)
		if negated {
			r.refused = append(r.refused, mentionedActions(clause)...)
			continue
		}
		joined := len(clause) > 0 && inList(clause[0], "and then or")
		for len(clause) > 0 && inList(clause[0], "and then or") {
			clause = clause[1:]
		}
		if len(clause) > 3 && clause[0] == "i" && inList(clause[1], "want need") && clause[2] == "you" {
			clause = clause[3:]
		}
		// In "I will review it and push", the second verb is still the person's.
		isStatement = isStatement && joined || len(clause) > 0 && inList(clause[0], statementStarts)
		if isStatement || deferred {
			continue
		}
		if action, ordered := orderedAction(clause); ordered && !slices.Contains(r.Asked, action) {
			r.Asked = append(r.Asked, action)
			r.forcePush = r.forcePush || action == protocol.Push && slices.Contains(clause, "force")
		}
	}
}

// clauses splits a sentence at punctuation and before conjunctions.
func clauses(sentence string) [][]string {
	var all [][]string
	spaced := strings.NewReplacer("&&", " and ", "&", " and ", " + ", " and ", " - ", ",").Replace(sentence)
	for _, piece := range strings.FieldsFunc(spaced, func(r rune) bool { return strings.ContainsRune(",;—", r) }) {
		start, words := 0, english.Words(piece)
		for i := 1; i <= len(words); i++ {
			if i == len(words) || inList(words[i], "and then or but") && !inList(words[i-1], "and but") {
				all, start = append(all, words[start:i]), i
			}
		}
	}
	return all
}

// verb describes a request: its verbs, and the objects with which they mean the action.
type verb struct {
	words, objects string
	action         protocol.Action
	objectOptional bool // no object, or "it", is enough
}

func verbs() []verb {
	return []verb{
		{"commit", "change changes work fix fixes file files edits result step progress staged", protocol.Commit, true},
		{"make create", "commit commits", protocol.Commit, false},
		{"push", "change changes work fix fixes commit commits branch tag tags result origin upstream main master remote github", protocol.Push, true},
		{"open create raise merge", "pr pull", protocol.Push, false},
		{"publish", "package crate gem image release version npm pypi", protocol.Publish, true},
		{"cut", "release", protocol.Publish, false},
		{"deploy redeploy", "app service site change changes fix build staging prod production", protocol.Deploy, true},
		{"delete drop destroy discard truncate", "branch branches table database namespace bucket cluster stash changes", protocol.Delete, false},
		{"run apply", "migration migrations", protocol.Mutate, false},
	}
}

// orderedAction returns the action of a clause that begins with an imperative.
func orderedAction(clause []string) (protocol.Action, bool) {
	if anyInList(clause, predicateWords) {
		return "", false
	}
	for i, word := range clause {
		afterGit := i > 0 && clause[i-1] == "git"
		for _, v := range verbs() {
			if inList(word, v.words) && (v.accepts(clause[i+1:]) || v.objectOptional && afterGit) {
				return v.action, true
			}
		}
		if !inList(word, fillerWords) && strings.Trim(word, "0123456789") != "" {
			break
		}
	}
	return "", false
}

func (v verb) accepts(rest []string) bool {
	const (
		particles = "it this that them these those everything all now please again too up often regularly frequently"
		links     = "to after when once if as with in on at before using separately"
		articles  = "the a an your my our this that these those all each every new current latest old pending"
	)
	if v.objectOptional {
		i := slices.IndexFunc(rest, func(word string) bool { return !inList(word, particles) })
		if i < 0 || inList(rest[i], links+" force") && !anyInList(rest, "queue stack array list left right top bottom topic") {
			return true
		}
	}
	for i, word := range rest {
		if inList(word, v.objects) {
			// In "make the commit message shorter" the object is the message.
			return i+1 == len(rest) || !inList(rest[i+1], "message messages script hook button template handler logic test tests")
		}
		mayBeAdjective := i > 0 && i <= 2 && inList(rest[i-1], articles)
		if !inList(word, articles) && !mayBeAdjective {
			break
		}
	}
	return false
}

func mentionedActions(clause []string) []protocol.Action {
	var actions []protocol.Action
	for _, action := range protocol.Actions() {
		stem := strings.TrimSuffix(string(action), "e")
		if slices.ContainsFunc(clause, func(word string) bool { return strings.HasPrefix(word, stem) }) {
			actions = append(actions, action)
		}
	}
	return actions
}

// withoutQuotations replaces quoted text with a neutral word, unless it follows "run".
func withoutQuotations(line string) string {
	for _, marks := range [][2]string{{`"`, `"`}, {"“", "”"}, {"`", "`"}, {" '", "'"}, {"‘", "’"}} {
		var kept strings.Builder
		for rest := " " + line; rest != ""; {
			before, inside, opened := strings.Cut(rest, marks[0])
			inside, rest, _ = strings.Cut(inside, marks[1])
			kept.WriteString(before)
			if strings.HasSuffix(strings.ToLower(strings.TrimSpace(before)), "run") {
				kept.WriteString(" " + inside + " ")
			} else if opened {
				kept.WriteString(" quotation ")
			}
		}
		line = kept.String()
	}
	return strings.TrimSpace(line)
}

// A message of more than maxTypedLines is mostly a paste, which not every agent marks. Only edgeLines at each end
// count as typed.
const (
	maxTypedLines = 40
	edgeLines     = 3
)

// Explicit returns the steps of a message's `approve ACTION[:TARGET]` lines.
func Explicit(message string) []protocol.Step {
	var steps []protocol.Step
	for _, line := range typedLines(message) {
		verb, rest, _ := strings.Cut(strings.TrimPrefix(line, "reanchor "), " ")
		if !strings.EqualFold(verb, "approve") {
			continue
		}
		rest = strings.Trim(rest, `'" .!`)
		names := []string{rest}
		if !strings.Contains(rest, ":") {
			names = slices.DeleteFunc(strings.Fields(strings.ReplaceAll(rest, ",", " ")), func(name string) bool { return name == "and" })
		}
		var named []protocol.Step
		for _, name := range names {
			if step, err := config.ParseStep(name); err == nil {
				named = append(named, step)
			}
		}
		if len(named) == len(names) {
			steps = append(steps, named...)
		}
	}
	return steps
}

// BareYes reports whether a message is a yes and nothing else.
func BareYes(message string) bool {
	said := " " + strings.Join(english.Words(message), " ") + " "
	agrees := false
	for _, phrase := range strings.Split("yes,yep,yeah,y,ok,okay,sure,approved,approve,go ahead,do it,proceed", ",") {
		agrees = agrees || strings.Contains(said, " "+phrase+" ")
		said = strings.ReplaceAll(said, " "+phrase+" ", " ")
	}
	rest := strings.TrimSpace(said)
	saysNoMore := rest == "" || rest == "please" || rest == "thanks"
	return agrees && saysNoMore && !strings.Contains(message, "?")
}

// typedLines returns a message's lines without pastes, code blocks and quoted lines.
func typedLines(message string) []string {
	var lines []string
	fences, inPaste := markdown.Scanner{Fences: markdown.CloseAnywhere}, false
	addRest := func(line, closer string) { // adds what follows a closing tag
		_, rest, _ := strings.Cut(line, closer)
		_, rest, _ = strings.Cut(rest, ">")
		lines = append(lines, strings.TrimSpace(rest))
	}
	for line := range strings.Lines(message) {
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		line = strings.TrimSpace(line)
		fence := fences.Closer()
		if before, _, pasted := strings.Cut(line, "<pasted_content"); pasted && !inPaste && fence == "" {
			lines, inPaste = append(lines, strings.TrimSpace(before)), true
		}
		if inPaste {
			if strings.Contains(line, "</pasted_content") {
				addRest(line, "</pasted_content")
				inPaste = false
			}
			continue
		}
		switch fences.Scan(line) {
		case markdown.FenceEnd:
			addRest(line, fence[:3])
		case markdown.Prose:
			if !indented && !strings.HasPrefix(line, ">") && !strings.HasPrefix(line, "$ ") {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) > maxTypedLines {
		return slices.Concat(lines[:edgeLines], lines[len(lines)-edgeLines:])
	}
	return lines
}
