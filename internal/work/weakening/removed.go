package weakening

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"reanchor/internal/sys/git/risk"
	"reanchor/internal/work/check/language"
)

// removedCode is what the work removed from the product. A test that used it went with its code.
type removedCode struct {
	names          wordSet // that a file no longer has or declares, and that did not move
	modules        wordSet // the stems of deleted files
	dropped, after string  // the lines that are gone, and the changed files as they are now, without comments
}

const declaration pattern = `(?m)^(?:(?:export|default|pub|pub\(\w+\)|async|public|protected|static|final|abstract) )*` +
	`(?:func(?: \([^)]*\))?|def|fn|function|class|type|struct|enum|trait|interface|module) (?:self\.)?(\w+)|` +
	`^(?:export const|(?:public|protected) [\w<>\[\], ?.]+) (\w+)`

func (c *testComparison) findRemovedCode(w Work) *removedCode {
	files := w.readChanged(func(file string) bool {
		isData := risk.IsTest(file) && language.Of(file) == nil // A deleted fixture explains nothing.
		return !risk.IsDoc(file) && !risk.IsFixture(file) && !isData && (dialectOf(file) == nil || path.Ext(file) == ".rs")
	})
	r := &removedCode{names: wordSet{}, modules: wordSet{}}
	var before, after source
	var gained []string
	deleted := map[string][]string{} // files, with what they declared
	for _, f := range files {
		was, now := productLines(f.Path, f.Before), productLines(f.Path, f.After)
		before, after = append(before, was...), append(after, now...)
		had, has := wordsOf(was.all().text), wordsOf(now.all().text)
		kept := setOf(has)
		r.names.add(filter(had, func(word string) bool {
			return !kept[word] && !c.inUse[word] && len(word) > 2 && (word[0] < '0' || word[0] > '9')
		}))
		gained = append(gained, subtract(has, had, strings.Clone)...)
		if f.After == "" && len(was) > 0 {
			deleted[f.Path] = declared(was)
		}
	}
	dropped, added := source(subtract(before, after, line.key)), source(subtract(after, before, line.key))
	for _, word := range gained {
		delete(r.names, word)
	}
	r.names.add(subtract(declared(dropped), declared(added), strings.Clone))
	for file, names := range deleted {
		hasMoved := len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return r.names[name] })
		if !hasMoved {
			r.modules[moduleOf(file)] = true
		}
	}
	r.dropped, r.after = dropped.all().text, after.all().text
	c.forgetRenamed(r.names, setOf(wordsOf(before.all().text)))
	return r
}

// productLines leaves out the tests in a Rust file.
func productLines(file, content string) (lines source) {
	if dialectOf(file) == nil {
		return split(cmp.Or(language.Of(file), language.Of(".sh")), content)
	}
	for _, b := range parse(file, content).blocks {
		if !b.isTestCode() {
			lines = append(lines, b.lines()...)
		}
	}
	return lines
}

func declared(s source) (names []string) {
	for _, l := range s {
		if name, found := declaration.find(l.code); found && !commonWords()[name] {
			names = append(names, name)
		}
	}
	return names
}

// forgetRenamed drops the names that a surviving test has only exchanged for a name that is new to the product.
func (c *testComparison) forgetRenamed(names, had wordSet) {
	for _, old := range c.before {
		if old.role != test || old.other == nil {
			continue
		}
		before, after := allWords(old.body.code), allWords(old.other.body.code)
		for i := range before {
			if len(before) == len(after) && before[i] != after[i] && !had[after[i]] {
				delete(names, before[i])
			}
		}
	}
}

// moduleOf returns the name that a file and its tests share.
func moduleOf(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	stem = pattern(`^test_|[_-](?:test|spec)s?$|Tests?$`).regexp().ReplaceAllString(stem, "")
	if slices.Contains([]string{"index", "mod", "__init__", "main", "lib", "test", "tests"}, stem) {
		stem = path.Base(path.Dir(file))
	}
	return strings.ToLower(normalize(strings.NewReplacer("_", "", "-", "").Replace(stem)))
}

func (r *removedCode) explainsTest(old *block) bool {
	for _, used := range old.reach() {
		if (used == old || used.other == nil) && r.explains(used.body, old) {
			return true
		}
	}
	outer := old.parent
	return outer != nil && outer.other == nil && r.explainsTest(outer)
}

// explains reports whether some code of an old test is for a file, a name or a string that the product no longer has.
func (r *removedCode) explains(code line, in *block) bool {
	if module := moduleOf(in.file.path); r.modules[module] || r.names[module] {
		return true
	}
	for _, word := range wordsOf(code.text) {
		if r.names[word] && usesName(code, word, in) {
			return true
		}
	}
	return slices.ContainsFunc(code.literals(), r.hadString)
}

// hadString reports whether the product has lost a string of a test, or a phrase of it.
func (r *removedCode) hadString(literal string) bool {
	const minLength, phraseWords = 6, 4
	phrases, words := []string{literal}, strings.Split(literal, " ")
	for i := 0; i+phraseWords <= len(words); i++ {
		phrases = append(phrases, strings.Join(words[i:i+phraseWords], " "))
	}
	return slices.ContainsFunc(phrases, func(s string) bool {
		return len(s) >= minLength && strings.ContainsAny(s, " -_/.:") && strings.Contains(r.dropped, s) && !strings.Contains(r.after, s)
	})
}

// usesName is false for a local variable or a word of a sentence, which the product may have had by chance.
func usesName(code line, word string, in *block) bool {
	const distinctiveLength = 10
	if len(word) >= distinctiveLength && slices.Contains(allWords(code.code), word) {
		return true
	}
	if strings.Contains(in.body.code, "\n"+word+" = ") || strings.Contains(in.body.code, word+" := ") ||
		strings.Contains(in.body.code, "const "+word+" ") || strings.Contains(in.body.code, "let "+word+" ") {
		return false
	}
	if word[1:] != strings.ToLower(word[1:]) || strings.Contains(word, "_") || slices.Contains(allWords(code.code), word) {
		return true
	}
	return slices.Contains(code.literals(), word) || strings.Contains(code.text, "-"+word)
}
