package shell

// Effect says what a command line changes.
type Effect int

const (
	NoEffect       Effect = iota // it only looks, or runs checks
	WorktreeEffect               // it changes only what git status shows
	OtherEffect                  // it may change anything else, such as a branch, a database or a server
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
	case program == "git" && !c.onlyLooks():
		if verb, _ := gitOptions(c).Subcommand(); InList(verb, "add mv rm fetch restore") {
			return WorktreeEffect
		}
		return OtherEffect
	case program == "gh" && !c.onlyLooks():
		sends := HasAnyArg(c.Args, "-X --method -f -F --field --raw-field --input")
		if HasAnyArg(c.Args[:min(len(c.Args), 3)], "api checks watch") && !sends {
			return NoEffect
		}
		return OtherEffect
	case edits == UnknownEdits, program == "kill":
		return OtherEffect
	case edits == KnownEdits, InList(program, "rm mkdir"):
		return WorktreeEffect
	}
	return NoEffect
}
