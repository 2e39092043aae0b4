package classify

import (
	"path"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

const (
	maxUnparsedMentions = 2000 // names of guarded programs
	maxUnparsedWords    = 12   // words in each command
)

// scanUnparsed is the fallback for text that cannot be parsed. Wherever the text names a guarded program, it reads
// the following words as a command. All targets are reported as unknown, and only a commit is everyday.
func (s *scanner) scanUnparsed(text string) {
	if s.inUnparsed || s.unparsedMentions > maxUnparsedMentions {
		return
	}
	inner := &scanner{Place: s.Place, inUnparsed: true, filesRead: maxFiles}
	seen, guarded := map[string]bool{}, map[string]bool{}
	for fragment := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		for rest := fragment; rest != ""; {
			word, after := firstWord(rest)
			rest = after
			if word == "" || !s.isGuarded(word, guarded) {
				continue
			}
			phrase := word
			for range maxUnparsedWords - 1 {
				word, after = firstWord(after)
				if word != "" {
					phrase += " " + word
				}
			}
			if seen[phrase] {
				continue
			}
			seen[phrase] = true
			s.unparsedMentions++
			if s.unparsedMentions > maxUnparsedMentions {
				inner.found = append(inner.found, Finding{Action: protocol.Mutate})
				s.reportUnknownTargets(inner.found)
				return
			}
			inner.command(call{Command: shell.Command{Args: splitWords(phrase), Dir: s.Dir}})
		}
	}
	s.reportUnknownTargets(inner.found)
}

// firstWord avoids building a list of all the words, of which there may be millions.
func firstWord(text string) (word, rest string) {
	const blanks = " \t\r\"'\\\x00"
	text = strings.TrimLeft(text, blanks)
	if end := strings.IndexAny(text, blanks); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

func (s *scanner) reportUnknownTargets(found []Finding) {
	for _, f := range found {
		s.add(Finding{Action: f.Action, Target: unknown, Words: f.Words})
	}
}

// isGuarded reports whether word names a program that may need approval. It caches answers in known.
func (s *scanner) isGuarded(word string, known map[string]bool) bool {
	guarded, ok := known[word]
	if !ok {
		name := call{Command: shell.Command{Args: []shell.Word{{Text: word}}}}.name()
		guarded = tablePrograms()[name] || name == "git" || handlerFor(name) != nil || isScriptName(word) && actionOfName(path.Base(word)) != ""
		for _, rule := range s.Rules {
			first, _, _ := strings.Cut(strings.TrimSpace(rule.Command), " ")
			guarded = guarded || glob(path.Base(first), name)
		}
		if len(known) < maxUnparsedMentions {
			known[word] = guarded
		}
	}
	return guarded
}
