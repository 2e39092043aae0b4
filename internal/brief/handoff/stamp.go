package handoff

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"
)

const (
	stampPrefix = "<!-- reanchor:v1 "
	stampSuffix = " -->"
	hashLength  = 6
)

// stamp is the comment that ends a handoff. It travels with the file, so that any machine can tell
// our lines from a person's: a line is ours only while it has the very words that we wrote.
type stamp struct {
	commit string
	hashes []string
}

func itemHash(section, words string) string {
	sum := sha256.Sum256([]byte(section + "\n" + words))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5])[:hashLength])
}

func (s stamp) has(section, words string) bool {
	return slices.Contains(s.hashes, itemHash(section, words))
}

// read takes in a line if it is a stamp, and nothing but one. A merge can leave two.
func (s *stamp) read(text string) bool {
	inner, opens := strings.CutPrefix(strings.TrimSpace(text), stampPrefix)
	inner, closes := strings.CutSuffix(inner, stampSuffix)
	commit, marks, _ := strings.Cut(inner, ":")
	if !opens || !closes || strings.Trim(commit, "0123456789abcdef") != "" ||
		len(marks)%hashLength != 0 || strings.Trim(marks, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return false
	}
	s.commit = commit
	for ; marks != ""; marks = marks[hashLength:] {
		s.hashes = append(s.hashes, marks[:hashLength])
	}
	return true
}

func (s stamp) String() string {
	return stampPrefix + s.commit + ":" + strings.Join(s.hashes, "") + stampSuffix + "\n"
}
