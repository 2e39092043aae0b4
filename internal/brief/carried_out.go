package brief

import (
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// carriedOutLines says what the commands did, newest first. An attempt is left out once the same step has succeeded.
func carriedOutLines(commands []state.Command) (lines []string) {
	done, times := map[string]bool{}, map[string]int{}
	add := func(line string) {
		if times[line] == 0 {
			lines = append(lines, line)
		}
		times[line]++
	}
	for _, c := range slices.Backward(commands) {
		if strings.HasPrefix(c.Text, "mcp__") {
			c.Effects = []protocol.Effect{{Text: "call " + shortCommand(c.Text), Proven: true, Decisive: true}}
		}
		if len(c.Effects) == 0 { // The line could not be read, or is from an earlier release.
			add(state.ExitText(c.Exit) + ": " + strings.Join(text.Map(c.Steps, protocol.Step.String), ", ") + ", by: " + shortCommand(c.Text))
		}
		for _, effect := range slices.Backward(c.Effects) {
			outcome := c.OutcomeOf(effect)
			if outcome == state.EffectDone || !done[effect.Text] {
				add(effectLine(effect, outcome, c.Exit))
			}
			done[effect.Text] = done[effect.Text] || outcome == state.EffectDone
		}
	}
	for i, line := range lines {
		if times[line] > 1 {
			lines[i] = fmt.Sprintf("%s (%d times)", line, times[line])
		}
	}
	return lines
}

func effectLine(effect protocol.Effect, outcome state.EffectOutcome, exit *int) string {
	switch {
	case outcome == state.EffectDone:
		return pastTense(effect.Text) + prefixed(": ", effect.Detail)
	case outcome == state.EffectFailed:
		return "failed to " + effect.Text + prefixed(": ", effect.Detail)
	case outcome == state.EffectSkipped:
		return "did not " + effect.Text + ", because the step before it failed"
	case exit == nil:
		return "outcome unknown: tried to " + effect.Text
	}
	return "outcome unknown: tried to " + effect.Text + ", in a command line that ended with " + state.ExitText(exit)
}

// pastTense knows the verbs with which package classify begins the text of an effect.
func pastTense(phrase string) string {
	verb, rest, _ := strings.Cut(phrase, " ")
	past, irregular := map[string]string{"commit": "committed", "make": "made", "run": "ran", "send": "sent"}[verb]
	if !irregular {
		past = strings.TrimSuffix(verb, "e") + "ed"
	}
	return past + prefixed(" ", rest)
}
