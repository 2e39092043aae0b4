package check

import (
	"time"

	"reanchor/internal/sys/git/risk"
)

const (
	defaultMaxFileSize   = 1 << 20
	defaultScriptTimeout = 2 * time.Minute
)

func matchesGlobs(globs []string, file string) bool { return risk.Surface{Paths: globs}.Matches(file) }
