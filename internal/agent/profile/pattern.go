package profile

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Pattern is a regular expression for text on a screen. ^ and $ match at each line. A space matches any white
// space or none, because lines are wrapped and trimmed. A nil Pattern matches nothing.
type Pattern struct {
	source         string
	subexpressions int
	// exact has the flexible spaces, and unanchored also lacks the anchors.
	exact, unanchored func() *regexp.Regexp
}

func (p *Pattern) UnmarshalText(source []byte) error {
	tree, err := syntax.Parse(string(source), syntax.Perl&^syntax.OneLine)
	if err != nil {
		return fmt.Errorf(`%w; put \ before a special character to match it literally`, err)
	}
	plain, err := regexp.Compile("(?m)" + string(source))
	if err != nil {
		return err
	}
	if plain.MatchString("") || plain.MatchString(" ") {
		return fmt.Errorf("the pattern %q matches an empty screen; give some text that must be there", source)
	}
	// Compile lazily: printing a tree with a class such as \S takes milliseconds, and most launches never read the
	// screen.
	compile := func(change func(*syntax.Regexp)) *regexp.Regexp {
		walk(tree, change)
		changed, err := regexp.Compile(tree.String())
		if err != nil {
			return plain
		}
		return changed
	}
	p.source, p.subexpressions = string(source), plain.NumSubexp()
	p.exact = sync.OnceValue(func() *regexp.Regexp { return compile(loosenSpaces) })
	p.unanchored = sync.OnceValue(func() *regexp.Regexp {
		p.exact() // It loosens the tree first.
		return compile(dropAnchor)
	})
	return nil
}

func (p *Pattern) MarshalText() ([]byte, error) { return []byte(p.source), nil }

// UnmarshalYAML adds the line number to errors.
func (p *Pattern) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: a pattern must be a single string; put it in single quotes, with | between alternatives", node.Line)
	}
	if err := p.UnmarshalText([]byte(strings.TrimRight(node.Value, "\n"))); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

func (p *Pattern) Count(text string) int {
	if p == nil {
		return 0
	}
	return len(p.exact().FindAllStringIndex(text, -1))
}

func (p *Pattern) Matches(text string) bool { return p != nil && p.exact().MatchString(text) }

// FindID returns the first group of the first match, unless it looks like a flag.
func (p *Pattern) FindID(text string) string {
	if p == nil {
		return ""
	}
	if match := p.exact().FindStringSubmatch(text); len(match) > 1 && !strings.HasPrefix(match[1], "-") {
		return match[1]
	}
	return ""
}

func walk(tree *syntax.Regexp, change func(*syntax.Regexp)) {
	for _, sub := range tree.Sub {
		walk(sub, change)
	}
	change(tree)
}

func loosenSpaces(node *syntax.Regexp) {
	if node.Op != syntax.OpLiteral || !strings.Contains(string(node.Rune), " ") {
		return
	}
	gap := &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpCharClass, Rune: []rune{'\t', '\n', ' ', ' '}}}}
	var parts []*syntax.Regexp
	for word := range strings.SplitSeq(string(node.Rune), " ") {
		if word != "" {
			parts = append(parts, &syntax.Regexp{Op: syntax.OpLiteral, Flags: node.Flags, Rune: []rune(word)})
		}
		parts = append(parts, gap)
	}
	*node = syntax.Regexp{Op: syntax.OpConcat, Sub: parts[:len(parts)-1]}
}

func dropAnchor(node *syntax.Regexp) {
	switch node.Op {
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText:
		node.Op = syntax.OpEmptyMatch
	}
}
