package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// Decode reads YAML into a struct with the spellings of a configuration file, but fails on a bad value. The notes name unknown keys.
func Decode[T any](data string, into *T) (notes []string, err error) {
	roots, failure := new(parser).parse(data)
	if failure != nil {
		return nil, errors.New(failure.String())
	}
	if len(roots) == 0 {
		return []string{"the file is empty"}, nil
	}
	d := decoder{trusted: true}
	d.decodeDocuments(roots, reflect.ValueOf(into).Elem())
	for _, p := range d.problems {
		if !p.isNote {
			return nil, errors.New(p.String())
		}
		notes = append(notes, p.String())
	}
	return notes, nil
}

// decoder fills a struct value by value, so that a bad one spoils no other.
type decoder struct {
	trusted bool
	// root is the project that paths are relative to.
	root      string
	problems  []problem
	untrusted []string // the keys that were left out for want of trust
}

// decodeDocuments reads the keys of several documents as those of one.
func (d *decoder) decodeDocuments(roots []*yaml.Node, into reflect.Value) {
	var pairs []*yaml.Node
	for _, root := range roots {
		if root.Kind == yaml.MappingNode {
			pairs = append(pairs, root.Content...)
			continue
		}
		p := problem{line: root.Line, key: keyOfLine(root.Value), what: "expected `key: value` lines", words: wordsIn(root)}
		if p.key != "" {
			p.what = "needs a colon and a space before its value"
		}
		d.problems = append(d.problems, p)
	}
	d.decodePairs(pairs, into, "")
}

// decodePairs reports whether every value was good.
func (d *decoder) decodePairs(pairs []*yaml.Node, into reflect.Value, prefix string) (ok bool) {
	ok = true
	lineOf := map[string]int{}
	for pair := range slices.Chunk(pairs, 2) {
		key, value := withoutDots(pair[0], pair[1])
		name := normalKey(key.Value)
		field, isKnown := fieldFor(into.Type(), name)
		if !isKnown {
			what := fmt.Sprintf("unknown key %q is ignored", shown(prefix+name))
			d.problems = append(d.problems, problem{line: key.Line, what: what, isNote: true, keys: keysIn(mappingOf(key, value))})
			continue
		}
		if isNull(value) {
			continue
		}
		if kind := field.Type.Kind(); lineOf[name] > 0 && kind != reflect.Slice && kind != reflect.Struct {
			what := fmt.Sprintf("is also set in line %d; the later value applies", lineOf[name])
			d.problems = append(d.problems, problem{line: key.Line, key: prefix + name, what: what, isNote: true})
		}
		lineOf[name] = key.Line
		ok = d.decodeField(value, into.FieldByIndex(field.Index), field.Tag, prefix+name) && ok
	}
	return ok
}

// withoutDots reads `handoff.mode: yolo` as `handoff: {mode: yolo}`.
func withoutDots(key, value *yaml.Node) (_, _ *yaml.Node) {
	outer, inner, hasDot := strings.Cut(key.Value, ".")
	if !hasDot || outer == "" {
		return key, value
	}
	return textAt(key.Line, outer), mappingOf(textAt(key.Line, inner), value)
}

// decodeField decodes into a copy, so that trust is judged by the value that would take effect.
func (d *decoder) decodeField(node *yaml.Node, field reflect.Value, tag reflect.StructTag, key string) (ok bool) {
	value := reflect.New(field.Type()).Elem()
	switch field.Kind() {
	case reflect.Slice:
		value.Set(field)
		ok = d.decodeList(node, value, tag, key)
	case reflect.Struct:
		value.Set(field)
		ok = d.decodeValue(node, value, tag, key)
	default:
		ok = d.decodeValue(node, value, tag, key)
		if !ok {
			return false
		}
	}
	safeValue, needsTrust := tag.Lookup("trust")
	if needsTrust && !d.trusted && (safeValue == "" || fmt.Sprint(value) != safeValue) {
		d.untrusted = append(d.untrusted, key)
	} else {
		field.Set(value)
	}
	return ok
}

// decodeList adds the good items of a sequence, or a single value.
func (d *decoder) decodeList(node *yaml.Node, list reflect.Value, tag reflect.StructTag, key string) (ok bool) {
	ok = true
	_, decodesItself := list.Addr().Interface().(yaml.Unmarshaler)
	for _, item := range d.itemsOf(node, tag.Get("items"), key) {
		if decodesItself {
			if node.Kind == yaml.SequenceNode {
				item = &yaml.Node{Kind: yaml.SequenceNode, Line: item.Line, Content: []*yaml.Node{item}}
			}
			added := reflect.New(list.Type()).Elem()
			ok = d.decodeValue(item, added, tag, key) && ok
			list.Set(reflect.AppendSlice(list, added))
		} else if added := reflect.New(list.Type().Elem()).Elem(); d.decodeValue(item, added, tag, key) {
			list.Set(reflect.Append(list, added))
		} else {
			ok = false
		}
	}
	return ok
}

func (d *decoder) decodeValue(node *yaml.Node, value reflect.Value, tag reflect.StructTag, key string) (ok bool) {
	var err error
	switch {
	case value.Kind() != reflect.Struct:
		err = decodeLeaf(node, value, tag.Get("enum"))
	case node.Kind != yaml.MappingNode:
		err = errors.New("expected `key: value` lines")
	case !d.decodePairs(node.Content, value, key+"."):
		return false
	default:
		if rule, isRule := value.Addr().Interface().(*Rule); isRule {
			err = rule.validate()
		}
	}
	if err == nil {
		return true
	}
	_, cause := splitYAMLError(err)
	what := "cannot be read; " + cause
	if node.Kind == yaml.ScalarNode {
		what = fmt.Sprintf("cannot be %q; %s", shown(node.Value), strings.TrimPrefix(cause, node.Value+": "))
	}
	d.problems = append(d.problems, problem{line: node.Line, key: key, what: what, keys: keysIn(node)})
	return false
}

// decodeLeaf decodes a value that has no keys of its own. enum lists its choices, if it has any.
func decodeLeaf(node *yaml.Node, value reflect.Value, enum string) error {
	target := value.Addr().Interface()
	_, decodesItself := target.(yaml.Unmarshaler)
	isPointerToStruct := value.Kind() == reflect.Pointer && value.Type().Elem().Kind() == reflect.Struct
	if kind := value.Kind(); node.Kind != yaml.ScalarNode && !decodesItself && kind != reflect.Map && !isPointerToStruct {
		return errors.New("give one value, in single quotes if it has a colon or brackets")
	}
	switch target := target.(type) {
	case *time.Duration:
		return (*Duration)(target).Set(node.Value)
	case **Duration:
		*target = new(Duration)
		return (*target).Set(node.Value)
	case *bool:
		if (*Switch)(target).Set(node.Value) != nil {
			return errors.New("use true or false")
		}
		return nil
	case *string:
		if enum != "" {
			return oneOf(target, strings.Split(enum, ",")...).Set(strings.TrimSpace(node.Value))
		}
	}
	return node.Decode(target)
}

func fieldFor(typ reflect.Type, key string) (reflect.StructField, bool) {
	for field := range typ.Fields() {
		if field.Tag.Get("yaml") == key {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

// shown returns a piece of the file as a message may quote it.
func shown(written string) string { return text.Short(redact.Text(written), 80) }

func textAt(line int, value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: line, Value: value}
}

func mappingOf(key, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Line: key.Line, Content: []*yaml.Node{key, value}}
}
