package lazyjson

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Decode is json.Unmarshal into a zero value. It reads compact JSON, and leaves any other spelling and every error to
// that function. T must embed no pointer, have no ",string" option, and repeat no field's name in an embedded struct.
func Decode[T any](data []byte, value *T) error {
	d := decoder{bytes.TrimSuffix(data, []byte("\n"))}
	if d.value(reflect.ValueOf(value).Elem()) && len(d.rest) == 0 {
		return nil
	}
	*value = *new(T)
	return json.Unmarshal(data, value)
}

// decoder's methods read from the start of rest, and report whether they could.
type decoder struct{ rest []byte }

func (d *decoder) skip(prefix string) bool {
	for i := range len(prefix) { // For so few bytes, this is faster than a call to compare them.
		if i == len(d.rest) || d.rest[i] != prefix[i] {
			return false
		}
	}
	d.rest = d.rest[len(prefix):]
	return true
}

func (d *decoder) value(v reflect.Value) bool {
	if t := v.Type(); t != reflect.TypeFor[string]() && t != reflect.TypeFor[int]() { // Most values are of these, which have no methods to look for.
		switch target := v.Addr().Interface().(type) {
		case *time.Time:
			text, isPlain := d.plainString()
			return isPlain && target.UnmarshalText(text) == nil
		case json.Unmarshaler, encoding.TextUnmarshaler:
			return d.otherValue(v)
		}
	}
	switch kind := v.Kind(); {
	case d.skip("null"):
		return true
	case kind == reflect.Struct:
		return d.object(v)
	case kind == reflect.Slice && d.skip("["):
		return d.elements(v)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(v.Elem())
	case kind == reflect.String:
		if text, isPlain := d.plainString(); isPlain {
			v.SetString(string(text))
			return true
		}
	case kind == reflect.Bool:
		v.SetBool(d.skip("true"))
		return v.Bool() || d.skip("false")
	case kind == reflect.Int, kind == reflect.Int64:
		digits := d.rawValue()
		n, err := strconv.ParseInt(string(digits), 10, v.Type().Bits())
		v.SetInt(n)
		return err == nil && strconv.FormatInt(n, 10) == string(digits) // JSON has no "+1" or "01".
	}
	return d.otherValue(v)
}

func (d *decoder) object(v reflect.Value) bool {
	if d.skip("{}") {
		return true
	}
	fields, next := fieldsOf(v.Type()), 0 // No field from next on has been read.
	for before := "{"; d.skip(before); before = "," {
		key, isPlain := d.plainString()
		if !isPlain || !d.skip(":") {
			return false
		}
		var ok bool
		i := next
		for i < len(fields) && fields[i].name != string(key) {
			i++
		}
		if i < len(fields) {
			ok, next = d.value(v.FieldByIndex(fields[i].index)), i+1
		} else {
			ok = d.outOfOrder(v, fields, string(key))
		}
		if !ok || d.skip("}") {
			return ok
		}
	}
	return false
}

// outOfOrder reads the value of a key that is unknown, or that comes after a later field's.
func (d *decoder) outOfOrder(v reflect.Value, fields []field, key string) bool {
	i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, key) })
	if i < 0 {
		return json.Valid(d.rawValue())
	}
	content := v.FieldByIndex(fields[i].index)
	return fields[i].name == key && content.IsZero() && d.value(content)
}

func (d *decoder) elements(v reflect.Value) bool {
	if d.skip("]") {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		return true
	}
	for i := 0; i == 0 || d.skip(","); i++ {
		v.Grow(1)
		v.SetLen(i + 1)
		if !d.value(v.Index(i)) {
			return false
		}
	}
	return d.skip("]")
}

// plainString reads a string of valid UTF-8 that has no escapes.
func (d *decoder) plainString() (text []byte, isPlain bool) {
	if len(d.rest) == 0 || d.rest[0] != '"' {
		return nil, false
	}
	var allBits byte
	for i, c := range d.rest[1:] {
		if c == '"' || c == '\\' || c < ' ' {
			text = d.rest[1 : i+1]
			if c != '"' || allBits >= utf8.RuneSelf && !utf8.Valid(text) {
				break
			}
			d.rest = d.rest[i+2:]
			return text, true
		}
		allBits |= c
	}
	return nil, false
}

func (d *decoder) otherValue(v reflect.Value) bool {
	return json.Unmarshal(d.rawValue(), v.Addr().Interface()) == nil
}

// rawValue reads up to the comma or bracket that ends a value. Its caller checks the syntax.
func (d *decoder) rawValue() (raw []byte) {
	end, depth, inString := 0, 0, false
	for ; end < len(d.rest); end++ {
		switch c := d.rest[end]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\' && end+1 < len(d.rest):
			end++
		case inString:
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c == '}' || c == ']' || c == ','):
			raw, d.rest = d.rest[:end], d.rest[end:]
			return raw
		}
	}
	raw, d.rest = d.rest, nil
	return raw
}
