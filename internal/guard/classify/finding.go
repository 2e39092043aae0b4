package classify

import "reanchor/protocol"

// Finding is one step that needs approval.
type Finding struct {
	Action protocol.Action `json:"action"`
	Target string          `json:"target"` // a word that is known only at run time is "?"
	Dir    string          `json:"-"`      // where it acts; empty if unknown or on another host
}
