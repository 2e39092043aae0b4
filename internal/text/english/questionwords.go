package english

import (
	"iter"
	"slices"
)

// The functions of this file take the words of one sentence in lower case, with "," between its clauses.

const (
	auxiliaries   = "is are was were do does did has have can could may should shall will would"
	questionWords = "what what's which who where when why how"
	answerVerbs   = "confirm approve choose pick select decide specify clarify advise provide share send paste reply answer respond"
	// answerNouns are the things that only a person can give, unlike a build or a test run.
	answerNouns = "answer answers reply response decision choice approval permission confirmation consent input guidance direction " +
		"instructions feedback clarification go ok okay sign call"
)

// clausesOf yields the rest of the sentence from the start of each clause, without the words that only link or soften it.
func clausesOf(words []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		atStart := true
		for i, word := range words {
			switch word {
			case ",", "and", "but", "so", "or", "then":
				atStart = true
			case "just", "now", "also", "still", "first", "otherwise":
			default:
				if atStart && !yield(words[i:]) {
					return
				}
				atStart = false
			}
		}
	}
}

func opensWith(words []string, phrases string) bool {
	_, found := cutPhrase(words, phrases)
	return found
}

func hasPhrase(words []string, phrases string) bool {
	for i := range words {
		if opensWith(words[i:], phrases) {
			return true
		}
	}
	return false
}

// opensDirectQuestion recognizes a question by its word order, for one that lacks its mark.
func opensDirectQuestion(words []string) bool {
	for clause := range clausesOf(words) {
		if startsWith(clause, questionWords) {
			clause = clause[1:]
		}
		if startsWith(clause, "should shall may would do can could want") &&
			opensWith(clause, "should|shall|may i|we,would|do|can|could you,want me to") {
			return true
		}
	}
	return false
}

// asksForDecision recognizes a question that the agent cannot be putting to itself.
func asksForDecision(words []string) bool {
	return hasPair(words, "should shall may", "i") || hasPair(words, "want like", "me") || hasPair(words, "do would you", "prefer rather want") ||
		hasPhrase(words, "would you like,can|could you confirm|tell|clarify|share|provide")
}

func addressesPerson(words []string) bool {
	return hasAny(words, "you your you'd you're") || hasPair(words, "shall can", "i we")
}

// asksForExplanation recognizes a question such as "What changed?" or "The cause?", which a writer goes on to answer.
func asksForExplanation(words []string) bool {
	for clause := range clausesOf(words) {
		return startsWith(clause, "why the") || startsWith(clause, "what what's how where when who") && !hasAny(clause, "should shall")
	}
	return false
}

func opensAnswer(words []string) bool {
	return opensWith(words, "yes|because|nope,not really|quite|yet|exactly,short answer,it turns out,turns out") ||
		startsWith(words, "no") && (len(words) == 1 || words[1] == ",")
}

// opensOwnPosition recognizes what follows a real question: a recommendation, or the reason for asking.
func opensOwnPosition(words []string) bool {
	return opensWith(words, "i'd|i'll,i recommend|suggest|lean|would|will|need|can't|cannot|couldn't|don't,i can|could|do not,my recommendation")
}

// isPleasantry recognizes a question that could close any message.
func isPleasantry(words []string) bool {
	if hasAny(words, "before shall should") { // "Anything else before I start?" waits for the answer.
		return false
	}
	for clause := range clausesOf(words) {
		clause, _ = cutPhrase(clause, "is there,do you need|have,need,can i help with,can i help you with,would you like")
		return opensWith(clause, "anything else|more,any questions,any other|more|further questions,what else can i,how can|may i help")
	}
	return false
}

// offersMore reports whether a question only offers a further step, which the person can leave unanswered.
func offersMore(words []string, done bool) bool {
	if hasAny(words, "proceed continue go start begin instead") || offersChoice(words) {
		return false
	}
	for clause := range clausesOf(words) {
		step, wished := cutPhrase(clause, "want me to,do you want me to,would you like me to,would you like to,do you want to,want to,would you like,want")
		found := wished
		if !wished {
			step, found = cutPhrase(clause, "should|shall i,ready to")
		}
		if found {
			handsOver := opensWith(step, "commit|push,open|create a|the pr|pull|draft")
			return handsOver || hasAny(step, "also too") || hasPair(step, "as", "well") || wished && done
		}
		if startsWith(clause, questionWords) {
			return false
		}
	}
	return false
}

// offersChoice reports whether a question has an alternative other than doing nothing.
func offersChoice(words []string) bool {
	i := slices.Index(words, "or")
	return i >= 0 && !hasAny(words[i:], "leave not")
}

func reportsDone(words []string) bool {
	const finished = "done complete completed finished fixed implemented added updated removed created committed pushed merged"
	words = words[:min(len(words), 12)]
	rest, _ := cutPhrase(words, "i have,i've|i|all")
	reports := startsWith(rest, finished) || hasPair(words, "is are now been", finished) || hasPair(words, "tests checks lint", "pass passes passed passing")
	return reports && !hasAny(words, "not if once when until would")
}

func reportsObstacle(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "can't", "cannot", "couldn't", "unable", "blocked", "stuck", "denied", "rejected", "fail", "fails", "failing":
			return true
		}
		return false
	})
}

// requestIn finds a request or an offer in a sentence that is not a question.
func requestIn(words []string) (ask Ask) {
	const maxClause = 16 // words; a sentence can have very many clauses
	var conditional, orders bool
	for clause := range clausesOf(words) {
		ask = max(ask, requestInClause(clause[:min(len(clause), maxClause)]))
		conditional = conditional || clause[0] == "if"
		orders = orders || is(clause[0], answerVerbs+" say")
	}
	promises := slices.Contains(words, "i'll") || slices.Contains(words, "i") && hasPair(words, "i", "can will")
	switch {
	case promises && hasPhrase(words, "if you want|like|prefer|wish,if you'd like|prefer|rather,if you would like,if helpful|useful"):
		return max(ask, Offers)
	case promises && (hasPair(words, "once after", "you you've") || startsWith(words, answerVerbs+" say")),
		orders && opensWith(words, "before i") && !promises:
		return Asks
	case conditional && !promises: // "If it fails again, please send the log" needs no answer now.
		return min(ask, MayAsk)
	}
	return ask
}

func requestInClause(words []string) Ask {
	words, polite := cutPhrase(words, "please")
	if len(words) == 0 {
		return AsksNothing
	}
	switch words[0] {
	case "let", "tell":
		return requestToTell(words)
	case "i", "i'm", "i'll", "we", "this", "that", "it", "need", "waiting", "awaiting", "standing", "blocked", "pending":
		return statedNeed(words)
	case "choose", "pick", "select", "reply":
		if opensWith(words[1:], "one|between|which|yes,an option,with yes|a|the|your|1") {
			return Asks
		}
	case "your", "say", "up", "ready", "before":
		if opensWith(words, "your call|choice|decision,say the word,up to you,before i") || hasPair(words, "when whenever if", "you you're you'd") {
			return MayAsk
		}
	}
	switch {
	case polite && is(words[0], answerVerbs), len(words) <= 3 && startsWith(words[1:], "needed required") && is(words[0], answerNouns):
		return Asks
	case polite && !is(words[0], "note see"):
		return MayAsk
	}
	return AsksNothing
}

// requestToTell tells "let me know which you prefer" from "let me know if it breaks".
func requestToTell(words []string) Ask {
	topic, found := cutPhrase(words, "let me know,tell me")
	switch {
	case !found:
		return AsksNothing
	case opensWith(topic, "how it|that|this,what you think|find|see"):
		return MayAsk
	case startsWith(topic, questionWords+" whether once your the"), hasPair(topic, "before", "i"), hasPair(topic, "i", "should"):
		return Asks
	}
	return MayAsk
}

// statedNeed recognizes "I need your approval" and "waiting for your decision", but not "waiting for your build".
func statedNeed(words []string) Ask {
	rest, _ := cutPhrase(words, "i am|will,i|i'm|i'll|we|this|that|it")
	rest, _ = cutPhrase(rest, "still|just|now|first")
	object, needs := cutPhrase(rest, "need|needs|require|requires")
	waits := false
	if !needs {
		object, waits = cutPhrase(rest, "wait|waiting|blocked for|on|until,standing by for,can't|cannot|won't proceed|continue without|until,awaiting|await|pending,hold off until")
	}
	if !needs && !waits {
		if opensWith(rest, "wait,standing by,stop|pause here,can't|cannot|won't proceed|continue|go") {
			return MayAsk
		}
		return AsksNothing
	}
	byAgent := waits || is(words[0], "i i'm i'll need")
	yours := startsWith(object, "your")
	switch {
	case byAgent && opensWith(object, "you,to know"), byAgent && needs && yours, byAgent && hasPair(object, "from", "you"):
		return Asks
	case yours && hasAny(object[:min(len(object), 3)], answerNouns):
		return Asks
	case startsWith(object, "to"), waits && slices.Contains(object, "from"): // It is the agent's own next step, or someone else's.
		return AsksNothing
	case byAgent && hasAny(object[:min(len(object), 2)], "decision approval permission confirmation clarification instructions"),
		byAgent && needs && hasPair(object, "to", "continue proceed"):
		return Asks
	case needs && words[0] == "i":
		return MayAsk
	}
	return AsksNothing
}
