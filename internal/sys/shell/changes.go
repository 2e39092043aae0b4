package shell

import (
	"slices"
	"strings"

	"reanchor/internal/text"
)

// Changes says what a command line changes. A greater one is harder to see afterwards.
type Changes int

const (
	ChangesNothing  Changes = iota // it only looks, or runs checks
	ChangesWorktree                // it changes only what git status shows
	RunsScript                     // it runs a script that is written in the line, which mostly only looks or edits
	ChangesGit                     // it changes commits, branches or pull requests
	ChangesAnything                // it may change anything else, such as a database or a server
)

func changesOf(commands []Command) (changes Changes) {
	for _, c := range commands {
		changes = max(changes, c.changes())
	}
	return changes
}

func (c Command) changes() Changes {
	edits, program := c.edits(Command{}), c.Program()
	switch {
	case c.restores():
		return ChangesWorktree
	case c.onlyPretends(), program == "reanchor":
		return ChangesNothing
	case InList(program, "curl wget") && !sendsData(c):
		return ChangesNothing
	case InList(strings.TrimRight(program, "0123456789."), "python node ruby perl bun") && (c.Input != "" || HasAnyArg(c.Args, "-c -e")):
		return RunsScript
	case program == "git":
		return gitChanges(c, edits)
	case program == "gh" && !c.onlyLooks():
		if HasAnyArg(c.Args[:min(len(c.Args), 3)], "api checks watch") && !sendsData(c) {
			return ChangesNothing
		}
		return ChangesGit
	case edits == UnknownEdits && hasLookingSubcommand(c):
		return ChangesNothing
	case edits == UnknownEdits, program == "kill":
		return ChangesAnything
	case edits == KnownEdits, InList(program, "rm mkdir"):
		return ChangesWorktree
	}
	return ChangesNothing
}

// sendsData recognizes the flags with which curl, wget and gh make a request that is not a GET. A value may be joined to one.
func sendsData(c Command) bool {
	return slices.ContainsFunc(Texts(c.Args), func(arg string) bool {
		return text.HasAnyPrefix(arg, "-X", "--request", "--method", "-d", "--data", "--json", "-F", "--form", "-T", "--upload", "--post") ||
			c.Program() == "gh" && InList(arg, "-f --field --raw-field --input")
	})
}

// hasLookingSubcommand goes by the verbs that tools share, as in `kubectl get` and `docker compose logs`.
func hasLookingSubcommand(c Command) bool {
	operands := slices.DeleteFunc(Texts(c.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	isVerb := func(word string) bool {
		return InList(word, "get list ls ps logs show status describe inspect info view version")
	}
	return len(operands) > 0 && isVerb(operands[0]) || len(operands) > 1 && isVerb(operands[1]) && InList(operands[0], "compose container image")
}

func gitChanges(c Command, edits Edits) Changes {
	verb, args := gitOptions(c).Subcommand()
	switch {
	case InList(verb, "mv rm restore apply"):
		return ChangesWorktree
	case InList(verb, "commit push"), verb == "branch" && HasAnyArg(args, "-d -D -m -M -f --delete"),
		verb == "tag" && len(args) > 0 && !HasAnyArg(args, "-l --list --contains --points-at"),
		InList(verb, "am checkout cherry-pick clean clone init merge pull rebase reset revert stash switch update-ref worktree") && edits != NoEdits:
		return ChangesGit
	}
	return ChangesNothing
}
