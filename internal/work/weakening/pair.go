package weakening

import (
	"maps"
	"slices"
	"strings"

	"reanchor/internal/text"
)

// pair finds the new version of each old block, by the surest signs first.
func (c *testComparison) pair() {
	const distinctiveLength = 25 // of a name that two tests do not share by chance
	for _, key := range []func(*block) string{
		func(b *block) string { return b.file.path + b.fullName() + "\x00" + b.body.text },
		func(b *block) string { return b.name + "\x00" + b.content() },
		func(b *block) string { return b.file.path + b.fullName() },
		(*block).content,
		func(b *block) string { return b.file.path + "\x00" + b.name },
		(*block).fullName,
		func(b *block) string {
			if len(b.name) < distinctiveLength {
				return b.fullName()
			}
			return b.name
		},
	} {
		waiting := map[string][]*block{}
		keyOf := func(b *block) string {
			if b.parent == nil {
				return b.file.path
			}
			return string(rune(b.role)) + key(b)
		}
		for _, b := range filter(c.after, isUnpaired) {
			waiting[keyOf(b)] = append(waiting[keyOf(b)], b)
		}
		for _, old := range filter(c.before, isUnpaired) {
			if k := keyOf(old); len(waiting[k]) > 0 {
				old.other, waiting[k][0].other, waiting[k] = waiting[k][0], old, waiting[k][1:]
			}
		}
	}
	isUnpairedTest := func(b *block) bool { return b.role == test && b.other == nil }
	gone, fresh := filter(c.before, isUnpairedTest), filter(c.after, isUnpairedTest)
	for _, old := range gone {
		c.unnamed[old.file.path]++
	}
	for _, old := range gone[:min(len(gone), maxPairings/max(len(fresh), 1))] {
		var best float64
		for _, b := range fresh {
			if b.other != nil {
				continue
			}
			share := min(old.file.frequencies.share(old.words, b.words), b.file.frequencies.share(b.words, old.words))
			isSame := share >= closeShare || isInPlace(old, b) && (share >= looseShare || hasMostOfName(old, b)) ||
				share >= looseShare && old.name != "" && strings.Contains(b.name, old.name)
			if isSame && share >= best {
				best, old.other = share, b
			}
		}
		if old.other != nil {
			old.other.other = old
		}
	}
}

// content is the same for blocks that differ only in their names and their formatting.
func (b *block) content() string { return normalize(strings.Replace(b.body.text, b.name, "", 1)) }

// hasDuplicate reports whether the suite of an old test still has one that does the same.
func hasDuplicate(old *block) bool {
	return old.parent.other != nil && slices.ContainsFunc(old.parent.other.inner, func(b *block) bool {
		return b.role == test && len(b.own) == len(old.own) && maps.Equal(b.words, old.words) && b.content() == old.content() && len(b.marks()) == 0
	})
}

// isInPlace reports whether b stands where old stood.
func isInPlace(old, b *block) bool {
	if old.index == 0 || b.index == 0 {
		return old.index == b.index && old.file.path == b.file.path && (old.parent.other == b.parent || old.parent.other == nil)
	}
	return old.parent.inner[old.index-1].other == b.parent.inner[b.index-1]
}

func hasMostOfName(old, b *block) bool {
	partsOf := func(name string) wordSet {
		spaced := pattern(`([a-z])([A-Z])|_`).regexp().ReplaceAllString(name, "$1 $2")
		return setOf(text.Map(wordsOf(strings.ToLower(spaced)), func(part string) string { return strings.TrimSuffix(part, "s") }))
	}
	return frequencies{}.share(partsOf(old.name), partsOf(b.name)) > 0.5
}

func isUnpaired(b *block) bool { return b.other == nil }
