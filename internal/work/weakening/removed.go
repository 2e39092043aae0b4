package weakening

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/sys/git/risk"
	"reanchor/internal/work/check/language"
)

// removedCode is what the work removed from the product. A test that used it went with its code.
type removedCode struct {
	names         wordSet // that no changed file has any more, or declares any more
	modules       wordSet // the stems of deleted files
	before, after string  // the changed files, without comments
}

const declaration pattern = `(?m)^(?:(?:export|default|pub|pub\(\w+\)|async|public|protected|static|final|abstract) )*` +
	`(?:func(?: \([^)]*\))?|def|fn|function|class|type|struct|enum|trait|interface|module) (?:self\.)?(\w+)|` +
	`^(?:export const|(?:public|protected) [\w<>\[\], ?.]+) (\w+)`

func (c *testComparison) findRemovedCode(w Work) *removedCode {
	r := &removedCode{names: wordSet{}, modules: wordSet{}}
	var before, after source
	created := wordSet{}
	isProduct := func(file string) bool {
		isSupport := risk.IsTest(file) && language.Of(file) == nil // A deleted fixture explains nothing.
		return !risk.IsDoc(file) && !risk.IsFixture(file) && !isSupport && dialectOf(file) == nil
	}
	files := w.readChanged(isProduct)
	for _, f := range files {
		l := language.Of(f.Path)
		if l == nil {
			l = language.Of(".sh")
		}
		before, after = append(before, split(l, f.Before)...), append(after, split(l, f.After)...)
	}
	for _, b := range filter(c.before, func(b *block) bool { return !b.isTestCode() }) {
		before, files = append(before, b.lines()...), append(files, c.files[b.file.path])
	}
	for _, b := range filter(c.after, func(b *block) bool { return !b.isTestCode() }) {
		after = append(after, b.lines()...)
	}
	for _, f := range files {
		if f.After == "" && f.Before != "" {
			r.modules[moduleOf(f.Path)] = true
		} else if f.Before == "" {
			created[moduleOf(f.Path)] = true
		}
	}
	for module := range created {
		delete(r.modules, module)
	}
	r.before, r.after = before.all().text, after.all().text
	had, has := setOf(wordsOf(r.before)), setOf(wordsOf(r.after))
	for word := range had {
		r.names[word] = !has[word] && !c.inUse[word] && len(word) > 2 && (word[0] < '0' || word[0] > '9')
	}
	declared := func(s source) (names []string) {
		for _, l := range s {
			if name, found := declaration.find(l.code); found {
				names = append(names, name)
			}
		}
		return names
	}
	dropped, added := source(subtract(before, after, line.key)), source(subtract(after, before, line.key))
	for _, name := range subtract(declared(dropped), declared(added), strings.Clone) {
		r.names[name] = !commonWords()[name]
	}
	c.forgetRenamed(r.names, had)
	return r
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
	if r.modules[moduleOf(old.file.path)] {
		return true
	}
	for _, used := range old.reach() {
		if (used == old || used.other == nil) && r.explains(used.body, old) {
			return true
		}
	}
	outer := old.parent
	return outer != nil && outer.other == nil && r.explainsTest(outer)
}

// explains reports whether some code of an old test uses a name or a string that the product no longer has.
func (r *removedCode) explains(code line, in *block) bool {
	for _, word := range wordsOf(code.text) {
		if r.names[word] && usesName(code, word, in) {
			return true
		}
	}
	const minLiteral = 6
	return slices.ContainsFunc(code.literals(), func(literal string) bool {
		isPlainWord := !strings.ContainsAny(literal, " -_/.:")
		return len(literal) >= minLiteral && !isPlainWord && strings.Contains(r.before, literal) && !strings.Contains(r.after, literal)
	})
}

// usesName is false for a local variable or a word of a sentence, which the product may have had by chance.
func usesName(code line, word string, in *block) bool {
	if strings.Contains(in.body.code, "\n"+word+" = ") || strings.Contains(in.body.code, word+" := ") ||
		strings.Contains(in.body.code, "const "+word+" ") || strings.Contains(in.body.code, "let "+word+" ") {
		return false
	}
	if word[1:] != strings.ToLower(word[1:]) || strings.Contains(word, "_") || slices.Contains(allWords(code.code), word) {
		return true
	}
	return slices.Contains(code.literals(), word) || strings.Contains(code.text, "-"+word)
}
