package codex

import (
	"io"

	"reanchor/internal/agent"
)

// maxTurnLookup bounds the search for the start of a turn, back from a rollout's end.
const maxTurnLookup = 32 * maxLookup

// turnSettings decide who is asked. A hook's payload is the same whether or not a person is.
type turnSettings struct {
	Reviewer      string                `json:"approvals_reviewer"`
	Collaboration struct{ Mode string } `json:"collaboration_mode"`
}

func currentTurn(path string) turnSettings {
	// The windows overlap, so that a line which one cuts is whole in the next.
	for back := int64(maxLookup); back <= maxTurnLookup; back += maxLookup / 2 {
		var last []byte
		for line := range linesAt(path, -back, io.SeekEnd) {
			if namesType(line, `"type":"turn_context"`) {
				last = line
			}
		}
		if last != nil {
			return agent.Lenient[struct{ Payload turnSettings }](last).Payload
		}
	}
	return turnSettings{}
}
