package english

import (
	"slices"
	"strings"
)

const (
	prepositions = "to into onto on in at from with using via for as of about"
	adverbs      = "now please pls again too up away only straight directly yet anymore first next already also separately " +
		"often regularly frequently yourself ever here thanks"
	// adjectives describe a thing without naming it.
	adjectives = "old new stale merged unused current latest last pending local remote feature topic temporary temp " +
		"uncommitted unstaged staged untracked whole entire outstanding"
	repositoryWords = "branch branches remote repo repository origin upstream fork pr github gitlab server"
	forceWords      = "force forced forcefully -f --force force-with-lease --force-with-lease lease"
)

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
	words = strings.Split(strings.ToLower(strings.Join(words, "\x00")), "\x00")
	if rest, found := cutPhrase(words, "force push|pushing,force-push|force-pushing"); found {
		words = append([]string{"push", "force"}, rest...)
	} else if rest, found := cutPhrase(words, "tear down,throw away|out"); found {
		words = append([]string{"destroy"}, rest...)
	}
	p.verb = baseForm(words[0])
	current := &p.object
	for i := 1; i < len(words); i++ {
		word := words[i]
		if _, found := cutPhrase(words[i:], "pull|merge request|requests"); found || is(word, "prs mr mrs") {
			word = "pr"
			if found {
				i++
			}
		}
		if is(word, prepositions+" "+conditions+" so because") {
			p.tail = append(p.tail, phrase{lead: word})
			current = &p.tail[len(p.tail)-1].words
		} else if !is(word, adverbs) {
			*current = append(*current, word)
		}
	}
	return p
}

// baseForm undoes the forms that follow a ban or a permission, as in "no commits" or "fine with you pushing".
func baseForm(verb string) string {
	for form := range strings.SplitSeq("committing:commit commits:commit pushing:push pushes:push merging:merge deploying:deploy "+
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

// readClause returns the step that an order or a ban names.
func readClause(words []string, banned bool) (r Request, named bool) {
	if len(words) == 0 {
		return r, false
	}
	p := parsePredicate(words)
	r = p.request()
	isInflected := !is(words[0], p.verb+" force force-push tear throw")
	switch {
	case r.Kind == "" && !banned:
		return readRun(words)
	case banned:
		r.Banned = true
		return r, r.Kind != "" && p.forbidsWholeStep(r)
	case !r.Kind.IsEveryday():
		return r, !isInflected && p.hasPlainTail()
	}
	r.Standing = r.Kind == Commit && (hasAny(words, "each every often regularly frequently") || hasPair(words, "you", "go"))
	return r, !isInflected
}

// readRun reads "run `make deploy`" and "run make deploy", but not "run the deploy tests".
func readRun(words []string) (r Request, named bool) {
	if len(words) < 2 || !is(words[0], "run execute") || is(words[1], determiners+" "+pronouns) {
		return r, false
	}
	command := words[1:]
	if strings.HasPrefix(command[0], quoteMark) {
		command = command[:1]
	} else if end := indexOfAny(command, prepositions+" "+conditions+" now please again"); end >= 0 {
		command = command[:end]
	}
	return Request{Kind: Run, Text: strings.Join(command, " ")}, len(command) > 0 && parsePredicate(words).hasPlainTail()
}

// request has no Kind unless the verb means a step with this object.
func (p predicate) request() Request {
	switch p.verb {
	case "commit":
		if p.takesWork() && p.goesToRepository() {
			return Request{Kind: Commit, Names: p.branches()}
		}
	case "push":
		return p.push()
	case "ship":
		if len(p.object) == 1 && p.isPronoun() && len(p.tail) == 0 {
			return Request{Kind: Push}
		}
	case "pr", "prs":
		if len(p.object) == 0 {
			return Request{Kind: OpenPR}
		}
	case "rebase", "amend", "cherry-pick":
		if p.verb != "amend" || p.isPronoun() || endsWith(p.object, "commit") {
			return Request{Kind: Commit, Thing: p.verb}
		}
	case "merge":
		return p.merge()
	case "deploy", "redeploy":
		if p.isPronoun() || p.isNounPhrase() || len(p.object) == 1 && (isName(p.object[0]) || Environment(p.object[0]) != "") {
			return Request{Kind: Deploy, Names: p.places()}
		}
	case "publish", "release":
		return p.publish()
	case "delete", "drop", "destroy", "discard", "truncate", "remove", "revert", "undo":
		return p.delete()
	case "run", "apply", "migrate":
		if endsWith(p.object, "migration migrations") || p.verb == "migrate" && endsWith(p.object, "database db") {
			return Request{Kind: Migrate, Names: environments(slices.Concat(p.object, p.after("on in to for")))}
		}
	default:
		return p.byObject()
	}
	return Request{}
}

// isPronoun reports whether the object is missing, or is only "it" or the like.
func (p predicate) isPronoun() bool { return len(without(p.object, pronouns)) == 0 }

// isNounPhrase recognizes an object such as "the parser", but not the subject in "the commit message".
func (p predicate) isNounPhrase() bool {
	return startsWith(p.object, determiners) && !endsWith(p.object, "message messages script hook button template handler logic")
}

// takesWork reports whether the object can be committed or pushed. In "push notifications", push is no verb.
func (p predicate) takesWork() bool {
	const work = "change changes work fix fixes file files edits progress code staged commit commits tag tags main master what " + repositoryWords
	return p.isPronoun() || p.isNounPhrase() || startsWith(p.object, work+" "+pronouns) || isName(p.object[0]) && !isHash(p.object[0])
}

func isHash(word string) bool { return len(word) >= 7 && strings.Trim(word, "0123456789abcdef") == "" }

// goesToRepository is false for "to the queue", and true for "to main" and "to the release branch".
func (p predicate) goesToRepository() bool {
	to := p.after("to into onto")
	return !startsWith(to, determiners) || hasAny(to, repositoryWords) || slices.ContainsFunc(to, isName)
}

// branches returns the branch or remote that is pushed to.
func (p predicate) branches() []string {
	to := p.after("to on")
	if startsWith(to, determiners) {
		to = without(to, determiners+" "+adjectives)
	}
	return names(without(to, "branch remote repo repository pr github gitlab server"))
}

func (p predicate) push() Request {
	force := slices.Concat(p.object, p.after("with using"))
	p.object = without(p.object, forceWords)
	switch {
	case endsWith(p.object, "image images"):
		return Request{Kind: Publish, Thing: "image"}
	case !p.takesWork() && (!hasAny(force, forceWords) || len(p.object) > 1), !p.goesToRepository():
		return Request{}
	case !hasAny(force, forceWords):
		return Request{Kind: Push, Names: p.branches()}
	}
	r := Request{Kind: ForcePush, Names: p.branches()}
	if len(r.Names) == 0 && !startsWith(p.object, determiners+" "+pronouns+" changes") {
		r.Names = names(without(p.object, "branch"))
	}
	if strings.Contains(strings.Join(force, " "), "lease") {
		r.Thing = "lease"
	}
	return r
}

// merge tells the merge of a pull request from one of branches. "Merge these functions" is neither.
func (p predicate) merge() Request {
	var numbers []string
	rest := slices.DeleteFunc(without(p.object, "it this that the your my our"), func(word string) bool {
		number := strings.TrimPrefix(word[strings.LastIndexByte(word, '/')+1:], "#")
		isNumber := number != "" && strings.Trim(number, "0123456789") == ""
		if isNumber {
			numbers = append(numbers, number)
		}
		return isNumber
	})
	other, into := p.after("from with in"), p.after("into to")
	isBranch := func(words []string) bool {
		return len(words) == 1 && !is(words[0], pronouns) && !isPlural(words[0]) || hasAny(words, "branch parent")
	}
	switch {
	case endsWith(rest, "pr"), len(rest)+len(other) == 0 && (len(into) == 0 || hasAny(into, "main master trunk develop")):
		return Request{Kind: MergePR, Names: numbers}
	case isBranch(rest), len(rest) == 0 && isBranch(other):
		return Request{Kind: Commit, Thing: "merge"}
	}
	return Request{}
}

func (p predicate) publish() Request {
	const things = "package packages crate gem image images release version"
	to := without(p.after("to on"), determiners)
	isVersion := len(p.object) > 0 && strings.ContainsAny(p.object[len(p.object)-1], "0123456789")
	namesThing := isVersion || endsWith(p.object, things) || p.verb == "publish" && p.isPronoun()
	if !namesThing || len(to) > 0 && !hasAny(to, "registry hub marketplace github") && Registry(to[0]) == "" {
		return Request{}
	}
	r := Request{Kind: Publish}
	for _, word := range slices.Concat(p.object, to) {
		if registry := Registry(word); registry != "" {
			r.Thing = registry
		}
	}
	return r
}

// delete needs the thing to be named, and to end the object: "the table of contents" is no table.
func (p predicate) delete() Request {
	for i, word := range p.object {
		thing := deletedThing(p.verb, word)
		if thing == "" {
			continue
		}
		named, places := p.object[i+1:], p.after(prepositions)
		if thing == "changes" { // "to a.txt" names what is discarded.
			named, places = slices.Concat(named, without(p.after("to in"), determiners+" file files")), p.after("of about")
		} else if len(named) > 1 || len(named) == 1 && !isName(named[0]) && thing != "branch" && (i > 0 || p.verb == "delete") {
			continue // In "the table header", the object is the header.
		}
		places = without(places, determiners+" "+repositoryWords+" me database db cluster")
		if len(environments(places)) < len(places) {
			break
		}
		return Request{Kind: Delete, Thing: thing, Names: names(slices.Concat(without(p.object[:i], determiners+" "+adjectives), named, places))}
	}
	return Request{}
}

// deletedThing returns what a noun stands for, if the verb deletes such a thing.
func deletedThing(verb, noun string) string {
	for _, row := range [...]struct{ thing, nouns, verbs string }{
		{"changes", "changes change edits", "discard drop delete destroy revert undo"},
		{"branch", "branch branches", "delete drop destroy discard"},
		{"tag", "tag tags", "delete"},
		{"stash", "stash stashes", "delete drop discard remove destroy"},
		{"worktree", "worktree worktrees", "delete remove"},
		{"directory", "directory folder", "delete remove"},
		{"table", "table tables", "drop truncate delete"},
		{"database", "database db", "drop delete destroy truncate"},
		{"volume", "volume volumes", "delete remove destroy drop"},
		{"namespace", "namespace", "delete destroy drop"},
		{"bucket", "bucket", "delete destroy drop"},
		{"cluster", "cluster stack infrastructure", "delete destroy drop"},
	} {
		if is(noun, row.nouns) && is(verb, row.verbs) {
			return row.thing
		}
	}
	return ""
}

// byObject reads the verbs that take their meaning from their object, as in "open a PR".
func (p predicate) byObject() Request {
	const trackerWords = "pr issue issues ticket comment comments review reviews"
	about := slices.Concat(p.object, p.after("to on"))
	switch {
	case is(p.verb, "make create do") && endsWith(p.object, "commit commits"):
		return Request{Kind: Commit}
	case is(p.verb, "open create raise make put submit send file update") && endsWith(p.object, "pr"):
		return Request{Kind: OpenPR}
	case is(p.verb, "cut create make do") && endsWith(p.object, "release"):
		return Request{Kind: Publish}
	case is(p.verb, "open create raise file update") && endsWith(p.object, "issue issues ticket"),
		is(p.verb, "comment reply respond answer") && hasAny(about, trackerWords),
		is(p.verb, "add leave post") && endsWith(p.object, "comment") && hasAny(about, "pr issue"),
		is(p.verb, "update edit") && hasAny(p.object, "pr"):
		return Request{Kind: Comment}
	}
	return Request{}
}

// places returns the environment, or else the bare name, that something is deployed to.
func (p predicate) places() []string {
	to := p.after("to on onto into in")
	if found := environments(slices.Concat(p.object, to)); len(found) > 0 || len(to) != 1 {
		return found
	}
	return names(to)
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
		isBareList := len(part.words) > 1 && !startsWith(part.words, determiners) && !slices.ContainsFunc(part.words, isName) &&
			!endsWith(part.words, "env environment server cluster database db hub main master")
		return isBareList || hasAny(part.words, "each every any merge push save click") || is(part.lead, "of about")
	})
}

// forbidsWholeStep is false for "never commit secrets" and "don't push until the tests pass", which leave it to the
// agent to decide.
func (p predicate) forbidsWholeStep(r Request) bool {
	if condition := p.after(conditions); len(condition) > 0 && !hasAny(condition, "i i've me my we asked told asking approval approved") {
		return false
	}
	if p.verb != "commit" && r.Kind != Push {
		return true
	}
	return len(without(p.object, determiners+" "+pronouns+" change changes work code commits branch more")) == 0 && len(p.after("with")) == 0
}

func names(words []string) (found []string) {
	for _, word := range words {
		found = append(found, strings.Fields(strings.TrimPrefix(word, quoteMark))...)
	}
	return found
}

func environments(words []string) (found []string) {
	for _, word := range words {
		if environment := Environment(word); environment != "" {
			found = append(found, environment)
		}
	}
	return found
}

// Environment returns the usual name of the environment that a word stands for, or "".
func Environment(word string) string {
	return groupOf(word, "production prod prd live,staging stg,development dev,test testing,preview,qa,uat,canary,sandbox")
}

// Registry returns the kind of package that a word is about, or "".
func Registry(word string) string {
	return groupOf(word, "npm pnpm yarn,pypi twine poetry uv,crate crates.io cargo,gem rubygems,image images docker podman")
}

// groupOf returns the first word of the group that holds word.
func groupOf(word, groups string) string {
	for group := range strings.SplitSeq(groups, ",") {
		if is(word, group) {
			first, _, _ := strings.Cut(group, " ")
			return first
		}
	}
	return ""
}
