package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxUnfolded bounds a document with its aliases written out, counting valueCost for each value beside its text.
	maxUnfolded = 4 * maxFile
	valueCost   = 8
	maxNesting  = 32
)

// parseYAML gives a document's root, or nil if it is empty. The tree has no alias and no tag: with
// either, a node decodes as something other than what the test of trust saw.
func parseYAML(data string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(data, "\u00a0", " ")), &document); err != nil {
		return nil, plain(err)
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	room := maxUnfolded
	return unfold(document.Content[0], 0, &room)
}

func unfold(node *yaml.Node, depth int, room *int) (_ *yaml.Node, err error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if depth > maxNesting {
		return nil, fmt.Errorf("line %d: it is nested deeper than the limit of %d", node.Line, maxNesting)
	}
	*room -= valueCost + len(node.Value)
	if *room < 0 {
		return nil, fmt.Errorf("line %d: with its aliases written out it is larger than the limit of %d KB", node.Line, maxUnfolded>>10)
	}
	copied := *node
	if node.Style&yaml.TaggedStyle != 0 {
		copied.Tag, copied.Style = "", node.Style&^yaml.TaggedStyle
		copied.Tag = copied.ShortTag()
	}
	copied.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		copied.Content[i], err = unfold(child, depth+1, room)
		if err != nil {
			return nil, err
		}
	}
	return &copied, nil
}
