package brief

import (
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

func approvalsSection(a Approvals) part {
	var expired, commits literal
	if a.Expired {
		expired = literal("Expired: " + config.ActionNames(protocol.Actions()) +
			". Any approval given before the reset no longer counts; unless it is listed here, ask the user again before such a step.")
	}
	if a.Expired && a.Commits {
		commits = "The objective asks for commits, so you may commit."
	}
	named := func(steps []protocol.Step) []string { return mapToStrings(steps, protocol.Step.String) }
	done := mapToStrings(a.CarriedOut, func(c state.Command) string { return exitText(c.Exit) + ": " + shortCommand(c.Text) })
	slices.Reverse(done)
	return section("Approvals",
		share{expired, neverCut},
		share{commits, neverCut},
		share{listOf("Standing, through every reset:", named(a.Standing)), 8},
		share{listOf("Forbidden:", named(a.Forbidden)), 8},
		share{listOf("Revoked:", named(a.Revoked)), 4},
		share{listOf("Already carried out, newest first; do not repeat one that succeeded:", done), 4},
		share{listOf("Approved since the reset:", named(a.Granted)), 2},
		share{listOf("Held, and waiting for the user:", mapToStrings(a.Waiting, state.HeldStep.String)), 2},
	)
}
