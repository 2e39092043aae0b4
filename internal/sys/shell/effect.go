package shell

import (
	"slices"

	"reanchor/protocol"
)

// EffectOf returns an Effect that says how the outcome of commands[i] follows from that of its line.
func EffectOf(commands []Command, i int) protocol.Effect {
	c := commands[i]
	mayFail := func(later Command) bool { return later.canFailLine && !InList(later.Program(), "echo printf true :") }
	isWrapped := c.written != nil && c.written.Program() != c.Program()
	return protocol.Effect{
		Position: i, GuardsUntil: c.guardsUntil,
		Proven:     c.provenBySuccess && !c.UnderXargs,
		Decisive:   c.provenBySuccess && c.canFailLine && !c.UnderXargs && !slices.ContainsFunc(commands[i+1:], mayFail),
		Unfiltered: c.pipeOut == 0 && c.outFile == "" && !c.inSubstitution && !c.background && !isWrapped,
	}
}
