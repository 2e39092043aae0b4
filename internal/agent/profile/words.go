package profile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Words are arguments, written as a list or on one line with spaces between them.
type Words []string

// UnmarshalYAML reads either form.
func (w *Words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = strings.Fields(node.Value)
		if strings.ContainsAny(node.Value, `"'`) {
			return fmt.Errorf(`line %d: no shell reads these quotes; write a list, as in [--message, "go on"]`, node.Line)
		}
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		return fmt.Errorf("line %d: expected a list of arguments, as in [--read, '{brief}']", node.Line)
	}
	for _, item := range node.Content {
		switch {
		case item.Kind == yaml.ScalarNode:
			*w = append(*w, item.Value)
		case item.Kind == yaml.MappingNode && len(item.Content) == 2 && item.Content[1].Value == "":
			*w = append(*w, "{"+item.Content[0].Value+"}") // YAML takes a bare {brief} for a mapping.
		default:
			return fmt.Errorf("line %d: an argument must be plain text; put it in quotes", item.Line)
		}
	}
	return nil
}

func (w Words) have(mark string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return strings.Contains(word, mark) })
}

func (w Words) with(mark, value string) (filled []string) {
	for _, word := range w {
		filled = append(filled, strings.ReplaceAll(word, mark, value))
	}
	return filled
}
