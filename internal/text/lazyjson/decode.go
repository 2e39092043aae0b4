package lazyjson

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
)

// Decode is json.Unmarshal into a zero value. It reads JSON as encoding/json writes it, and leaves any other
// spelling and every error to that package. The names of a struct's fields must differ, also in embedded structs.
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

func (d *decoder) skip(prefix string) (found bool) {
	found = len(d.rest) >= len(prefix) && string(d.rest[:len(prefix)]) == prefix
	if found {
		d.rest = d.rest[len(prefix):]
	}
	return found
}

func (d *decoder) value(v reflect.Value) bool {
	if v.Type() != reflect.TypeFor[string]() { // Most values are strings, which have no methods to look for.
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

// object expects the keys in the order of the fields, and each at most once.
func (d *decoder) object(v reflect.Value) bool {
	if d.skip("{}") {
		return true
	}
	fields := fieldsOf(v.Type())
	for before := "{"; d.skip(before); before = "," {
		key, isPlain := d.plainString()
		for len(fields) > 0 && fields[0].name != string(key) {
			fields = fields[1:]
		}
		if !isPlain || len(fields) == 0 || !d.skip(":") || !d.value(v.FieldByIndex(fields[0].index)) {
			return false
		}
		if d.skip("}") {
			return true
		}
		fields = fields[1:]
	}
	return false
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
