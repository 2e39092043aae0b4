package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A problem is a part of a file that does not apply as it was written.
type problem struct {
	line int // 0 for the whole file
	key  string
	what string // it completes a sentence that begins with key, if there is one
	// isNote is set if nothing is wrong with the value, as for a key of a newer release.
	isNote bool
	// keys are those in the part. words is all of its text, if its keys cannot be told from its values.
	keys  []string
	words string
}

func (p problem) String() string {
	subject := p.key
	if subject == "" && strings.HasPrefix(p.what, "is ") {
		subject = "it"
	}
	sentence := strings.TrimSpace(subject + " " + p.what)
	if p.line == 0 {
		return sentence
	}
	return fmt.Sprintf("line %d: %s", p.line, sentence)
}

// mayHaveSet reports whether the person may have meant the part to set a key, also under a wrong name or in a wrong place.
func (p problem) mayHaveSet(key string) bool {
	words := strings.ToLower(strings.ReplaceAll(p.words, "\x00", "")) // UTF-16 without a BOM has a NUL beside each letter.
	resembles := func(written string) bool {
		return strings.Contains(written, key) || differsByOneTypo(written, key) && written != "project"
	}
	return p.key == key && !p.isNote || strings.Contains(words, key) || slices.ContainsFunc(p.keys, resembles) ||
		p.words != "" && resembles(p.key)
}

// differsByOneTypo reports whether one letter is missing, added, replaced, or swapped with the next.
func differsByOneTypo(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// keysIn returns the keys of every mapping in a node.
func keysIn(node *yaml.Node) (keys []string) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			keys = append(keys, normalKey(child.Value))
		}
		keys = append(keys, keysIn(child)...)
	}
	return keys
}

func wordsIn(node *yaml.Node) string {
	words := []string{node.Value}
	for _, child := range node.Content {
		words = append(words, wordsIn(child))
	}
	return strings.Join(words, " ")
}
