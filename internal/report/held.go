package report

import (
	"cmp"
	"slices"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// heldLines returns the holds whose commands can be offered for pasting, and those that would destroy something.
func heldLines(holds []state.HeldStep, run string) (offered, destructive []line) {
	for i, hold := range holds {
		isLastOfCall := i+1 == len(holds) || holds[i+1].Command != hold.Command
		name, approve := single(hold.String()), approveLines(hold, run)
		switch {
		case hold.Action == protocol.Edit: // Its command would break the person's own rule.
			offered = slices.Concat(offered, name, indent(plain("a change to a protected path")), indent(approve))
		case hold.Destructive && isLastOfCall:
			destructive = slices.Concat(destructive, name, indent(destruction(hold)), indent(approve))
		case hold.Destructive:
			destructive = slices.Concat(destructive, name, indent(approve))
		case isLastOfCall:
			offered = slices.Concat(offered, name, indent(approve), indent(ownCommandLines(hold, run)))
		default:
			offered = slices.Concat(offered, name, indent(approve))
		}
	}
	return offered, destructive
}

// repeatsCommand reports whether a hold is a further step of the command before it, such as the push after a commit.
func repeatsCommand(holds []state.HeldStep, i int) bool {
	return i > 0 && holds[i].Command != "" && holds[i].Command == holds[i-1].Command && holds[i].Dir == holds[i-1].Dir
}

func approveLines(hold state.HeldStep, run string) []line {
	return suggest("to let the agent do it", ApproveCommand(hold.Step, run))
}

// ownCommandLines offers the held command itself, if all of it is known.
func ownCommandLines(hold state.HeldStep, run string) []line {
	switch {
	case hold.Command == "":
		return nil
	case strings.HasSuffix(hold.Command, "…"), strings.Contains(hold.Command, "\n"):
		return suggest("its command is too long to show; the journal has it", runCommand("log", run, "--json"))
	case !fsutil.Exists(hold.Dir):
		return single("its directory no longer exists: " + hold.Dir)
	}
	return suggest("to do it yourself", inDirectory(hold.Dir, hold.Command))
}

// destruction says what a held command would do, without quoting it.
func destruction(hold state.HeldStep) []line {
	would := slices.DeleteFunc(slices.Clone(hold.Would), func(effect string) bool { return strings.Contains(effect, "`") })
	switch {
	case len(would) == 0 && hold.Action == protocol.Delete:
		would = []string{"delete or discard " + cmp.Or(hold.Target, "something")}
	case len(would) < len(hold.Would), !state.IsDestructive(hold.Step):
		would = append(would, "run a command that deletes or overwrites")
	case len(would) == 0:
		would = []string{"overwrite or delete " + hold.Target}
	}
	lines := single("in " + hold.Dir + ", it would " + strings.Join(would, ", and "))
	if hold.DestroysCount > 0 {
		lines = append(lines, single(destroyedFiles(hold))...)
	}
	return lines
}

func destroyedFiles(hold state.HeldStep) string {
	return "it would destroy the uncommitted work in " + text.Count(hold.DestroysCount, "file") + ": " +
		text.Some(hold.Destroys, hold.DestroysCount, len(hold.Destroys))
}
