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
	// maxExpanded bounds a document with its aliases written out, counting valueCost for each value beside its text.
	maxExpanded = 4 * maxFile
	valueCost   = 8
	maxNesting  = 32
)

// parseYAML gives a document's root, or nil if it is empty. The tree has no alias and no tag: with
// either, a node decodes as something other than what the test of trust saw.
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
	r := normalizer{trusted: true}
	if err := r.normalize(document, reflect.TypeFor[T](), ""); err != nil {
		return nil, err
	}
	if err := document.Decode(into); err != nil {
		return nil, simplifyYAMLError(err)
	}
	return r.notes, nil
}

func simplifyYAMLError(err error) error {
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n")
	return errors.New(strings.Join(strings.Fields(message), " "))
}

// normalizer is one pass over a file.
type normalizer struct {
	trusted         bool
	notes, withheld []string
}

// normalize spells a mapping's keys and words as Config does, and notes the keys that it does not have.
func (r *normalizer) normalize(node *yaml.Node, typ reflect.Type, prefix string) error {
	switch {
	case typ.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if err := r.normalize(item, typ.Elem(), prefix); err != nil {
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
			r.notes = append(r.notes, fmt.Sprintf("line %d: unknown key %q is ignored", key.Line, prefix+key.Value))
			ignore(key, value) // YAML would follow a merge key, past the test of trust.
			continue
		}
		if words := field.Tag.Get("enum"); words != "" && value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
			if err := oneOf(&value.Value, strings.Split(words, ",")...).Set(value.Value); err != nil {
				return fmt.Errorf("line %d: %s%s cannot be %q; %w", value.Line, prefix, key.Value, value.Value, err)
			}
		}
		if safe, needsTrust := field.Tag.Lookup("trust"); needsTrust && !r.trusted && value.Tag != "!!null" && (safe == "" || value.Value != safe) {
			r.withheld = append(r.withheld, prefix+key.Value)
			ignore(key, value)
		}
		if err := r.normalize(value, field.Type, prefix+key.Value+"."); err != nil {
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
