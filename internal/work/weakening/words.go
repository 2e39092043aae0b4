package weakening

import (
	"regexp"
	"strings"
	"sync"

	"reanchor/internal/text"
	"reanchor/internal/work/check/language"
)

// A pattern is a regular expression that is compiled when it is first used. An empty one matches nothing.
type pattern string

var compiled sync.Map

func (p pattern) regexp() *regexp.Regexp {
	r, ok := compiled.Load(p)
	if !ok {
		r = regexp.MustCompile(string(p))
		compiled.Store(p, r)
	}
	return r.(*regexp.Regexp)
}

func (p pattern) matches(s string) bool { return p != "" && p.regexp().MatchString(s) }

// find returns the text of all the groups of the first match.
func (p pattern) find(s string) (groups string, found bool) {
	if !p.matches(s) {
		return "", false
	}
	return strings.Join(p.regexp().FindStringSubmatch(s)[1:], ""), true
}

// commonWords are keywords and the vocabulary of test libraries, which say nothing about what is tested.
var commonWords = sync.OnceValue(func() wordSet {
	return setOf(strings.Fields(`func def fn function var let const mut async await return if else for range in is not and or of do end
		new public private void final static throws Exception self this t it test testing T err error nil null None true false True False
		with as to be eq equal equals require should got want expected actual Error Errorf Fatal Fatalf Equal Run string String int
		len v s d q the a an import from class try catch except raise throw Test unwrap pytest Skip skip mark`))
})

type wordSet map[string]bool

func setOf(words []string) wordSet {
	s := wordSet{}
	s.add(words)
	return s
}

func (s wordSet) add(words []string) {
	for _, word := range words {
		s[word] = true
	}
}

func allWords(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r < 0x80 && !language.IsNameByte(byte(r)) })
}

// wordsOf returns the names, the numbers and the words in strings, without the common ones.
func wordsOf(s string) []string {
	return filter(allWords(s), func(word string) bool {
		return !commonWords()[word] && !text.HasAnyPrefix(word, "assert", "expect", "toBe", "toEqual", "toStrictEqual", "toHave")
	})
}

// normalize gives the same result for code that differs only in its formatting.
func normalize(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n,;'\"`", r) {
			return -1
		}
		return r
	}, s)
}

// frequencies count how many of some pieces of code have each word. The rare words of a piece tell it from the others.
type frequencies map[string]int

func (f frequencies) add(words wordSet) {
	for word := range words {
		f[word]++
	}
}

// share returns how much of words is in pool, from 0 to 1. A word weighs more the rarer it is.
func (f frequencies) share(words, pool wordSet) float64 {
	const scale = 1 << 16 // Whole numbers have the same sum in any order.
	var found, all int
	for word := range words {
		weight := scale / max(f[word], 1)
		all += weight
		if pool[word] {
			found += weight
		}
	}
	return float64(found) / float64(max(all, 1))
}
