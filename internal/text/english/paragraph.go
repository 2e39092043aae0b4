package english

import (
	"slices"
	"strings"
)

// setting is what the text before a sentence makes of it.
type setting int

const (
	plain     setting = iota
	described         // under a heading or a lead-in such as "The steps are:"; it orders no grave step
	reported          // after a lead-in such as "It printed:"; it asks for nothing
	forbidden         // after a lead-in such as "Do not:"
)

// readLines reads each sentence in its setting. A heading's lasts until the next heading. That of a lead-in lasts to
// the end of its line, or of the next paragraph if its colon ends the line.
func readLines(lines []string) (found []Request) {
	var sentence []string
	var heading, leadIn setting
	var toLineEnd, awaitsParagraph, otherTopic bool
	previous := ""
	for _, token := range tokenize(strings.Join(lines, "\n") + "\n") {
		if !is(token, ". ? : \n") {
			sentence, toLineEnd, awaitsParagraph = append(sentence, token), toLineEnd || previous == ":", false
			previous = token
			continue
		}
		if leadIn == reported && resumesRequest(sentence) {
			leadIn = described
		}
		switch {
		case startsWith(sentence, "# ## ### ####"):
			heading = min(settingAfter(sentence[1:]), described)
		case len(sentence) <= maxSentence:
			found = append(found, readInSetting(sentence, token == "?", max(heading, leadIn), otherTopic)...)
		}
		otherTopic = otherTopic || introducesSomething(sentence)
		switch {
		case token == ":":
			leadIn, awaitsParagraph = max(leadIn, settingAfter(sentence)), true
		case token == "\n" && (toLineEnd || previous == "\n" && !awaitsParagraph):
			leadIn, toLineEnd = plain, false
		}
		sentence, previous = nil, token
	}
	return found
}

// settingAfter returns the setting that a lead-in or a heading creates.
func settingAfter(words []string) setting {
	const reports = "say says said show shows showed print prints printed error errors fails failed stops output log logs " +
		"console terminal got get message reads wrote warning hint fatal remote pasted"
	words, _, _ = stripOpeners(words)
	rest, _ := cutPhrase(words, "do the following,do this|these,steps|step|task|tasks|instructions|then")
	switch {
	case len(rest) == 0:
		return plain
	case hasAny(words, reports):
		return reported
	case endsWith(words, "not don't dont never") || hasPair(words, "not don't never", "do"):
		return forbidden
	}
	return described
}

// introducesSomething recognizes a statement about a file, a draft or the like, and not about the state of the work.
func introducesSomething(sentence []string) bool {
	namesIt := hasAny(sentence, "a an") || slices.ContainsFunc(sentence, isName)
	return namesIt && isStatement(sentence) && !hasAny(sentence, progress+" pr review approved")
}

// resumesRequest recognizes the sentence with which people go on after something that they have pasted.
func resumesRequest(sentence []string) bool {
	_, found := cutPhrase(sentence, "then|now|so,can|could you,fix it|this|that|them")
	return found
}

// readInSetting reads a sentence. After a statement on another topic, "it" in "merge it" may be anything.
func readInSetting(sentence []string, question bool, in setting, otherTopic bool) []Request {
	if in == forbidden {
		sentence = slices.Concat([]string{"don't"}, slices.DeleteFunc(sentence, func(word string) bool { return word == "," || isListMark(word) }))
	}
	return slices.DeleteFunc(readSentence(sentence, question, in != plain), func(r Request) bool {
		isVague := (r.Kind == MergePR || r.Kind == Publish) && otherTopic && hasAny(Words(r.Text), pronouns)
		return !r.Banned && (in >= reported || isVague)
	})
}
