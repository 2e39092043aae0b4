package manual

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// symbol is a constant or a field of package protocol.
type symbol struct {
	name, jsonName, typ, comment string
}

// meaning returns the comment without the leading name.
func (t symbol) meaning() string {
	if strings.HasPrefix(t.comment, t.name+" and ") {
		return t.comment
	}
	return strings.TrimPrefix(strings.TrimPrefix(t.comment, t.name+" is "), t.name+" ")
}

// group is a struct's fields, or the constants of one declaration.
type group struct {
	title   string
	symbols []symbol
}

// protocolDocs holds the declarations of package protocol, parsed from its source to get the comments.
type protocolDocs struct{ structs, constants []group }

func readProtocolDocs() (v protocolDocs, err error) {
	first := filepath.Join(Root, "protocol", "event.go")
	paths, err := filepath.Glob(filepath.Join(Root, "protocol", "*.go"))
	if err != nil {
		return v, err
	}
	for i, path := range append([]string{first}, paths...) {
		if i > 0 && path == first || strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return v, err
		}
		for _, declaration := range file.Decls {
			if general, ok := declaration.(*ast.GenDecl); ok {
				v.add(general)
			}
		}
	}
	return v, nil
}

func (v *protocolDocs) add(declaration *ast.GenDecl) {
	constants := group{title: commentText(declaration.Doc)}
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if shape, ok := spec.Type.(*ast.StructType); ok {
				v.structs = append(v.structs, group{spec.Name.Name, fieldsOf(shape)})
			}
		case *ast.ValueSpec:
			if declaration.Tok != token.CONST || len(spec.Values) != 1 {
				continue
			}
			if value, err := strconv.Unquote(types.ExprString(spec.Values[0])); err == nil {
				t := symbol{name: spec.Names[0].Name, jsonName: value, comment: commentText(cmp.Or(spec.Doc, spec.Comment))}
				if spec.Type != nil {
					t.typ = types.ExprString(spec.Type)
				}
				constants.symbols = append(constants.symbols, t)
			}
		}
	}
	if len(constants.symbols) > 0 {
		v.constants = append(v.constants, constants)
	}
}

func fieldsOf(shape *ast.StructType) (fields []symbol) {
	for _, field := range shape.Fields.List {
		t := symbol{typ: types.ExprString(field.Type), comment: commentText(cmp.Or(field.Doc, field.Comment))}
		if field.Tag != nil {
			t.name = field.Names[0].Name
			t.jsonName, _, _ = strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		}
		fields = append(fields, t)
	}
	return fields
}

func commentText(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

// withJSONNames replaces the Go names in a comment with JSON names. It looks in near first, then in Event.
func (v protocolDocs) withJSONNames(comment string, near ...group) string {
	families := slices.Concat(near, v.structs[:1], v.constants, v.structs)
	return regexp.MustCompile(`\b[A-Z]\w+`).ReplaceAllStringFunc(comment, func(word string) string {
		for _, f := range families {
			for _, t := range f.symbols {
				if t.name == word {
					return code(t.jsonName)
				}
			}
		}
		return word
	})
}

func jsonType(goType string) string {
	if element, isList := strings.CutPrefix(goType, "[]"); isList {
		return "list of " + jsonType(element)
	}
	goType = strings.TrimPrefix(goType, "*")
	switch goType {
	case "string", "Kind", "Reason", "Action":
		return "string"
	case "int", "int64":
		return "integer"
	case "bool":
		return "boolean"
	case "time.Time":
		return "time"
	case "json.RawMessage":
		return "object"
	}
	return fmt.Sprintf("[%s](#%s)", goType, strings.ToLower(goType))
}

// eventReference lists the kinds, fields and values of events.
func (v protocolDocs) eventReference() string {
	kinds, fields := "\n## Kinds\n", "\n## Fields\n"
	words := newTable("set", "values")
	for _, f := range v.constants {
		rows, values := newTable("kind", "meaning and fields"), []string{}
		for _, t := range f.symbols {
			meaning := v.withJSONNames(t.meaning())
			rows.add(code(t.jsonName), meaning)
			values = append(values, strings.TrimSuffix(code(t.jsonName)+" ("+meaning+")", " ()"))
		}
		if f.symbols[0].typ == "Kind" {
			kinds += "\n" + v.withJSONNames(f.title) + "\n" + rows.String()
		} else {
			words.add(v.withJSONNames(strings.ReplaceAll(f.title, "Event.", "")), strings.Join(values, ", "))
		}
	}
	for _, f := range v.structs {
		rows := newTable("field", "type", "meaning")
		for _, t := range f.symbols {
			rows.add(cmp.Or(code(t.jsonName), "the fields of"), jsonType(t.typ), v.withJSONNames(t.meaning(), f))
		}
		fields += "\n### " + f.title + "\n" + rows.String()
	}
	return kinds + fields + "\n## Values\n" + words.String() + "\n"
}
