package english

import (
	"slices"
	"strings"
)

const (
	pathNouns = "folder folders directory directories dir dirs file files package packages module modules submodule tree subtree"
	// functionWords are never the name of a file.
	functionWords = determiners + " " + pronouns + " " + conditions + " " + subjects + " " + prepositions + " " + reasonWords +
		" and or nor but not don't dont never do is are you me else other others nothing something please thanks ok okay yet ever etc"
	// reasonWords begin the reason for a rule.
	reasonWords = "because since as cause it it's its they they're i'm we're that's those these which"
	// qualifiers limit a rule to a time or to a way of changing a file.
	qualifiers = conditions + " till while by directly manually without just only"
)

// pathItem is a path in a list.
type pathItem struct {
	path string
	// definite is set if it cannot be an ordinary word, as "billing" is in "the billing and auth logic".
	definite bool
}

// cutPathItem reads a path with the words around it, as in "anything under the vendor directory".
func cutPathItem(words []string) (item pathItem, rest []string, found bool) {
	const contents = "anything|everything|nothing,any|all of the files,any|all|the|no file|files|code,files|code"
	words, _ = cutPhrase(words, "either|both")
	if rest, found := cutPhrase(words, contents); found {
		if rest, found := cutPhrase(rest, "inside of,in|under|inside|within|below|beneath|matching"); found {
			words, item.definite = rest, true
		}
	}
	words, _ = cutPhrase(words, "the contents of,any of")
	words, _ = cutPhrase(words, "the|my|our|any|all")
	words, _ = cutPhrase(words, "existing|generated|entire|whole")
	if startsWith(words, pathNouns) && len(words) > 1 && !endsItem(words[1:]) && (isName(words[1]) || endsItem(words[2:])) {
		words, item.definite = words[1:], true
	}
	if len(words) == 0 || is(words[0], functionWords+" "+pathNouns+" , ; : ( ) ?") {
		return pathItem{}, nil, false
	}
	item.path, rest = cleanPath(words[0]), words[1:]
	item.definite = item.definite || isName(words[0]) || strings.HasSuffix(item.path, "file")
	if startsWith(rest, pathNouns) {
		// "The test files" are a kind of file, wherever they are.
		if is(rest[0], "files") && !item.definite {
			return pathItem{}, nil, false
		}
		rest, item.definite = rest[1:], true
	}
	isAbstract := !item.definite && is(item.path, "api code behavior behaviour logic things stuff")
	return item, rest, item.path != "" && !isAbstract && !strings.ContainsAny(item.path, "\n\"”")
}

func endsItem(rest []string) bool { return len(rest) == 0 || is(rest[0], ", ; : ( ) ? and or nor but") }

// cutLink removes what joins two items of a list, and a remark in brackets before it. It returns the link's last word.
func cutLink(words []string) (link string, rest []string) {
	if end := slices.Index(words, ")"); end > 0 && words[0] == "(" {
		words = words[end+1:]
	}
	rest, found := cutPhrase(words, "and|or|nor")
	if !found && startsWith(words, ",") {
		rest, _ = cutPhrase(words[1:], "and|or|nor")
	}
	if len(rest) == len(words) {
		return "", words
	}
	return strings.ToLower(words[len(words)-len(rest)-1]), rest
}

// cutPathList reads as many items as follow one another. rests[i] is what follows items[i].
func cutPathList(words []string) (items []pathItem, rests [][]string) {
	for link := ""; ; {
		item, rest, found := cutPathItem(words)
		isVerb := is(link, ", and") && !item.definite && startsWith(words, pipelineSteps+" continue proceed stop")
		if !found || isVerb {
			return items, rests
		}
		items, rests = append(items, item), append(rests, rest)
		link, words = cutLink(rest)
		if link == "" {
			return items, rests
		}
	}
}

// objectPaths returns the paths that are the whole object of a verb, if nothing after them limits the rule.
func objectPaths(words []string) []pathItem {
	items, rests := cutPathList(words)
	last := len(items) - 1
	if last < 0 {
		return nil
	}
	if !endsRule(rests[last]) {
		// The last item only begins something else: another object, another clause, or a limit on the whole list.
		if last == 0 || items[last].definite && startsWith(rests[last], qualifiers+" to at for with") ||
			startsWith(rests[last-1], "or nor") && startsWith(rests[last], qualifiers) {
			return nil
		}
		_, next := cutLink(rests[last-1])
		mayShareNoun := !items[last].definite && !startsWith(next, determiners) && !startsWith(rests[last], determiners+" "+pronouns+" me")
		items = slices.DeleteFunc(items[:last], func(item pathItem) bool { return mayShareNoun && !item.definite })
		last--
	}
	return withoutExceptions(items, rests[last])
}

// endsRule reports whether the words after a rule leave it unconditional.
func endsRule(rest []string) bool {
	const emphasis = "yet|please|pls|ever|again|anymore|either|too|though|today|now|whatsoever|etc|thanks,at all,for now,right now,this time," +
		"in any way,for any reason,at any point|time,under any circumstances,no matter what,from now on,going forward,any more|further," +
		"in|for|during this task|pr|change|session|run|repo|project|branch|one"
	for found := true; found; {
		rest, found = cutPhrase(rest, emphasis)
	}
	if _, found := cutPhrase(rest, "even if|when|though,while you|you're|doing|working|fixing"); found {
		return true
	}
	if startsWith(rest, "without") {
		return hasAny(rest[:min(len(rest), 4)], "asking checking telling permission approval ok consent confirmation")
	}
	if !endsItem(rest) {
		return startsWith(rest, reasonWords+" so")
	}
	next := rest
	for len(next) > 0 && endsItem(next) {
		next = next[1:]
	}
	// "Anything in src/ but main.go" names an exception.
	if _, after, found := cutPathItem(without(next, "for")); found && endsItem(after) && hasAny(rest[:len(rest)-len(next)], "but") {
		return false
	}
	next, _ = cutPhrase(next, "only|just")
	return !startsWith(next, conditions+" till by directly manually")
}

// withoutExceptions drops the items for which the rest of the sentence makes an exception, or names a file within.
func withoutExceptions(items []pathItem, rest []string) []pathItem {
	if hasAny(rest, "unless except until till excluding besides") || hasPair(rest, "other apart aside", "than from") {
		return nil
	}
	return slices.DeleteFunc(items, func(item pathItem) bool {
		dir := strings.TrimSuffix(item.path, "/") + "/"
		return slices.ContainsFunc(rest, func(word string) bool { return cleanPath(word) != dir && strings.HasPrefix(cleanPath(word), dir) })
	})
}
