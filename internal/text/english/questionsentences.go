package english

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"reanchor/internal/text"
)

// markKind says where a sentence has a question mark. A greater value is more surely a question.
type markKind int

const (
	noMark          markKind = iota
	markInQuotation          // it ends the quotation that ends the sentence
	markAfterName            // it ends a URL or a pattern, to which it may belong
	markInSentence           // the sentence goes on in lower case, as after a Ruby method's name
	questionMark
)

// agentSentence is a sentence of an agent's message.
type agentSentence struct {
	start int      // its offset in the block
	words []string // in lower case, with "," between clauses and quoteMark in place of code and quotations
	mark  markKind
}

const (
	closingMarks = "*_)]\"”»」）"
	// wideEnds end a sentence with no space after them.
	wideEnds = "？؟。！"
)

// splitAgentSentences reads a block from an offset. If ownQuotation is set, a quotation that is the whole block is the
// agent's own words.
func splitAgentSentences(s string, offset int, ownQuotation bool) (sentences []agentSentence) {
	current := agentSentence{start: offset}
	for rest := strings.TrimSpace(s[offset:]); rest != ""; {
		quotation, after, quoted := cutCodeOrQuotation(rest)
		isWholeBlock := ownQuotation && len(sentences)+len(current.words) == 0 && strings.Trim(after, closingMarks) == ""
		if quoted && !strings.Contains(text.Head(rest, 3), "`") && (isWholeBlock || introducesOwnQuestion(current.words)) {
			quoted = false
		}
		var word string
		if quoted {
			current.words = append(current.words, quoteMark)
			word, rest = cutWord(after)
		} else {
			word, rest = cutWord(rest)
		}
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		current.words = appendWords(current.words, word)
		mark, ends := sentenceEnd(word, rest, len(current.words) > 0)
		if quoted && rest == "" && strings.HasSuffix(quotation, "?") {
			mark = max(mark, markInQuotation)
		}
		current.mark = max(current.mark, mark)
		if ends || rest == "" {
			sentences = append(sentences, current)
			current = agentSentence{start: len(s) - len(rest)}
		}
	}
	return sentences
}

func introducesOwnQuestion(words []string) bool {
	words = words[max(len(words)-5, 0):]
	return hasPair(words, "my one quick", "question") || hasPair(words, "question", "for")
}

// cutCodeOrQuotation cuts the code span or quotation that s begins with. It returns no text for code.
func cutCodeOrQuotation(s string) (quotation, rest string, found bool) {
	const maxSpan = 500 // bytes; it bounds the search for a closing mark that is missing
	s = strings.TrimLeft(s, "*_([")
	for _, marks := range [...][2]string{{"``", "``"}, {"`", "`"}, {`"`, `"`}, {"“", "”"}, {"«", "»"}, {"「", "」"}, {"'", "'"}, {"‘", "’"}} {
		inside, opened := strings.CutPrefix(s, marks[0])
		if !opened {
			continue
		}
		end := strings.Index(text.Head(inside, maxSpan), marks[1])
		if end < 0 {
			return "", "", false
		}
		if marks[0][0] != '`' {
			quotation = inside[:end]
		}
		return quotation, inside[end+len(marks[1]):], true
	}
	return "", "", false
}

// cutWord cuts at a space, after a mark that needs no space, or before a code span.
func cutWord(s string) (word, rest string) {
	for i, r := range s {
		switch {
		case unicode.IsSpace(r), r == '`' && i > 0:
			return s[:i], s[i:]
		case r > unicode.MaxASCII && (r == '—' || strings.ContainsRune(wideEnds, r)):
			end := i + utf8.RuneLen(r)
			return s[:end], s[end:]
		}
	}
	return s, ""
}

func appendWords(words []string, word string) []string {
	bare := strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if strings.HasPrefix(word, "(") && len(words) > 0 {
		words = append(words, ",")
	}
	if bare != "" {
		first, _, _ := strings.Cut(bare, "-") // "go-ahead" and "sign-off" are known by their first part.
		if !is(first, "go sign") {
			first = bare
		}
		words = append(words, strings.ToLower(strings.ReplaceAll(first, "’", "'")))
	}
	if len(words) > 0 && (word == "-" || text.HasAnySuffix(strings.TrimRight(word, "*_"), ",", ";", ":", "—", "–")) {
		words = append(words, ",")
	}
	return words
}

// sentenceEnd reads the punctuation at the end of a word.
func sentenceEnd(word, rest string, afterWords bool) (mark markKind, ends bool) {
	bare := strings.TrimRight(word, "?!.,:"+wideEnds+closingMarks)
	marks := word[len(bare):]
	next, _ := utf8.DecodeRuneInString(rest)
	switch {
	case !afterWords: // such as git's "?? file"
		return noMark, false
	case strings.ContainsAny(marks, "？؟"):
		return questionMark, true
	case !strings.Contains(marks, "?"):
		if strings.Contains(word, "¿") || strings.HasSuffix(word, "?—") {
			return markInSentence, false
		}
		return noMark, strings.ContainsAny(marks, ".!。！") && !is(bare, "e.g i.e vs (e.g (i.e")
	case bare == "" && marks == "??", word == "?" && strings.Contains(text.Head(rest, 80), " : "): // an operator
		return noMark, false
	case strings.ContainsAny(strings.TrimLeft(bare, "*_(["), `\^$[{|=`), strings.Contains(bare, "://"), text.HasAnySuffix(bare, ".*", ".+"):
		return markAfterName, true
	case unicode.IsLower(next) || strings.HasSuffix(marks, ","):
		return markInSentence, false
	}
	return questionMark, true
}
