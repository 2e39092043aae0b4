package handoff

import (
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// sanitizeItem makes outside text fit for one line of a file that may be committed.
func sanitizeItem(s string) string {
	s = strings.Join(strings.Fields(redact.Text(redact.Plain(s))), " ")
	return text.Short(strings.ReplaceAll(withoutGrants(s), "<!--", "<!-"), maxItem)
}

func code(s string) string { return "`" + redact.Text(redact.Line(s)) + "`" }
