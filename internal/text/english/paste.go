package english

import (
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/text"
	"reanchor/internal/text/markdown"
)

// Piece is a part of a message that the person either typed or pasted.
type Piece struct {
	Text   string
	Pasted bool
}

// Pieces splits a message without losing a byte. Unlike TypedLines, it takes long prose for the person's own, and it
// finds a log that nothing marks.
func Pieces(message string) (pieces []Piece) {
	for _, piece := range splitAttachments(message) {
		if piece.Pasted {
			pieces = append(pieces, piece)
			continue
		}
		lines := slices.Collect(strings.Lines(piece.Text))
		pasted := pastedLines(lines)
		start := 0
		for end := 1; end <= len(lines); end++ {
			if end == len(lines) || pasted[end] != pasted[start] {
				pieces, start = append(pieces, Piece{strings.Join(lines[start:end], ""), pasted[start]}), end
			}
		}
	}
	return pieces
}

func pastedLines(lines []string) []bool {
	pasted := make([]bool, len(lines))
	trimmed := text.Map(lines, strings.TrimSpace)
	fences := markdown.Scanner{Fences: markdown.CloseAnywhere}
	for i, line := range trimmed {
		if fences.Scan(line) != markdown.Prose || strings.HasPrefix(line, ">") {
			pasted[i], trimmed[i] = true, ""
		}
	}
	afterPaste := false
	var end int
	for start := 0; start < len(lines); start = end + 1 {
		for end = start; end < len(lines) && trimmed[end] != ""; {
			end++
		}
		if end == start {
			continue
		}
		from, to := outputIn(lines[start:end], afterPaste, start > 0, end < len(lines)-1)
		for i := from; i < to; i++ {
			pasted[start+i] = true
		}
		afterPaste = to == end-start
	}
	// Blank lines inside a paste belong to it.
	previous := -1
	for i, line := range lines {
		if pasted[i] && previous >= 0 && pasted[previous] {
			for ; previous < i; previous++ {
				pasted[previous] = true
			}
		}
		if strings.TrimSpace(line) != "" {
			previous = i
		}
	}
	return pasted
}

// outputIn finds the lines of a paragraph that a program printed. Sentences between such lines were printed too. So
// were those at the paragraph's edge, unless the message begins or ends there, or they introduce the output.
func outputIn(paragraph []string, afterPaste, textBefore, textAfter bool) (from, to int) {
	from, to = terminalOutput(text.Map(paragraph, strings.TrimSpace))
	if to > from {
		return from, to
	}
	count := 0
	for i, line := range paragraph {
		if looksPrinted(line) {
			if count == 0 {
				from = i
			}
			count, to = count+1, i+1
		}
	}
	enough := count >= 3 || count == 2 && len(paragraph) <= 3 || count > 0 && afterPaste
	if !enough || count*3 < to-from {
		return 0, 0
	}
	isMostlyOutput := count*2 >= len(paragraph)
	if isMostlyOutput && textBefore && from > 0 && !text.HasAnySuffix(strings.TrimSpace(paragraph[from-1]), ":", "?") {
		from = 0
	}
	if isMostlyOutput && textAfter {
		to = len(paragraph)
	}
	return from, to
}

// looksPrinted recognizes a line by its shape: it is indented, begins with a time, a level or a place, or has few
// plain words. The items and headings of Markdown are typed.
func looksPrinted(line string) bool {
	words := strings.Fields(text.Head(line, 400))
	if len(words) == 0 || is(words[0], "# ## ### ####") || isBulletOrItemNumber(words[0]) {
		return false
	}
	first := words[0]
	hasLevel := slices.ContainsFunc(words[:min(len(words), 2)], func(word string) bool {
		name := strings.Trim(word, "[]:!")
		return is(name, "error err warning warn fatal info debug trace hint help remote panic fail failed notice") &&
			(name != word || name == strings.ToUpper(name))
	})
	hasPlace := strings.Contains(first, ":") && strings.ContainsAny(first, "0123456789") && !strings.Contains(first, "://")
	if hasLevel || hasPlace || isIndented(line) || strings.ContainsAny(first[:1], "[{}<|=") {
		return true
	}
	plainWords := 0
	for _, word := range words {
		if isPlainWord(word) {
			plainWords++
		}
	}
	return plainWords*5 < len(words)*3
}

func isBulletOrItemNumber(word string) bool {
	return is(word, "- * + •") || is(strings.TrimLeft(word, "0123456789"), ". )") && len(word) > 1
}

// isPlainWord accepts a word of any script, with the punctuation of a sentence.
func isPlainWord(word string) bool {
	word = strings.TrimFunc(word, unicode.IsPunct)
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return r <= unicode.MaxASCII && !unicode.IsLetter(r) && r != '\'' && r != '-'
	})
}
