package config

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/text"
)

const (
	// maxExpanded limits a file with its aliases expanded. Each value counts as its text plus valueCost.
	maxExpanded = 4 * maxFile
	valueCost   = 8
	maxNesting  = 32

	notYAML      = "is not valid YAML: "
	syntaxAdvice = "YAML is indented with spaces, not tabs, and needs single quotes around text with punctuation"
)

// parser turns text into nodes without aliases and tags, which could make a node decode as something other than it shows.
type parser struct {
	spent int // of maxExpanded
	// linesBefore is how many lines of the file come before the text.
	linesBefore int
}

// parse returns the root of each document that is not empty.
func (p *parser) parse(source string) (roots []*yaml.Node, failure *problem) {
	decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(source, "\u00a0", " ")))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			line, cause := splitYAMLError(err)
			return nil, &problem{line: p.linesBefore + max(line, 1), what: notYAML + cause + " (" + syntaxAdvice + ")"}
		}
		root, failure := p.expand(document.Content[0], 0)
		if failure != nil {
			return nil, failure
		}
		if !isNull(root) {
			roots = append(roots, root)
		}
	}
}

func (p *parser) expand(node *yaml.Node, depth int) (_ *yaml.Node, failure *problem) {
	line := p.linesBefore + node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if depth > maxNesting {
		return nil, &problem{line: line, what: fmt.Sprintf("is nested deeper than the limit of %d", maxNesting)}
	}
	p.spent += valueCost + len(node.Value)
	if p.spent > maxExpanded {
		return nil, &problem{line: line, what: fmt.Sprintf("is larger than the limit of %d KB once its aliases are expanded", maxExpanded>>10)}
	}
	copied := *node
	copied.Line = line
	if node.Style&yaml.TaggedStyle != 0 {
		if node.Kind == yaml.ScalarNode && !strings.HasPrefix(node.Tag, "!!") {
			copied.Value = strings.TrimSpace(node.Tag + " " + node.Value) // It is text, such as the pattern !keep.csv.
		}
		copied.Tag, copied.Style = "", node.Style&^yaml.TaggedStyle
		copied.Tag = copied.ShortTag()
	}
	copied.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		copied.Content[i], failure = p.expand(child, depth+1)
		if failure != nil {
			return nil, failure
		}
	}
	return &copied, nil
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

// splitYAMLError returns the line that an error begins with, or 0, and the rest of it.
func splitYAMLError(err error) (line int, cause string) {
	cause = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n"))
	if start, rest, found := strings.Cut(cause, ": "); found && strings.HasPrefix(start, "line ") {
		line, _ = strconv.Atoi(strings.TrimPrefix(start, "line "))
		cause = rest
	}
	return line, strings.Join(strings.Fields(cause), " ")
}

// parseLeniently returns what can be read of a configuration file. If the whole is not valid YAML, each key is parsed alone.
func parseLeniently(source string) (roots []*yaml.Node, problems []problem) {
	roots, failure := new(parser).parse(source)
	if failure == nil {
		return roots, nil
	}
	if !strings.HasPrefix(failure.what, notYAML) { // It is over a limit, which its parts alone may not show.
		failure.words = source
		return nil, []problem{*failure}
	}
	var p parser
	for _, part := range splitAtKeys(source) {
		p.linesBefore = part.linesBefore
		text := strings.Join(part.lines, "\n")
		parsed, failure := p.parse(text)
		if failure != nil {
			failure.key, failure.words = keyOfLine(part.lines[0]), text
			failure.line = min(failure.line, part.linesBefore+strings.Count(strings.TrimRight(text, "\n"), "\n")+1)
			problems = append(problems, *failure)
		}
		roots = append(roots, parsed...)
	}
	return roots, problems
}

// A section is a top-level key with the lines of its value.
type section struct {
	linesBefore int
	lines       []string
}

// splitAtKeys empties the lines that have only a comment or space, so that a bad character in one spoils nothing.
func splitAtKeys(source string) (sections []section) {
	for i, line := range strings.Split(source, "\n") {
		if content := strings.TrimSpace(line); content == "" || content[0] == '#' {
			line = ""
		}
		if startsSection(line) || len(sections) == 0 && line != "" {
			sections = append(sections, section{linesBefore: i})
		}
		if last := len(sections) - 1; last >= 0 {
			sections[last].lines = append(sections[last].lines, line)
		}
	}
	return sections
}

// startsSection is false for a line that may belong to the value above it, such as an item that has lost its indentation.
func startsSection(line string) bool {
	key := keyOfLine(line)
	if strings.HasPrefix(line, "\t") {
		_, isKnown := fieldFor(reflect.TypeFor[Config](), key)
		return isKnown
	}
	return strings.HasPrefix(line, "---") || key != "" && !text.HasAnyPrefix(line, " ", "\u00a0", "-")
}

// keyOfLine returns "" unless the line begins with a word and a colon, or with a key whose colon is missing.
func keyOfLine(line string) string {
	if words := strings.Fields(strings.ReplaceAll(line, "=", " ")); len(words) > 1 {
		if _, isKnown := fieldFor(reflect.TypeFor[Config](), normalKey(words[0])); isKnown {
			return normalKey(words[0])
		}
	}
	word, _, hasColon := strings.Cut(line, ":")
	key := normalKey(strings.Trim(strings.TrimSpace(word), `"'`))
	if !hasColon || strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789_.") != "" {
		return ""
	}
	if _, err := ParseStep(key); err == nil {
		return "" // It is an item such as push:origin.
	}
	return key
}

func normalKey(written string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(written)), "-", "_")
}
