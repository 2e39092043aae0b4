package shell

import "strings"

// Effect says what a command line changes. A greater one is harder to see afterwards.
type Effect int

const (
	NoEffect       Effect = iota // it only looks, or runs checks
	WorktreeEffect               // it changes only what git status shows
	ScriptEffect                 // it runs a script that is written in the line, which mostly only looks or edits
	GitEffect                    // it changes commits, branches or pull requests
	OtherEffect                  // it may change anything else, such as a database or a server
)

func effectOf(commands []Command) (effect Effect) {
	for _, c := range commands {
		effect = max(effect, c.effect())
	}
	return effect
}

func (c Command) effect() Effect {
	edits, program := c.edits(Command{}), c.Program()
	switch {
	case HasAnyArg(c.Args, "--help --version --dry-run"):
		return NoEffect
	case InList(program, "curl wget") && !HasAnyArg(c.Args, "-X --request -d --data --data-raw --data-binary --json -F -T --post-data"):
		return NoEffect
	case InList(strings.TrimRight(program, "0123456789."), "python node ruby perl bun") && (c.Input != "" || HasAnyArg(c.Args, "-c -e")):
		return ScriptEffect
	case program == "git":
		return gitEffect(c, edits)
	case program == "gh" && !c.onlyLooks():
		sends := HasAnyArg(c.Args, "-X --method -f -F --field --raw-field --input")
		if HasAnyArg(c.Args[:min(len(c.Args), 3)], "api checks watch") && !sends {
			return NoEffect
		}
		return GitEffect
	case edits == UnknownEdits, program == "kill":
		return OtherEffect
	case edits == KnownEdits, InList(program, "rm mkdir"):
		return WorktreeEffect
	}
	return NoEffect
}

func gitEffect(c Command, edits Edits) Effect {
	verb, args := gitOptions(c).Subcommand()
	switch {
	case InList(verb, "add mv rm restore apply"):
		return WorktreeEffect
	case InList(verb, "commit push"), verb == "branch" && HasAnyArg(args, "-d -D -m -M -f --delete"),
		verb == "tag" && len(args) > 0 && !HasAnyArg(args, "-l --list --contains --points-at"),
		InList(verb, "am checkout cherry-pick clean clone init merge pull rebase reset revert stash switch update-ref worktree") && edits != NoEdits:
		return GitEffect
	}
	return NoEffect
}
