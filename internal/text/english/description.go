package english

import (
	"slices"
	"strings"
)

// These functions recognize a verb that looks like an order, but is part of a description.

// pipelineSteps are the words that people list beside "deploy" and "publish", as verbs or as nouns.
const pipelineSteps = "build test lint tag save edit review preview package release rollback add stage commit push"

// takesMoreVerbs recognizes an order after which "and VERB" surely describes something, as in "add a button to save".
func takesMoreVerbs(words []string) bool {
	endsInVerb := len(words) > 2 && hasBareWordAfter(words[len(words)-2:], "to")
	return hasAny(words, "how why whether") || endsInVerb && (createsSomething(words) || endsWith(words, pipelineSteps))
}

// beginsDescription recognizes a clause that may make a description of the whole rest of its sentence: what something
// should do, what a new thing is for, or what happens on an event.
func beginsDescription(words []string) bool {
	if startsWith(words, conditions) {
		return !hasAny(words, progress)
	}
	hasPurpose := hasBareWordAfter(words, "to for") || len(words) > 2 && hasAny(words[2:], "that which who where")
	return hasAny(words, modals+" how why whether") || createsSomething(words) && hasPurpose
}

func createsSomething(words []string) bool {
	return startsWith(words, "add write create make build implement set")
}

// hasBareWordAfter reports whether one of the prepositions is followed by a word that may be a verb.
func hasBareWordAfter(words []string, prepositions string) bool {
	for i := 1; i < len(words); i++ {
		if is(words[i-1], prepositions) && !isName(words[i]) && !is(words[i], determiners+" "+pronouns+" main master trunk develop latest") {
			return true
		}
	}
	return false
}

// mayBeDescription reports whether clause i may be no order, because of its neighbours. It is a noun in "fix build and
// deploy", and part of a story in "I edit a page, deploy it, and the cache is stale".
func mayBeDescription(clauses []clause, i int) bool {
	states := func(c clause) bool { return isStatement(c.words) }
	if slices.ContainsFunc(clauses[:i], states) && slices.ContainsFunc(clauses[i+1:], states) {
		return true
	}
	isBare := len(clauses[i].words) == 1
	for ; i > 0 && clauses[i].link != "then"; i-- {
		before, _, _ := stripOpeners(clauses[i-1].words)
		if _, isRequest := readClause(before, false); isRequest || len(before) < 2 {
			continue
		}
		last := before[len(before)-1]
		isNoun := endsWith(before, pipelineSteps) && !hasAny(before, determiners) || isCapitalized(last) && isCapitalized(clauses[i].words[0])
		hasSubject := isPlural(before[0]) && !startsWith(before, "looks sounds tests checks")
		return isBare && isNoun || hasSubject || startsWith(before, "let make have allow teach in on at for with") ||
			hasBareWordAfter(before, "to") || hasBareWordAfter(before[len(before)-2:], "for of about")
	}
	return false
}

func isCapitalized(word string) bool { return word != strings.ToLower(word) }
