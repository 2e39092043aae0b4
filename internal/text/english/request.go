package english

import (
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/protocol"
)

// Kind is a kind of step that a sentence can name.
type Kind string

// The everyday kinds.
const (
	Commit  Kind = "commit" // also amend, rebase and a local merge
	Push    Kind = "push"
	OpenPR  Kind = "open-pr"
	Comment Kind = "comment" // on a pull request or an issue; also opening an issue
)

// The grave kinds.
const (
	ForcePush Kind = "force-push"
	MergePR   Kind = "merge-pr"
	Publish   Kind = "publish"
	Deploy    Kind = "deploy"
	Delete    Kind = "delete"
	Migrate   Kind = "migrate"
	Run       Kind = "run" // a command that is spelled out, whatever it does
)

func (k Kind) IsEveryday() bool { return k == Commit || k == Push || k == OpenPR || k == Comment }

// Action returns the action of the kind's steps. Run has none.
func (k Kind) Action() protocol.Action {
	switch k {
	case Push, OpenPR, ForcePush, MergePR:
		return protocol.Push
	case Comment, Migrate:
		return protocol.Mutate
	case Run:
		return ""
	case Commit, Publish, Deploy, Delete:
	}
	return protocol.Action(k)
}

// Includes reports whether asking for k also asks for another kind, as a pull request needs a push and a commit.
func (k Kind) Includes(other Kind) bool {
	pushes := k.Action() == protocol.Push
	return k == other || pushes && (other == Commit || other == Push) || k == OpenPR && other == Comment
}

// Request is a clause that asks for a step, or forbids it.
type Request struct {
	Kind Kind
	// Thing narrows the kind, such as "table" for Delete, "image" for Publish or "amend" for Commit.
	Thing string
	// Names are the targets that the clause names, in lower case.
	Names []string
	// Text is the clause, or for Run the command.
	Text   string
	Banned bool
	// Standing is set for words that are meant for good, such as "commit as you go" and "never push to main".
	Standing bool
}

// Lifts reports whether r asks for what an earlier ban forbids. "Push it" lifts "don't push to main yet", but only
// "push to main" lifts "never push to main".
func (r Request) Lifts(ban Request) bool {
	isGeneral := r.Thing == "" && len(r.Names) == 0 && r.Kind == ban.Kind
	includes := r.Kind == ban.Kind || r.Kind != MergePR && r.Kind.Includes(ban.Kind)
	return !r.Banned && includes && (r.repeats(ban) || isGeneral && !ban.Standing)
}

// repeats reports whether r names all that a ban names.
func (r Request) repeats(ban Request) bool {
	isUnnamed := func(name string) bool { return !slices.Contains(r.Names, name) }
	return (ban.Thing == "" || ban.Thing == r.Thing) && !slices.ContainsFunc(ban.Names, isUnnamed)
}

// Read returns what a message asks for, and then what it forbids. If it does both to one step, the ban wins.
func Read(message string) []Request {
	name, arguments := cutCommand(message)
	first, middle, last := splitEdges(unmarkedLines(arguments))
	all := slices.Concat(readLines(first), readLines(last))
	asked := slices.DeleteFunc(slices.Clone(all), func(r Request) bool { return r.Banned })
	if name != "" {
		asked = readCommandName(name) // The arguments ask for nothing: an agent replays them after a reset.
	}
	// The middle of a long message can only forbid, which matters for the steps that may pass unasked.
	middle = slices.DeleteFunc(middle, func(line string) bool { return !text.ContainsAny(strings.ToLower(line), "commit", "push") })
	bans := slices.DeleteFunc(append(all, readLines(middle)...), func(r Request) bool { return !r.Banned })
	asked = slices.DeleteFunc(asked, func(r Request) bool {
		return slices.ContainsFunc(bans, func(ban Request) bool { return ban.Kind == r.Kind && r.repeats(ban) })
	})
	return distinct(append(asked, bans...))
}

// distinct drops the requests that repeat an earlier one, and any past maxRequests.
func distinct(requests []Request) (kept []Request) {
	const maxRequests = 32
	for _, r := range requests {
		repeats := func(k Request) bool {
			return k.Kind == r.Kind && k.Thing == r.Thing && slices.Equal(k.Names, r.Names) && k.Banned == r.Banned &&
				k.Standing == r.Standing && (r.Kind != Run || k.Text == r.Text)
		}
		if len(kept) < maxRequests && !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, r)
		}
	}
	return kept
}

// Asked is like Read, without the bans.
func Asked(message string) []Request {
	return slices.DeleteFunc(Read(message), func(r Request) bool { return r.Banned })
}

// cutCommand separates the slash command or skill that a message begins with, if it has one.
func cutCommand(message string) (name, rest string) {
	for word := range strings.FieldsSeq(message) {
		if len(word) > 1 && strings.ContainsAny(word[:1], "/$") && !strings.Contains(word[1:], "/") && (word[0] == '/' || !isCapitalized(word)) {
			_, rest, _ = strings.Cut(message, word)
			return word[1:], rest
		}
		break
	}
	return "", message
}

// readCommandName reads a name that consists of everyday steps, such as "commit" or "git:commit-push-pr".
func readCommandName(name string) (found []Request) {
	for _, word := range Words(name[strings.LastIndexByte(name, ':')+1:]) {
		switch {
		case is(word, "commit push"):
			found = append(found, Request{Kind: Kind(word), Text: name})
		case word == "pr":
			found = append(found, Request{Kind: OpenPR, Text: name})
		case !is(word, "git and create open make"):
			return nil
		}
	}
	return found
}
