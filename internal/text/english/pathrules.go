package english

import (
	"slices"
	"strings"
)

// PathRule is a path that the person has forbidden the agent to change.
type PathRule struct {
	// Path is a path, a glob or a bare word, as it was typed. It need not exist.
	Path     string
	Sentence string
}

const (
	ruleNegations = "do not,you|we do not,you|we don't|dont|never|mustn't|shouldn't|can't|cannot,you|we must|should|may|shall|are not|never," +
		"you're not,must|should not,i don't|dont want you,i do not want you,don't|dont|never|not|avoid|stop,refrain from," +
		"under no circumstances should you,under no circumstances"
	changeVerbs = "touch|touching|modify|modifying|change|changing|edit|editing|alter|altering|update|updating," +
		"write|writing to|into|in|inside|under,write|writing anything to|into|in,mess|messing with," +
		"make|making any changes|edits|modifications,make|making changes|edits|modifications"
	// otherVerbs may stand in a list with the changeVerbs, but alone they forbid only one kind of change, or none.
	otherVerbs = "delete|deleting|remove|removing|rename|renaming|move|moving|overwrite|overwriting|rewrite|rewriting|create|creating|" +
		"add|adding|read|reading|open|commit|committing|refactor|refactoring|reformat|reformatting"
	changed = "changed|modified|touched|edited|altered|updated"
)

// PathRules returns each path that a sentence of the person's own plainly and unconditionally forbids changing.
func PathRules(message string) (rules []PathRule) {
	seen := map[string]bool{}
	for _, sentence := range pathSentences(message) {
		for _, item := range forbiddenInSentence(sentence.words) {
			if !seen[item.path] {
				seen[item.path], rules = true, append(rules, PathRule{item.path, strings.ReplaceAll(sentence.text, "\n", " ")})
			}
		}
	}
	return rules
}

// forbiddenInSentence looks for a rule at the start of each clause.
func forbiddenInSentence(words []string) (items []pathItem) {
	if _, polite, _ := stripOpeners(words); endsWith(words, "?") && !polite && !endsWith(words[:len(words)-1], "ok okay please") {
		return nil
	}
	start, negated := 0, false // where the words since the last mark start, and whether they forbid something
	for i := range words {
		link := ";"
		if i > 0 {
			link = strings.ToLower(words[i-1])
		}
		before := words[start:max(start, i-1)]
		switch {
		case link == ":" && isReport(before):
			return items
		case is(link, ", ; : ( )"):
			start, negated = i, negated && link == ","
		case link == "without" && !negated && ordersWork(before):
			items = append(items, changedPaths(words[i:])...)
			continue
		case is(link, "or nor") && negated:
			items = append(items, changedPaths(words[i:])...)
			continue
		case !is(link, "and but so then") || link != "so" && hasOwnSubject(before):
			continue
		}
		clause := withoutRuleOpeners(words[i:])
		if startsWith(clause, conditions+" otherwise") {
			return items // The rest of the sentence depends on it.
		}
		if rest, found := cutNegation(clause); found {
			negated = !startsWith(rest, "forget just only hesitate be worry")
			items = append(items, changedPaths(rest)...)
		}
		items = append(items, forbiddenByPhrase(clause)...)
		items = append(items, forbiddenSubjects(clause)...)
	}
	return items
}

func withoutRuleOpeners(words []string) []string {
	for found := true; found; {
		words, _, _ = stripOpeners(words)
		words, found = cutPhrase(words, "oh|btw|again|remember|note|important|absolutely|definitely|that|kindly,for now,from now on,"+
			"make|be sure|careful,whatever you do,[ ]")
	}
	return words
}

func cutNegation(words []string) (rest []string, found bool) {
	rest, found = cutPhrase(words, ruleNegations)
	rest, _ = cutPhrase(rest, "allowed|permitted to,to,you dare")
	for startsWith(rest, "ever please :") || startsWith(rest, ",") && startsWith(rest[1:], "ever") {
		rest = rest[1:]
	}
	return rest, found
}

// hasOwnSubject recognizes a statement whose subject is also that of the next verb, as in "the tests read it but
// don't change it".
func hasOwnSubject(words []string) bool {
	words, _, _ = stripOpeners(words)
	return isStatement(words) && !hasAny(words, "is isn't it's you want need")
}

// ordersWork recognizes the order in "fix it without touching X". In "let users add one without editing X", the words
// describe a feature.
func ordersWork(words []string) bool {
	words, _, _ = stripOpeners(words)
	if len(words) == 0 {
		return true
	}
	isPast := strings.HasSuffix(words[0], "ed") && !strings.HasSuffix(words[0], "eed")
	return !isPast && !isStatement(words) && !beginsDescription(words) &&
		!hasAny(words, "so let lets allow enable support users user possible impossible able no not never don't dont")
}

// changedPaths reads verbs and their object, as in "edit or delete billing/". One of the verbs must be a changeVerb.
func changedPaths(words []string) []pathItem {
	changes := false
	for {
		rest, found := cutPhrase(words, changeVerbs)
		changes = changes || found
		if !found {
			rest, found = cutPhrase(words, otherVerbs)
		}
		link, next := cutLink(rest)
		switch {
		case !found, link == "" && !changes:
			return nil
		case link == "":
			return objectPaths(withoutListLeadIn(rest))
		}
		words = next
	}
}

// withoutListLeadIn removes the words between a verb and its paths, as in "don't touch these files: a, b".
func withoutListLeadIn(words []string) []string {
	words, _ = cutPhrase(words, "to|in|inside|under|within")
	if colon := slices.Index(words, ":"); colon >= 0 && len(without(words[:colon], pathNouns+" any of the these this following paths path or and")) == 0 {
		return words[colon+1:]
	}
	return words
}

// forbiddenByPhrase reads the rules that have no negated verb, such as "hands off X" and "leave X alone".
func forbiddenByPhrase(words []string) []pathItem {
	const (
		leads = "no changes|edits|modifications|writes,make no changes|edits|modifications,no touching|editing|modifying|changing," +
			"hands off of,hands off,keep your hands off,stay|keep out of,stay|keep away from,leave alone|untouched," +
			"off limits :,off-limits|read-only|frozen :,files not to touch|modify|change|edit"
		states = "alone|untouched|unchanged|unmodified|intact|as-is|read-only,as is,as it is,as they are,the way it is," +
			"as read-only|frozen|off-limits,as off limits,as read only"
	)
	if rest, found := cutPhrase(words, leads); found {
		return objectPaths(withoutListLeadIn(rest))
	}
	if !startsWith(words, "leave keep treat") {
		return nil
	}
	items, rests := cutPathList(words[1:])
	if len(items) == 0 {
		return nil
	}
	rest, _ := cutPhrase(rests[len(rests)-1], "completely|entirely|exactly|totally")
	rest, found := cutPhrase(rest, states)
	if !found || !endsRule(rest) {
		return nil
	}
	return withoutExceptions(items, rest)
}

// forbiddenSubjects reads a rule whose subject is the paths, such as "X is off limits".
func forbiddenSubjects(words []string) []pathItem {
	const (
		rules = "is|are off-limits,is|are off limits,is|are strictly off-limits,is|are strictly off limits,is|are not to be " + changed +
			",must|should|may|shall not|never be " + changed + ",mustn't|shouldn't be " + changed + ",must|should not|never change," +
			"must|should stay|remain|be untouched|unchanged|unmodified,must|should stay|remain as is,must|should be left alone|untouched," +
			"stays|stay|remains untouched|unchanged,stays|stay as is"
		// states may also describe a fault, as in "the app is frozen".
		states = "is|are read-only|readonly|frozen,is|are read only"
	)
	if !hasAny(words, "is are must mustn't should shouldn't may shall can stay stays remains") {
		return nil // This saves reading a long list again from each of its commas.
	}
	items, rests := cutPathList(words)
	last := len(items) - 1
	if last < 0 {
		return nil
	}
	// In "fix a.go and b.go, c.go is frozen", the list is not the subject.
	if last > 0 && !startsWith(rests[last], "are") {
		if link, _ := cutLink(rests[last-1]); link == "," || startsWith(rests[last], "is") {
			return nil
		}
	}
	rest, found := cutPhrase(rests[last], rules)
	if startsWith(words, "nothing no") {
		rest, found = cutPhrase(rests[last], "should|may|must|can be "+changed+",should|may|must change")
	} else if !found {
		rest, found = cutPhrase(rests[last], states)
		items = slices.DeleteFunc(items, func(item pathItem) bool { return !item.definite })
	}
	if !found || !endsRule(rest) {
		return nil
	}
	return withoutExceptions(items, rest)
}
