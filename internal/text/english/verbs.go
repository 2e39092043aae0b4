package english

import (
	"slices"
	"strings"
)

const (
	prepositions = "to into onto on in at from with using via for as of about against"
	adverbs      = "now please pls again too up away only straight directly yet anymore first next already also separately " +
		"often regularly frequently yourself ever here thanks else more asap named called"
	// adjectives describe a thing without naming it.
	adjectives = "old new stale merged unused current latest last pending local remote feature topic temporary temp " +
		"uncommitted unstaged staged untracked whole entire outstanding"
	repositoryWords = "branch branches remote repo repository origin upstream fork pr github gitlab server"
	forceWords      = "force forced forcefully -f --force force-with-lease --force-with-lease lease"
)

// readClause returns the step that an order or a ban names.
func readClause(words []string, banned bool) (r Request, named bool) {
	if banned { // "Don't run `git push`" forbids the push.
		words = without(strings.Fields(strings.ReplaceAll(strings.Join(words, " "), quoteMark, "")), "ever more run git")
	}
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return is(word, "dry dry-run --dry-run") }) {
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
		if p.takesWork() && (len(p.object) > 0 || p.goesToRepository()) {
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
		return p.deploy()
	case "restart", "reload":
		if places := p.after("on in"); len(places) > 0 && hasAny(places, "server host machine box") || len(environments(places)) > 0 {
			return Request{Kind: Deploy, Thing: p.verb, Names: environments(places)}
		}
	case "publish", "release":
		return p.publish()
	case "delete", "drop", "destroy", "discard", "truncate", "remove", "revert", "undo", "wipe":
		return p.delete()
	case "run", "apply", "migrate":
		if endsWith(slices.DeleteFunc(slices.Clone(p.object), isName), "migration migrations") || p.verb == "migrate" && endsWith(p.object, "database db") {
			return Request{Kind: Migrate, Names: environments(slices.Concat(p.object, p.after("on in to for against")))}
		}
	default:
		return p.byObject()
	}
	return Request{}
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
	return !startsWith(to, determiners) || hasAny(to, repositoryWords+" main master") || endsWith(p.object, "changes fix") || slices.ContainsFunc(to, isName)
}

// branches returns the branch or remote that is pushed to.
func (p predicate) branches() []string {
	to := p.after("to on")
	if startsWith(to, determiners) {
		to = without(to, determiners+" "+adjectives)
	} else if hasAny(to, determiners) { // "to update the PR"
		return nil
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
	if len(other) == 0 && slices.ContainsFunc(p.tail, func(part phrase) bool { return part.lead == "in" }) {
		return Request{Kind: Commit, Thing: "merge"} // "merge it in"
	}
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
	toRegistry := len(to) == 0 || hasAny(to, "registry hub marketplace github") || Registry(to[0]) != ""
	if !isVersion && !endsWith(p.object, things) && (p.verb != "publish" || !p.isPronoun() || !toRegistry) {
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
		thing := deletedThing(p.verb, strings.ToLower(word))
		if thing == "" || thing == "changes" && hasAny(p.object, "last latest") { // Git discards the earlier ones with them.
			continue
		}
		named, places := p.object[i+1:], p.after(prepositions)
		if thing == "changes" { // "to a.txt" names what is discarded.
			named, places = slices.Concat(named, without(p.after("to in"), determiners+" file files")), p.after("of about")
		} else if len(named) > 1 || len(named) == 1 && !isName(named[0]) && thing != "branch" && (i > 0 || p.verb == "delete") {
			continue // In "the table header", the object is the header.
		}
		if is(thing, "branch tag") && hasAny(slices.Concat(p.object, places), "remote origin upstream github gitlab") {
			thing = "remote-" + thing
		}
		places = without(places, determiners+" "+repositoryWords+" me database db cluster localhost")
		named = slices.Concat(without(p.object[:i], determiners+" db "+adjectives), named, places)
		if len(environments(places)) < len(places) || thing == "table" && p.verb == "delete" && len(named) == 0 {
			break
		}
		return Request{Kind: Delete, Thing: thing, Names: names(named)}
	}
	return Request{}
}

// deletedThing returns what a noun stands for, if the verb deletes such a thing.
func deletedThing(verb, noun string) string {
	for _, row := range [...]struct{ thing, nouns, verbs string }{
		{"changes", "changes edits", "discard drop delete destroy revert undo"},
		{"branch", "branch branches", "delete drop destroy discard"},
		{"tag", "tag tags", "delete"},
		{"stash", "stash", "delete drop discard remove destroy"},
		{"stashes", "stashes", "delete drop discard remove destroy"},
		{"worktree", "worktree worktrees", "delete remove"},
		{"directory", "directory folder", "delete remove"},
		{"table", "table tables", "drop truncate delete"},
		{"database", "database db", "drop delete destroy truncate wipe"},
		{"volume", "volume volumes", "delete remove destroy drop wipe"},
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

// deploy names the environment, or else the place or the part that is deployed, unless that is the whole.
func (p predicate) deploy() Request {
	const whole = "app application service site website change changes fix fixes build branch version release code project update"
	isBare := len(p.object) == 1 && (isName(p.object[0]) || Environment(p.object[0]) != "" || is(p.object[0], whole))
	to := p.after("to on onto into in")
	if !p.isPronoun() && !p.isNounPhrase() && !isBare || hasAny(to, "local localhost machine laptop") {
		return Request{}
	}
	r := Request{Kind: Deploy, Names: environments(slices.Concat(p.object, to))}
	switch {
	case len(r.Names) > 0:
	case len(to) == 1:
		r.Names = names(to)
	case len(to) == 0 && !endsWith(p.object, whole+" "+pronouns):
		r.Names = names(p.object[max(len(p.object)-1, 0):])
	}
	return r
}

func names(words []string) (found []string) {
	for _, word := range words {
		found = append(found, strings.Fields(strings.ToLower(strings.TrimPrefix(word, quoteMark)))...)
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
	return groupOf(word, "production prod prd live,staging stg,development dev local localhost,test testing,preview,qa,uat,canary,sandbox")
}

// Registry returns the kind of package that a word is about, or "".
func Registry(word string) string {
	return groupOf(word, "npm pnpm yarn,pypi testpypi twine poetry uv,nuget dotnet,jsr,maven mvn gradle gradlew,crate crates.io cargo,gem rubygems,image images docker podman")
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
