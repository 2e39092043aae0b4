package memory

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"reanchor/internal/text"
)

const (
	maxCitedLines = 100
	maxCitedFile  = 2 << 20
	maxPath       = 1024
	maxRenames    = 5
)

// Cite is a range of lines, counted from 1, in a file named from the repository's root.
type Cite struct {
	Path  string `json:"path"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// ParseCite reads FILE:LINE or FILE:FIRST-LAST.
func ParseCite(s string) (Cite, error) {
	colon := strings.LastIndexByte(s, ':')
	lines := regexp.MustCompile(`^(\d{1,9})(?:[-–](\d{1,9}))?$`).FindStringSubmatch(s[colon+1:])
	if colon < 1 || colon > maxPath || lines == nil {
		return Cite{}, fmt.Errorf("the citation %q is not FILE:LINE or FILE:FIRST-LAST", text.Short(s, maxPath))
	}
	c := Cite{Path: filepath.Clean(s[:colon])}
	c.First, _ = strconv.Atoi(lines[1]) // they are digits
	c.Last, _ = strconv.Atoi(cmp.Or(lines[2], lines[1]))
	if c.First < 1 || c.Last < c.First || c.Last-c.First >= maxCitedLines {
		return Cite{}, fmt.Errorf("%s must cite from 1 to %d lines, counted from 1, in rising order", s, maxCitedLines)
	}
	return c, nil
}

func (c Cite) String() string {
	if c.First == c.Last {
		return fmt.Sprintf("%s:%d", c.Path, c.First)
	}
	return fmt.Sprintf("%s:%d-%d", c.Path, c.First, c.Last)
}
