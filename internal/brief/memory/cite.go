package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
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

// readLines reads a cited file's lines, without the white space at their ends.
func (m Memory) readLines(name string) ([]string, error) {
	if !inTree(name) {
		return nil, fmt.Errorf("%s is outside the repository's files", name)
	}
	resolved, err := filepath.EvalSymlinks(filepath.Join(m.repo.Root, name))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	if relative, _ := filepath.Rel(m.repo.Root, resolved); !inTree(relative) {
		return nil, fmt.Errorf("%s leads outside the repository's files", name)
	}
	content, err := textfile.Read(resolved, maxCitedFile)
	var lines []string
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimRightFunc(line, unicode.IsSpace))
	}
	return lines, err
}

func inTree(name string) bool {
	return filepath.IsLocal(name) && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

func digestOf(lines []string) string {
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:8])
}

// citedDigest gives the digest of the cited lines as they are now.
func (m Memory) citedDigest(c Cite) (string, error) {
	lines, err := m.readLines(c.Path)
	switch {
	case err != nil:
		return "", err
	case c.Last > len(lines):
		return "", fmt.Errorf("%s has only %s", c.Path, text.Count(len(lines), "line"))
	case strings.Join(lines[c.First-1:c.Last], "") == "":
		return "", fmt.Errorf("%s is blank; cite the lines that show the fact", c)
	}
	return digestOf(lines[c.First-1 : c.Last]), nil
}

// locate finds where the lines with that digest are now, nearest to where they were.
func (m Memory) locate(ctx context.Context, c Cite, digest string) (Cite, error) {
	lines, err := m.readLines(c.Path)
	for hops := 0; errors.Is(err, fs.ErrNotExist) && m.repo.GitDir != "" && hops < maxRenames; hops++ {
		c.Path = m.repo.Renamed(ctx, c.Path)
		if c.Path == "" {
			break
		}
		lines, err = m.readLines(c.Path)
	}
	if err != nil {
		return c, err
	}
	count := c.Last - c.First + 1
	was := min(c.First-1, len(lines))
	for distance := 0; distance <= len(lines) && ctx.Err() == nil; distance++ {
		for _, at := range []int{was + distance, was - distance} {
			if at >= 0 && at+count <= len(lines) && digestOf(lines[at:at+count]) == digest {
				return Cite{c.Path, at + 1, at + count}, nil
			}
		}
	}
	return c, errors.New("the cited lines have changed")
}
