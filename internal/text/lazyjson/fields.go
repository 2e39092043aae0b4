package lazyjson

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
)

type field struct {
	name    string
	options string
	index   []int
}

// fieldsByType maps a struct's reflect.Type to its []field.
var fieldsByType sync.Map

// fieldsOf lists the fields that JSON has, with those of embedded structs, in their order.
func fieldsOf(t reflect.Type) []field {
	if known, found := fieldsByType.Load(t); found {
		return known.([]field)
	}
	fields := make([]field, 0, t.NumField())
	for i := range t.NumField() {
		f := t.Field(i)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct {
			for _, inner := range fieldsOf(f.Type) {
				fields = append(fields, field{inner.name, inner.options, append([]int{i}, inner.index...)})
			}
		} else if f.IsExported() && name != "-" {
			fields = append(fields, field{cmp.Or(name, f.Name), options, f.Index})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
