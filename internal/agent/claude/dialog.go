package claude

import (
	"time"

	"reanchor/protocol"
)

// menuHorizon is the longest limit that claude waits out unasked.
const menuHorizon = 24 * time.Hour

// limitMenu infers the menu that a distant limit opens on the screen, of which no hook or row tells.
func limitMenu(r row, failed protocol.Event) []protocol.Event {
	if r.Entrypoint != "cli" || r.time().IsZero() || failed.Until.Sub(r.time()) <= menuHorizon {
		return nil
	}
	return []protocol.Event{{Kind: protocol.DialogOpened, Name: "usage_limit", Text: failed.Text}}
}
