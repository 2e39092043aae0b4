package recall

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"reanchor/internal/text/rawjson"
)

// filter tells from undecoded JSON that an entry cannot have all the words. It may pass an entry that does not match.
type filter struct {
	// clues must all be found. Each is a list of spellings, of which one is enough.
	clues [][][]byte
	// window holds a part of the text, blurred.
	window []byte
	// overlap is the length of the longest spelling.
	overlap int
}

func newFilter(words []string) *filter {
	f := &filter{window: make([]byte, 32<<10)}
	for _, word := range words {
		for _, spellings := range cluesOf(word) {
			var clue [][]byte
			for _, spelling := range spellings {
				blurred := []byte(spelling)
				blur(blurred)
				clue, f.overlap = append(clue, blurred), max(f.overlap, len(blurred))
			}
			f.clues = append(f.clues, clue)
		}
	}
	// The longest clue is likely to be the rarest, and the first that is missing ends the search.
	slices.SortStableFunc(f.clues, func(a, b [][]byte) int { return len(b[0]) - len(a[0]) })
	return f
}

// cluesOf splits a word into the runs that no JSON encoder escapes, and the other characters with their spellings.
func cluesOf(word string) (clues [][]string) {
	mayBeEscaped := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\/<>&'`, r) }
	for _, run := range strings.FieldsFunc(word, mayBeEscaped) {
		clues = append(clues, []string{run})
	}
	for _, r := range word {
		if mayBeEscaped(r) && r >= ' ' {
			clues = append(clues, spellingsOf(r))
		}
	}
	return clues
}

// spellingsOf returns a character in each letter case, as itself and as the start of its escape.
func spellingsOf(char rune) (spellings []string) {
	for r := unicode.SimpleFold(char); ; r = unicode.SimpleFold(r) {
		spellings = append(spellings, string(r), fmt.Sprintf(`\u%04x`, utf16.AppendRune(nil, r)[0]))
		if r == char {
			return spellings
		}
	}
}

// blur sets the bit in which ASCII's upper and lower case differ, in every byte. That is several times faster than
// lowering the letters, and only makes a few other bytes equal too.
func blur(b []byte) {
	const caseBit, caseBits = 0x20, 0x2020202020202020
	for ; len(b) >= 8; b = b[8:] {
		binary.LittleEndian.PutUint64(b, binary.LittleEndian.Uint64(b)|caseBits)
	}
	for i := range b {
		b[i] |= caseBit
	}
}

func (f *filter) mayMatch(sources ...rawjson.Value) bool {
	for _, clue := range f.clues {
		if !slices.ContainsFunc(sources, func(source rawjson.Value) bool { return f.has(string(source), clue) }) {
			return false
		}
	}
	return true
}

func (f *filter) has(source string, spellings [][]byte) bool {
	if f.hasAsWritten(source, spellings) {
		return true
	}
	plain, wasColored := withoutColors(source)
	return wasColored && f.hasAsWritten(plain, spellings)
}

func (f *filter) hasAsWritten(source string, spellings [][]byte) bool {
	for {
		window := f.window[:copy(f.window, source)]
		blur(window)
		if slices.ContainsFunc(spellings, func(spelling []byte) bool { return bytes.Contains(window, spelling) }) {
			return true
		}
		if len(window) == len(source) {
			return false
		}
		source = source[len(window)-f.overlap:]
	}
}

// withoutColors removes the control sequences with which a program colors a part of a word.
func withoutColors(source string) (plain string, found bool) {
	for _, opening := range []string{`\u001b[`, "\x1b["} {
		// A search that begins with a backslash would stop at every line end.
		if !strings.Contains(source, strings.TrimPrefix(opening, `\u`)) {
			continue
		}
		parts := strings.Split(source, opening)
		for i := 1; i < len(parts); i++ {
			rest := strings.TrimLeft(parts[i], "0123456789;:?")
			parts[i] = rest[min(1, len(rest)):]
		}
		source, found = strings.Join(parts, ""), true
	}
	return source, found
}

// fold returns s in one letter case, with every character at the same offset.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		if folded := unicode.ToLower(unicode.ToUpper(r)); utf8.RuneLen(folded) == utf8.RuneLen(r) {
			return folded
		}
		return r
	}, s)
}
