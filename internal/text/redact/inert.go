package redact

import (
	"strings"
)

// Sanitize makes outside text safe to show: no control sequence, no secret, no run of backticks that
// would need a huge fence, and no tag that the agents use to frame their own instructions.
func Sanitize(s string) string {
	const longRun = "````````````"
	s = strings.Trim(Text(Plain(s)), "\n")
	s = strings.ReplaceAll(s, longRun, longRun[1:]+"'")
	return strings.ReplaceAll(s, "system-reminder>", "system-reminder›")
}
