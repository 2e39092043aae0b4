package redact

import (
	"fmt"

	"reanchor/internal/text"
)

// Masked is s without its secrets, within limit bytes. It masks before the last cut, which could
// otherwise leave the unrecognisable half of a secret.
func Masked(s string, limit int) string {
	const margin = 16 << 10
	if len(s) <= limit+2*margin {
		return text.Ends(Text(s), limit)
	}
	keep := limit/2 - 32
	head := text.Head(Text(text.Head(s, keep+margin)), keep)
	tail := text.Tail(Text(text.Tail(s, keep+margin)), keep)
	return fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", head, len(s)-len(head)-len(tail), tail)
}
