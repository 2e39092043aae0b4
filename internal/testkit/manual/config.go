package manual

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/sys/git/risk"
	"reanchor/protocol"
)

// key is one key of a configuration file.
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

// element is the type of the key's value, or of each one in its list.
func (k key) element() reflect.Type {
	if k.isList() || k.field.Type.Kind() == reflect.Pointer {
		return k.field.Type.Elem()
	}
	return k.field.Type
}

// enum gives the values that the key may have, if they can be listed.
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

func actions() (names []string) {
	for _, action := range protocol.Actions() {
		names = append(names, string(action))
	}
	return names
}

// typeName names the key's sort of value: one of the spellings, or else a type of JSON.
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

// defaultValue is the default as a file would give it, or nil if there is none.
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

// trust says when a project's file must be trusted to set the key. It is empty for never.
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

// configReference lists the keys, and how their values are spelt.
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
	values := newTable("value", "is", "for example")
	for _, s := range valueFormats() {
		values.add(s.name, s.meaning, codeList(s.examples))
	}
	return keys.String() + values.String() + "\n"
}
