package rawjson

import (
	"iter"
	"strconv"
	"strings"
	"time"
)

// Value is the text of one JSON value. A missing value is empty. Each method returns zero for a value of another type.
type Value string

// Object is the fields of an object, for several lookups at the cost of one.
type Object []Field

// Field has its name as it is written, with any escapes.
type Field struct {
	Name  string
	Value Value
}

func (f Field) DecodedName() string { return unescape(f.Name) }

// Parse returns the fields of the object in text, and whether text is one whole object.
func Parse(text string) (fields Object, whole bool) {
	fields = make(Object, 0, 16)
	whole = eachField(text, func(name string, value Value) bool {
		fields = append(fields, Field{name, value})
		return true
	})
	return fields, whole
}

// Get returns the value at a path of field names.
func (o Object) Get(name string, path ...string) Value {
	for _, field := range o {
		if field.Name == name {
			return field.Value.Get(path...)
		}
	}
	return ""
}

// Get returns the value at a path of field names.
func (v Value) Get(path ...string) Value {
	for _, wanted := range path {
		object := string(v)
		v = ""
		eachField(object, func(name string, value Value) bool {
			if name == wanted {
				v = value
			}
			return v == ""
		})
	}
	return v
}

func (v Value) Object() Object {
	fields, _ := Parse(string(v))
	return fields
}

func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for rest, more := cutByte(string(v), '['); more; rest, more = cutByte(rest, ',') {
			var item Value
			item, rest = cutValue(rest)
			if item == "" || !yield(item) {
				return
			}
		}
	}
}

func (v Value) IsString() bool { return len(v) >= 2 && v[0] == '"' }

func (v Value) Bool() bool { return v == "true" }

// Int returns nil for anything but a whole number.
func (v Value) Int() *int {
	if n, err := strconv.Atoi(string(v)); err == nil {
		return &n
	}
	return nil
}

// Time reads a string in RFC 3339.
func (v Value) Time() time.Time {
	at, _ := time.Parse(time.RFC3339, v.Text())
	return at
}

// Text decodes a string. The result may share the memory of v.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	return unescape(string(v[1 : len(v)-1]))
}

// Head decodes about the first limit bytes of a string.
func (v Value) Head(limit int) string {
	if !v.IsString() {
		return ""
	}
	return unescape(string(v[1:min(len(v)-1, 1+limit)]))
}

// Scalars yields the strings and numbers in v, at any depth, each with the name of the latest field.
func (v Value) Scalars() iter.Seq2[string, string] {
	return func(yield func(name, scalar string) bool) {
		var name string
		for rest := string(v); ; {
			var value Value
			value, rest = cutValue(strings.TrimLeft(rest, "{}[],: \t\r\n"))
			if value == "" {
				return
			}
			scalar := string(value)
			_, isName := cutByte(rest, ':')
			if isName {
				name = strings.Trim(scalar, `"`)
			}
			if isName || value == "true" || value == "false" || value == "null" {
				continue
			}
			if value.IsString() {
				scalar = value.Text()
			}
			if !yield(name, scalar) {
				return
			}
		}
	}
}

// eachField visits fields until visit returns false, and reports whether it saw one whole object.
func eachField(text string, visit func(name string, value Value) bool) (whole bool) {
	rest, isObject := cutByte(text, '{')
	if !isObject {
		return false
	}
	for more := !strings.HasPrefix(skipSpace(rest), "}"); more; rest, more = cutByte(rest, ',') {
		var name, value Value
		var named bool
		name, rest = cutValue(rest)
		rest, named = cutByte(rest, ':')
		value, rest = cutValue(rest)
		if !name.IsString() || !named || value == "" || !visit(string(name[1:len(name)-1]), value) {
			return false
		}
	}
	rest, closed := cutByte(rest, '}')
	return closed && skipSpace(rest) == ""
}

func skipSpace(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\n' || s[0] == '\r' || s[0] == '\t') {
		s = s[1:]
	}
	return s
}

func cutByte(s string, c byte) (rest string, found bool) {
	s = skipSpace(s)
	if s != "" && s[0] == c {
		return s[1:], true
	}
	return s, false
}

// cutValue splits s after its first value, which is empty if s does not begin with a whole one.
func cutValue(s string) (value Value, rest string) {
	s = skipSpace(s)
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i = closingQuote(s, i)
			if i < 0 {
				return "", s
			}
			if depth == 0 {
				return Value(s[:i+1]), s[i+1:]
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return Value(s[:i]), s[i:]
			}
			depth--
			if depth == 0 {
				return Value(s[:i+1]), s[i+1:]
			}
		case ',', ' ', '\n', '\r', '\t':
			if depth == 0 {
				return Value(s[:i]), s[i:]
			}
		}
	}
	if depth > 0 {
		return "", s
	}
	return Value(s), ""
}

// closingQuote returns the index of the quote that ends the string which opens at index i, or -1.
func closingQuote(s string, i int) int {
	for {
		next := strings.IndexByte(s[i+1:], '"')
		if next < 0 {
			return -1
		}
		i += 1 + next
		backslashes := 0
		for s[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}
