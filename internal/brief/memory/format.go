package memory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/config"
	"reanchor/internal/text/markdown"
)

const (
	version  = 1
	header   = "<!-- reanchor memory, version 1 -->\n# Memory\n\n"
	maxFacts = 500
	// maxDetails bounds what is handed to the YAML parser.
	maxDetails = 8 << 10
)

// An entry is a fact and its offsets in a file. Edits use the offsets, so the rest of the file stays.
type entry struct {
	Fact
	start, details, end int
}

// details is the YAML in the code span that ends a fact.
type details struct {
	Cite      string      `yaml:"cite"`
	Match     config.List `yaml:"match,omitempty"`
	Confirmed string      `yaml:"confirmed"`
	Digest    string      `yaml:"digest"`
}

// parse finds the facts: the list items that have details, outside comments and code blocks.
func parse(content string) ([]entry, error) {
	if stated := regexp.MustCompile(`(?im)^<!--\s*reanchor memory, version (\d+)`).FindStringSubmatch(content); stated != nil {
		if n, _ := strconv.Atoi(stated[1]); n > version {
			return nil, fmt.Errorf("it has version %s, and this release reads version %d; upgrade reanchor", stated[1], version)
		}
	}
	var entries []entry
	opening := regexp.MustCompile("(?i)`?\\{\\s*(?:cite|match|confirmed|digest)\\s*:")
	for _, item := range listItems(content) {
		found := opening.FindAllStringIndex(content[item.text:item.end], -1)
		if found == nil {
			continue
		}
		if len(entries) == maxFacts {
			return nil, fmt.Errorf("it has more than the limit of %d facts; remove some", maxFacts)
		}
		e := entry{start: item.start, details: item.text + found[len(found)-1][0], end: item.end}
		e.Text = oneLine(content[item.text:e.details])
		e.ID = idOf(e.Text)
		if err := e.readDetails(content[e.details:e.end]); err != nil {
			e.Status, e.Why = Invalid, fmt.Sprintf("line %d: %v", strings.Count(content[:e.start], "\n")+1, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// listItem runs from its bullet to the end of its last line, without the line break.
type listItem struct{ start, text, end int }

func listItems(content string) (items []listItem) {
	bullet := regexp.MustCompile(`^[ \t]*(?:[-*+]|\d+[.)])[ \t\x{a0}]+`)
	scanner := markdown.Scanner{Fences: markdown.CloseAnywhere, Comments: true}
	at, inItem := 0, false
	for line := range strings.Lines(content) {
		kind := scanner.Scan(line)
		trimmed := strings.TrimSpace(line)
		end := at + len(strings.TrimRight(line, " \t\n"))
		indented := line[0] == ' ' || line[0] == '\t'
		switch marker := bullet.FindString(line); {
		case kind != markdown.Prose, trimmed == "", strings.HasPrefix(trimmed, "<!--"):
			inItem = false
		case marker != "":
			items = append(items, listItem{at, min(at+len(marker), end), end})
			inItem = true
		case inItem && indented:
			items[len(items)-1].end = end
		default:
			inItem = false
		}
		at += len(line)
	}
	return items
}

// readDetails also moves the entry's end to the end of the details, since a remark may follow.
func (e *entry) readDetails(rest string) (err error) {
	closing := "}"
	if rest[0] == '`' {
		closing = "}`"
	}
	end := strings.LastIndex(rest, closing)
	if end < 0 || end > maxDetails {
		return errors.New("the details do not end with " + closing)
	}
	e.end = e.details + end + len(closing)
	var node yaml.Node
	var d details
	written := strings.ReplaceAll(strings.Trim(rest[:end+1], "`"), "\u00a0", " ")
	err = yaml.Unmarshal([]byte(written), &node)
	if err == nil {
		err = decodeDetails(node.Content[0], &d)
	}
	if err != nil {
		return fmt.Errorf("cannot read the details (a glob needs quotes): %w", err)
	}
	e.Match, e.Confirmed, e.digest = d.Match, d.Confirmed, strings.ToLower(d.Digest)
	e.Cite, err = ParseCite(d.Cite)
	if err != nil {
		return err
	}
	return e.validate()
}

// decodeDetails refuses an unknown key, because a misspelt "match" would put the fact in every brief.
func decodeDetails(mapping *yaml.Node, d *details) error {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		key.Value = strings.ToLower(key.Value)
		if !slices.Contains([]string{"cite", "match", "confirmed", "digest"}, key.Value) {
			return fmt.Errorf("the key %q is unknown", key.Value)
		}
	}
	return mapping.Decode(d)
}

// rewriteIn returns content with the entry's current details.
func (e entry) rewriteIn(content string) string {
	return content[:e.details] + e.codeSpan() + content[e.end:]
}

func (e entry) removeFrom(content string) string {
	_, rest, _ := strings.Cut(content[e.end:], "\n")
	return content[:e.start] + rest
}

func appendFact(content string, f Fact) string {
	if strings.TrimSpace(content) == "" {
		content = header
	} else if !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	return content + "- " + f.Text + " " + f.codeSpan() + "\n"
}
