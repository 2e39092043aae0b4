package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxExpanded limits a document with its aliases expanded. Each value counts as its text plus valueCost.
	maxExpanded = 4 * maxFile
	valueCost   = 8
	maxNesting  = 32
)

// parseYAML returns a document's root, or nil if it is empty. It removes aliases and tags, because they could
// make a node decode as something other than what the trust check saw.
func parseYAML(data string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(data, "\u00a0", " ")), &document); err != nil {
		return nil, simplifyYAMLError(err)
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	budget := maxExpanded
	return expandAliases(document.Content[0], 0, &budget)
}

func expandAliases(node *yaml.Node, depth int, budget *int) (_ *yaml.Node, err error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if depth > maxNesting {
		return nil, fmt.Errorf("line %d: it is nested deeper than the limit of %d", node.Line, maxNesting)
	}
	*budget -= valueCost + len(node.Value)
	if *budget < 0 {
		return nil, fmt.Errorf("line %d: with its aliases written out it is larger than the limit of %d KB", node.Line, maxExpanded>>10)
	}
	copied := *node
	if node.Style&yaml.TaggedStyle != 0 {
		copied.Tag, copied.Style = "", node.Style&^yaml.TaggedStyle
		copied.Tag = copied.ShortTag()
	}
	copied.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		copied.Content[i], err = expandAliases(child, depth+1, budget)
		if err != nil {
			return nil, err
		}
	}
	return &copied, nil
}

// Decode reads YAML into a struct as leniently as a configuration file. The notes name unknown keys.
func Decode[T any](data string, into *T) (notes []string, err error) {
	document, err := parseYAML(data)
	if err != nil {
		return nil, fmt.Errorf("%w (YAML is indented with spaces, not tabs, and needs single quotes around text with punctuation)", err)
	}
	if document == nil {
		return []string{"the file is empty"}, nil
	}
	return decodeDocument(document, into, true)
}

func decodeDocument[T any](document *yaml.Node, into *T, trusted bool) (notes []string, err error) {
	n := normalizer{trusted: trusted}
	if err := n.normalize(document, reflect.TypeFor[T](), ""); err != nil {
		return nil, err
	}
	if err := document.Decode(into); err != nil {
		return nil, simplifyYAMLError(err)
	}
	if len(n.untrusted) > 0 {
		const note = " can run a command or loosen the guard, and is ignored until you read the file and run `reanchor trust`"
		n.notes = append(n.notes, strings.Join(n.untrusted, ", ")+note)
	}
	return n.notes, nil
}

func simplifyYAMLError(err error) error {
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n")
	return errors.New(strings.Join(strings.Fields(message), " "))
}

type normalizer struct {
	trusted          bool
	notes, untrusted []string
}

// normalize rewrites keys and enumerated values in the spelling of typ. It disables the keys that are unknown
// or need trust.
func (n *normalizer) normalize(node *yaml.Node, typ reflect.Type, prefix string) error {
	switch {
	case typ.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if err := n.normalize(item, typ.Elem(), prefix); err != nil {
				return err
			}
		}
		return nil
	case typ.Kind() != reflect.Struct || node.Tag == "!!null":
		return nil
	case node.Kind != yaml.MappingNode:
		return fmt.Errorf("line %d: expected `key: value` lines", node.Line)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: a key must be a plain word", key.Line)
		}
		key.Tag = "!!str"
		key.Value = strings.ReplaceAll(strings.ToLower(key.Value), "-", "_")
		field, known := fieldFor(typ, key.Value)
		if !known {
			n.notes = append(n.notes, fmt.Sprintf("line %d: unknown key %q is ignored", key.Line, prefix+key.Value))
			ignore(key, value) // Otherwise a merge key (<<) would bypass the trust check.
			continue
		}
		if words := field.Tag.Get("enum"); words != "" && value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
			if err := oneOf(&value.Value, strings.Split(words, ",")...).Set(value.Value); err != nil {
				return fmt.Errorf("line %d: %s%s cannot be %q; %w", value.Line, prefix, key.Value, value.Value, err)
			}
		}
		safeValue, needsTrust := field.Tag.Lookup("trust")
		isSafe := value.Tag == "!!null" || safeValue != "" && value.Value == safeValue
		if needsTrust && !n.trusted && !isSafe {
			n.untrusted = append(n.untrusted, prefix+key.Value)
			ignore(key, value)
		}
		if err := n.normalize(value, field.Type, prefix+key.Value+"."); err != nil {
			return err
		}
	}
	return nil
}

// ignore turns a pair into one that decodes to nothing.
func ignore(key, value *yaml.Node) {
	*key = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint("ignored at ", key.Line, key.Column)}
	*value = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
}

func fieldFor(typ reflect.Type, key string) (reflect.StructField, bool) {
	for field := range typ.Fields() {
		if field.Tag.Get("yaml") == key {
			return field, true
		}
	}
	return reflect.StructField{}, false
}
