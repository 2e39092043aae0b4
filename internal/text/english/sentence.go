package english

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxSentence = 200 // words; a longer one is no order

	determiners = "the a an your my our this that these those all each every any both some its their"
	pronouns    = "it this that them these those everything all anything both"
	// predicates are verbs that need a subject, so their clause is no order.
	predicates = "is isn't are aren't was wasn't were has hasn't had does doesn't did didn't should shouldn't would could " +
		"can can't cannot will won't must seems failed fails broke breaks means takes gives says works worked myself"
	subjects   = "i i'll i'm i've i'd we we'll we're we've he she they it's that's there there's someone nobody ci"
	conditions = "if when once after whenever before until unless"
	// progress names the agent's own work, in a condition such as "when you are done" or "if the tests pass".
	progress = "you you're you've done finished ready ok green good pass passes passed passing succeeds works merged merging " +
		"that's it's build tests checks ci"
	// persons make a condition wait for the person, as in "until I say so".
	persons = "i i've me my we asked told asking approval approved permission"
	modals  = "should shall will would can could must may might i'll we'll it'll"
)

// clause is a part of a sentence, with the word or mark that links it to the part before.
type clause struct {
	link  string
	words []string
}

func splitClauses(sentence []string) (clauses []clause) {
	var next clause
	for _, word := range slices.Concat(sentence, []string{","}) {
		if !is(word, ", and then or nor but without") {
			next.words = append(next.words, word)
			continue
		}
		last := len(clauses) - 1
		switch {
		case len(next.words) == 1 && isName(next.words[0]) && last >= 0 && slices.ContainsFunc(clauses[last].words, isName):
			clauses[last].words, next = append(clauses[last].words, next.words[0]), clause{} // "a.txt and b.txt" is one object.
		case len(next.words) > 0:
			clauses, next = append(clauses, next), clause{}
		}
		if next.link != "but" {
			next.link = strings.ToLower(word)
		}
	}
	return clauses
}

// mood is how a clause is meant.
type mood int

const (
	order mood = iota
	statement
	negated // it forbids something that is no step, as in "don't touch the tests"
	ban
)

// readSentence returns a sentence's requests. If there is any doubt that a clause is an order, it may ask only for
// an everyday step.
func readSentence(sentence []string, question, doubtful bool) (found []Request) {
	const later = "ask wait until unless tomorrow tonight later confirm approve approval permission whenever " +
		"week monday tuesday wednesday thursday friday saturday sunday"
	deferred := hasAny(sentence, later) || hasPair(sentence, "if when once after", "i i've i'm my") || hasPair(sentence, "i", "say tell")
	question = question && !hasAny(sentence, "please")
	clauses, meant, stated := splitClauses(sentence), order, false
	for i, c := range clauses {
		words, polite, hedged := stripOpeners(c.words)
		if _, isStory := cutPhrase(words, "if|when|whenever i"); isStory {
			break // The rest tells what the person does.
		}
		question, doubtful = question && !polite, doubtful || hedged
		words, meant = moodOf(c, words, meant)
		request, named := readClause(words, meant == ban)
		request.Text = strings.ReplaceAll(cmp.Or(request.Text, strings.Join(c.words, " ")), quoteMark, "")
		var next clause
		if i+1 < len(clauses) {
			next = clauses[i+1]
		}
		switch {
		case meant == ban && !named && len(words) > 1:
			meant = negated
		case question || !named:
		case meant == ban:
			if next.link != "without" || hasAny(next.words, persons) { // "Without running the tests" is for the agent to judge.
				request.Standing = hasAny(sentence, "never ever")
				found = append(found, request)
			}
		case meant != order || deferred || c.link == "or" || next.link == "or":
		case request.Kind.IsEveryday() || !doubtful && !mayBeDescription(clauses, i):
			found = append(found, request)
		}
		if meant == order && !named && takesMoreVerbs(words) {
			meant = statement
		}
		stated = stated || meant == statement
		isListItem := stated && !named && len(words) == 1 // "I build, test, then deploy"
		doubtful = doubtful || isListItem || meant <= statement && (!named || meant == statement) && beginsDescription(words)
	}
	return found
}

// stripOpeners removes the words that lead up to an imperative. A polite opener makes a question an order. A hedged
// one may only say what is possible or necessary.
func stripOpeners(words []string) (rest []string, polite, hedged bool) {
	const simple = "now|please|pls|ok|okay|yes|yeah|yep|yup|cool|nice|alright|sure|so|also|just|only|finally|first|next|always|great|" +
		"good|perfect|thanks|lgtm|actually|git|let's|lets,go ahead,you may|can|should|must,you are free|allowed to,feel free to," +
		"make|be sure to|you,remember to,don't|dont forget to,i want|need you to,i'd like you to,it's fine|ok|okay to"
	for len(words) > 0 {
		if rest, found := cutPhrase(words, simple); found {
			words = rest
		} else if rest, found := cutPhrase(words, "can|could|would|will you"); found {
			words, polite = rest, true
		} else if rest, found := cutPhrase(words, "can|could|shall we,we need|have to,we can|should"); found {
			words, polite, hedged = rest, polite || !startsWith(words, "we"), true
		} else if rest, found := cutPhrase(words, "i'm fine|ok|happy with you"); found && len(rest) > 0 {
			words = append([]string{baseForm(rest[0])}, rest[1:]...)
		} else if isListMark(words[0]) || len(words) > 2 && is(words[0], "no") && is(words[2], pronouns+" the") { // "no push it"
			words = words[1:]
		} else {
			break
		}
	}
	return words, polite, hedged
}

func isListMark(word string) bool { return strings.Trim(word, "0123456789•") == "" }

// moodOf returns a clause's mood, and its words without any negation. words has no openers.
func moodOf(c clause, words []string, previous mood) ([]string, mood) {
	const negations = "i don't|dont want you to,you|we don't|never|mustn't|shouldn't|can't|cannot,you're not allowed to," +
		"you are not allowed to,do not,hold off on,hold off," +
		"don't|dont|never|not|no|stop|avoid"
	if rest, found := cutPhrase(words, negations); found && len(rest) > 0 {
		return rest, ban
	}
	if startsWith(words, "i'll") && endsWith(words, "myself") {
		return words[1 : len(words)-1], ban
	}
	if startsWith(words, "leave keep") && endsWith(words, "uncommitted unpushed") {
		return []string{strings.TrimPrefix(strings.ToLower(words[len(words)-1]), "un")}, ban
	}
	if i := indexOfAny(words, "before"); i >= 0 && startsWith(words, "ask") {
		return without(words[i+1:], "you"), ban
	}
	isBare := len(words) == len(c.words)
	switch {
	case previous == statement && is(c.link, "and then or nor without"):
		return words, statement // In "I will review it and push", the second verb is still the person's.
	case c.link == "without", previous >= negated && is(c.link, "or nor"):
		return words, ban
	case previous == ban && (c.link == "and" || c.link == "," && len(words) == 1) && isBare:
		return words, ban
	case previous >= negated && is(c.link, "and ,") && isBare:
		return words, negated
	case isStatement(words):
		return words, statement
	}
	return words, order
}

// isStatement recognizes a clause with a subject. A condition has one too, but an order may follow it.
func isStatement(words []string) bool {
	if i := indexOfAny(words, conditions+" that which so because as what you"); i > 0 {
		words = words[:i]
	}
	if i := indexOfAny(words, "i we"); i > 1 && startsWith(words, "commit push") { // "commit the changes we made"
		words = words[:i]
	}
	if startsWith(words, conditions) {
		return false
	}
	if startsWith(words, "in on at for with") { // "In the demo a user edits the page", but "In main.go fix the typo"
		for i, word := range words {
			if isPlural(word) && startsWith(words[i+1:], determiners+" it one two three") {
				return true
			}
		}
	}
	_, isQuestion := cutPhrase(words, "what|why|how|where|which|who|explain|describe,do i|we|you|they")
	hasSubject := startsWith(words, determiners+" it you") || hasAny(words, subjects) && !hasPair(words, "the", "ci") && !endsWith(words, "ci")
	return isQuestion || hasSubject || hasAny(words, predicates) && !startsWith(words, "make ensure check verify")
}

func isPlural(word string) bool {
	return strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss")
}
