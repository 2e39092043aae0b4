package lazyjson

import (
	"bytes"
	"encoding/json"
	"reflect"
)

// Encode writes a struct as one line, without escaping HTML. Its fields' names must need no escapes.
func Encode[T any](out *bytes.Buffer, value *T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	out.WriteByte('{')
	v, separator := reflect.ValueOf(value).Elem(), ""
	for _, f := range fieldsOf(v.Type()) {
		content := v.FieldByIndex(f.index)
		if isOmitted(content, f.options) {
			continue
		}
		out.WriteString(separator + `"` + f.name + `":`)
		if err := encoder.Encode(content.Interface()); err != nil {
			return err
		}
		out.Truncate(out.Len() - len("\n"))
		separator = ","
	}
	out.WriteString("}\n")
	return nil
}

func isOmitted(v reflect.Value, option string) bool {
	if option == "omitempty" && (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) {
		return v.Len() == 0
	}
	return (option == "omitzero" || option == "omitempty" && v.Kind() != reflect.Struct) && v.IsZero()
}
