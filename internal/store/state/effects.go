package state

import (
	"slices"

	"reanchor/internal/store/event"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// EffectOutcome says whether an action of a command line took place.
type EffectOutcome int

const (
	EffectUnknown EffectOutcome = iota
	EffectDone
	EffectFailed  // it may be partly done, or not have begun
	EffectSkipped // because an earlier action failed
)

// OutcomeOf works out the outcome of one of c's Effects from the exit status, the output and the `&&`s of the line.
func (c Command) OutcomeOf(effect protocol.Effect) EffectOutcome {
	guards := func(earlier, later protocol.Effect) bool {
		return earlier.Position < later.Position && later.Position < earlier.GuardsUntil
	}
	ranAfter := func(later protocol.Effect) bool {
		return guards(effect, later) && (later.Result == event.ResultPassed || later.Result == event.ResultFailed)
	}
	failedBefore := func(earlier protocol.Effect) bool {
		return guards(earlier, effect) && (earlier.Result == event.ResultFailed || earlier.Result == event.ResultMissing)
	}
	lineFailed := c.Exit != nil && *c.Exit != 0 && !wasKilled(*c.Exit)
	switch {
	case effect.Decisive && lineFailed && effect.Prints == "commit" && effect.Result == event.ResultPassed:
		return EffectFailed // The line about a commit came from another command, such as a cherry-pick.
	case effect.Proven && c.Exit != nil && *c.Exit == 0, effect.Result == event.ResultPassed, slices.ContainsFunc(c.Effects, ranAfter):
		return EffectDone
	case effect.Result == event.ResultFailed:
		return EffectFailed
	case c.Exit != nil && wasKilled(*c.Exit):
		return EffectUnknown
	case slices.ContainsFunc(c.Effects, failedBefore):
		return EffectSkipped
	case effect.Result == event.ResultMissing, effect.Decisive && lineFailed:
		return EffectFailed
	}
	return EffectUnknown
}

// wasKilled recognizes the status of a command that was ended by `timeout` or a signal. Git uses 128 and 129 itself.
func wasKilled(exit int) bool { return exit == 124 || exit > 129 }

// addResults copies what the output has shown of the effects.
func (c *Command) addResults(read []protocol.Effect) {
	if len(read) != len(c.Effects) {
		return
	}
	c.Effects = slices.Clone(c.Effects)
	for i, effect := range read {
		if effect.Result != "" {
			c.Effects[i].Result, c.Effects[i].Detail = effect.Result, effect.Detail
		}
	}
}

// mayHideFailure reports whether a line that has passed may have failed in its real work, as it can behind `| tail`.
func (c Command) mayHideFailure() bool {
	if len(c.Effects) == 0 {
		return !shell.ProvesSuccess(c.Text)
	}
	return slices.ContainsFunc(c.Effects, func(effect protocol.Effect) bool { return c.OutcomeOf(effect) != EffectDone })
}
