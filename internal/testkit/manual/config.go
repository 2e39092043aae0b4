package manual

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text"
	"reanchor/protocol"
)

type key struct {
	name, path string
	field      reflect.StructField
	value      reflect.Value // the default
	children   []key
}

func configKeys() []key { return keysOf(reflect.ValueOf(config.Default()), "") }

func keysOf(parent reflect.Value, prefix string) (keys []key) {
	for field, value := range parent.Fields() {
		name := field.Tag.Get("yaml")
		if name == "-" {
			continue
		}
		k := key{name: name, path: prefix + name, field: field, value: value}
		if k.element().Kind() == reflect.Struct && k.isList() {
			k.children = keysOf(reflect.Zero(k.element()), k.path+"[].")
		} else if k.element().Kind() == reflect.Struct {
			k.children = keysOf(value, k.path+".")
		}
		keys = append(keys, k)
	}
	return keys
}

func flatten(keys []key) (all []key) {
	for _, k := range keys {
		all = append(append(all, k), flatten(k.children)...)
	}
	return all
}

func (k key) isList() bool { return k.field.Type.Kind() == reflect.Slice }

// element returns the type of the key's value, or of its list's elements.
func (k key) element() reflect.Type {
	if k.isList() || k.field.Type.Kind() == reflect.Pointer {
		return k.field.Type.Elem()
	}
	return k.field.Type
}

// enum returns the key's allowed values, if they can be listed.
func (k key) enum() (words []string) {
	switch k.element() {
	case reflect.TypeFor[protocol.Action]():
		return actions()
	case reflect.TypeFor[config.FindingKind]():
		return config.FindingKinds()
	case reflect.TypeFor[risk.Level]():
		for level := risk.Money; level <= risk.Docs; level++ {
			words = append(words, level.String())
		}
		return words
	}
	return strings.FieldsFunc(k.field.Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

func actions() []string {
	return text.Map(protocol.Actions(), func(action protocol.Action) string { return string(action) })
}

// typeName returns the name of a valueFormat, or else of a JSON type.
func (k key) typeName() string {
	if k.field.Type == reflect.TypeFor[config.Scopes]() {
		return "scope"
	}
	switch k.element() {
	case reflect.TypeFor[config.Duration](), reflect.TypeFor[time.Duration]():
		return "duration"
	case reflect.TypeFor[config.Count]():
		return "count"
	case reflect.TypeFor[config.Mark]():
		return "mark"
	case reflect.TypeFor[config.Size]():
		return "size"
	case reflect.TypeFor[config.Switch]():
		return "switch"
	}
	switch kind := k.element().Kind(); {
	case kind == reflect.Struct:
		return "object"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.String || len(k.enum()) > 0:
		return "string"
	}
	panic(fmt.Sprintf("the manual has no spelling for %s, the type of %s", k.element(), k.path))
}

// defaultValue returns the default as it is written in a file, or nil.
func (k key) defaultValue() any {
	if k.children != nil || k.value.IsZero() && k.value.Kind() != reflect.Bool {
		return nil
	}
	const day = config.Duration(24 * time.Hour)
	switch value := k.value.Interface().(type) {
	case config.Mark:
		if value <= 100 {
			return fmt.Sprint(value, "%")
		}
	case config.Duration:
		if value%day == 0 {
			return fmt.Sprint(int64(value/day), "d")
		}
	}
	return k.value.Interface()
}

// trust returns when a project's file must be trusted to set the key, or "" for never.
func (k key) trust() string {
	switch safe, needed := k.field.Tag.Lookup("trust"); {
	case !needed:
		return ""
	case safe == "":
		return "always"
	default:
		return "unless " + code(safe)
	}
}

func (k key) flag() string {
	flags, name := config.Flags(new(config.Default())), strings.ReplaceAll(k.path, "_", "-")
	if flag := cmp.Or(flags.Lookup(name), flags.Lookup(strings.TrimSuffix(name, "s"))); flag != nil {
		return "--" + flag.Name
	}
	return ""
}

// configReference lists the keys and the formats of their values.
func configReference() string {
	keys := newTable("key", "flag", "value", "default", "needs trust", "meaning")
	for _, k := range flatten(configKeys()) {
		value, defaultValue := cmp.Or(codeList(k.enum()), k.typeName()), ""
		if k.isList() {
			value = "list: " + value
		}
		if k.defaultValue() != nil {
			defaultValue = code(fmt.Sprint(k.defaultValue()))
		}
		keys.add(code(k.path), code(k.flag()), value, defaultValue, k.trust(), meanings[k.path])
	}
	values := newTable("value", "meaning", "examples")
	for _, s := range valueFormats() {
		values.add(s.name, s.meaning, codeList(s.examples))
	}
	return keys.String() + values.String() + "\n"
}

// schema is the part of JSON Schema that the configuration needs.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int               `json:"minimum,omitempty"`
	Maximum     *int               `json:"maximum,omitempty"`
	Default     any                `json:"default,omitempty"`
	Examples    []string           `json:"examples,omitempty"`
	NeedsTrust  string             `json:"x-needs-trust,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  *bool              `json:"additionalProperties,omitempty"`
	Defs        map[string]*schema `json:"$defs,omitempty"`
}

type valueFormat struct {
	name, meaning string
	examples      []string
	schema
}

func valueFormats() []valueFormat {
	const (
		decimal = `[0-9]+(\.[0-9]+)?`
		unit    = `(ns|us|ms|s|m|h|d|w|mo|y|(sec|second|min|minute|hr|hour|day|wk|week|month|yr|year)s?)`
		count   = `[0-9][0-9_ ]*|[0-9]{1,3}(,[0-9]{3})+|` + decimal + ` ?[kKmM]`
	)
	return []valueFormat{
		{"duration", "A length of time with its unit, or 0. `m` means minutes, and a month has 30 days.", []string{"90s", "1h30m", "90 min", "2 hours", "7d", "2w", "0"},
			schema{Type: []string{"string", "integer"}, Minimum: new(0), Maximum: new(0), Pattern: `^(0|(` + decimal + ` ?` + unit + `,? ?(and )?)+)$`}},
		{"count", "A whole number.", []string{"5", "200_000", "200,000", "500k", "1.5m"},
			schema{Type: []string{"string", "integer"}, Minimum: new(0), Pattern: `^(` + count + `)$`}},
		{"mark", "A percentage of `context.window`. A number above 100 is a number of tokens.", []string{"70%", "70", "0.7", "150k", "off"},
			schema{Type: []string{"string", "number"}, Minimum: new(0), Pattern: `^(off|never|(100|[0-9]{1,2}(\.[0-9]+)?) ?%|0\.[0-9]+|` + count + `)$`}},
		{"size", "A number of bytes. A KB has 1,024.", []string{"4096", "500KB", "1.5MB"},
			schema{Type: []string{"string", "number"}, Minimum: new(1), Pattern: `^` + decimal + ` ?([kKmMgG](i?[bB])?|[bB])?$`}},
		{"switch", "On or off.", []string{"on", "off", "true", "false"},
			schema{Type: []string{"string", "boolean"}, Pattern: `^(on|off|yes|no|true|false)$`}},
		{"scope", "An action, optionally followed by a colon and a target.", []string{"commit", "push:origin feature/*"},
			schema{Type: []string{"string"}, Pattern: `^((` + strings.Join(actions(), "|") + `)(:.+|, ?|$))+$`}},
	}
}

func configSchema() ([]byte, error) {
	root := objectOf(configKeys())
	root.Dialect, root.Title = "https://json-schema.org/draft/2020-12/schema", "reanchor configuration"
	root.Description = "Describes .context/config.yaml and the user's config.yaml. Generated by scripts/generate."
	root.Defs = map[string]*schema{}
	for _, s := range valueFormats() {
		s.Description, s.Examples = s.meaning, s.examples
		root.Defs[s.name] = &s.schema
	}
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

// objectOf allows null, because that is the value of a YAML section with only comments.
func objectOf(keys []key) *schema {
	object := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Additional: new(false)}
	for _, k := range keys {
		object.Properties[k.name] = schemaOf(k)
	}
	return object
}

func schemaOf(k key) *schema {
	var s *schema
	switch typeName := k.typeName(); typeName {
	case "object":
		s = objectOf(k.children)
	case "string", "boolean":
		s = &schema{Type: []string{typeName}, Enum: k.enum()}
	default:
		s = &schema{Ref: "#/$defs/" + typeName}
	}
	if k.isList() {
		list := &schema{Type: []string{"array", "null"}, Items: s}
		if k.children == nil { // A single value stands for a list of one.
			list = &schema{AnyOf: []*schema{list, s}}
		}
		s = list
	}
	s.Description, s.Default, s.NeedsTrust = meanings[k.path], k.defaultValue(), k.trust()
	if s.NeedsTrust != "" {
		s.Description += " In a project's file it needs `reanchor trust`: " + s.NeedsTrust + "."
	}
	return s
}
