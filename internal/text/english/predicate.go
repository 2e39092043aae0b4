package english

import (
	"slices"
	"strings"

	"reanchor/internal/text"
)

// relative is the lead of a relative clause, whose words are not read.
const relative = "that"

// phrase is the words after a preposition or the like.
type phrase struct {
	lead  string
	words []string
}

// predicate is a clause from its verb on, without adverbs.
type predicate struct {
	verb   string
	object []string
	tail   []phrase
}

func parsePredicate(words []string) (p predicate) {
	if rest, found := cutPhrase(words, "force push|pushing,force-push|force-pushing"); found {
		words = append([]string{"push", "force"}, rest...)
	} else if rest, found := cutPhrase(words, "tear down,throw away|out"); found {
		words = append([]string{"destroy"}, rest...)
	}
	p.verb = baseForm(strings.ToLower(words[0]))
	current := &p.object
	for i := 1; i < len(words); i++ {
		word := words[i]
		if _, found := cutPhrase(words[i:], "pull|merge request|requests"); found || is(word, "prs mr mrs") {
			word = "pr"
			if found {
				i++
			}
		}
		switch {
		case is(word, "locally"):
			p.tail = append(p.tail, phrase{"on", []string{"localhost"}})
			current = &p.tail[len(p.tail)-1].words
		case is(word, adverbs) || strings.HasSuffix(word, "ally"):
		case is(word, prepositions+" "+conditions+" so because"):
			p.tail = append(p.tail, phrase{lead: strings.ToLower(word)})
			current = &p.tail[len(p.tail)-1].words
		case len(p.tail) == 0 && beginsRelativeClause(p.object, word):
			p.tail = append(p.tail, phrase{lead: relative})
			return p
		default:
			*current = append(*current, word)
		}
	}
	return p
}

// beginsRelativeClause recognizes the word after the noun in "the PR you opened" and "a commit describing it".
func beginsRelativeClause(object []string, word string) bool {
	isParticiple := text.HasAnySuffix(word, "ing", "ed") && endsWith(object, "pr commit branch changes migration")
	return isParticiple || is(word, "i we you since") || len(object) > 1 && is(word, "that which")
}

// baseForm undoes the forms that follow a ban or a permission, as in "no commits" or "fine with you pushing".
func baseForm(verb string) string {
	for form := range strings.SplitSeq("committing:commit committed:commit auto-commit:commit pushed:push commits:commit pushing:push pushes:push merging:merge deploying:deploy "+
		"publishing:publish opening:open creating:create commenting:comment amending:amend rebasing:rebase", " ") {
		if base, found := strings.CutPrefix(form, verb+":"); found {
			return base
		}
	}
	return verb
}

// after returns the words of the phrases that begin with one of the leads.
func (p predicate) after(leads string) (words []string) {
	for _, part := range p.tail {
		if is(part.lead, leads) {
			words = append(words, part.words...)
		}
	}
	return words
}

// isPronoun reports whether the object is missing, or is only "it" or the like.
func (p predicate) isPronoun() bool { return len(without(p.object, pronouns)) == 0 }

// isNounPhrase recognizes an object such as "the parser", but not the subject in "the commit message".
func (p predicate) isNounPhrase() bool {
	return startsWith(p.object, determiners) && !endsWith(p.object, "message messages script hook button template handler logic")
}

// hasPlainTail reports whether all that follows the object fits an order. "Deploy on every merge" describes a wish,
// and "deploy to staging hangs" a fault.
func (p predicate) hasPlainTail() bool {
	return !slices.ContainsFunc(p.tail, func(part phrase) bool {
		switch {
		case is(part.lead, conditions):
			return !hasAny(part.words, progress)
		case is(part.lead, "so because with using via"):
			return false
		}
		endsInVerb := false
		if n := len(part.words); n > 1 && !startsWith(part.words, determiners) {
			last := part.words[n-1]
			endsInVerb = !isCapitalized(last) && !isName(last) && (isPlural(last) || strings.HasSuffix(last, "ed"))
		}
		return endsInVerb || hasAny(part.words, "each every any merge push save click") || is(part.lead, "of about") && p.verb != "publish"
	})
}

// forbidsWholeStep is false for "never commit secrets" and "don't push until the tests pass", which leave it to the
// agent to decide.
func (p predicate) forbidsWholeStep(r Request) bool {
	if condition := p.after(conditions); len(condition) > 0 && !hasAny(condition, persons) {
		return false
	}
	if p.verb != "commit" && r.Kind != Push {
		return true
	}
	return len(without(p.object, determiners+" "+pronouns+" change changes work code commits branch")) == 0 && len(p.after("with")) == 0
}
