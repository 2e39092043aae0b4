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

	"reanchor/internal/text"
)

// symbol is a constant or a field of package protocol.
type symbol struct {
	name, jsonName, typ, comment string
}

// meaning returns the comment without its opening words, "Name is" or "Name means that". It is empty if the comment
// does not begin that way.
func (s symbol) meaning() string {
	for _, verb := range []string{" is ", " means that, ", " means that "} {
		if rest, found := strings.CutPrefix(s.comment, s.name+verb); found {
			return rest
		}
	}
	return ""
}

// group is a struct's fields, or the constants of one declaration.
type group struct {
	title   string
	symbols []symbol
}

// protocolDocs holds the declarations of package protocol, parsed from its source to get the comments.
type protocolDocs struct{ structs, constants []group }

func readProtocolDocs() (d protocolDocs, err error) {
	first := filepath.Join(Root, "protocol", "event.go")
	paths, err := filepath.Glob(filepath.Join(Root, "protocol", "*.go"))
	if err != nil {
		return d, err
	}
	for i, path := range append([]string{first}, paths...) {
		if i > 0 && path == first || strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return d, err
		}
		for _, declaration := range file.Decls {
			if general, ok := declaration.(*ast.GenDecl); ok {
				d.add(general)
			}
		}
	}
	return d, nil
}

func (d *protocolDocs) add(declaration *ast.GenDecl) {
	constants := group{title: commentText(declaration.Doc)}
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if shape, ok := spec.Type.(*ast.StructType); ok {
				d.structs = append(d.structs, group{spec.Name.Name, fieldsOf(shape)})
			}
		case *ast.ValueSpec:
			if declaration.Tok != token.CONST || len(spec.Values) != 1 {
				continue
			}
			if value, err := strconv.Unquote(types.ExprString(spec.Values[0])); err == nil {
				s := symbol{name: spec.Names[0].Name, jsonName: value, comment: commentText(cmp.Or(spec.Doc, spec.Comment))}
				if spec.Type != nil {
					s.typ = types.ExprString(spec.Type)
				}
				constants.symbols = append(constants.symbols, s)
			}
		}
	}
	if len(constants.symbols) > 0 {
		d.constants = append(d.constants, constants)
	}
}

func fieldsOf(shape *ast.StructType) (fields []symbol) {
	for _, field := range shape.Fields.List {
		s := symbol{typ: types.ExprString(field.Type), comment: commentText(cmp.Or(field.Doc, field.Comment))}
		if field.Tag != nil {
			s.name = field.Names[0].Name
			s.jsonName, _, _ = strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		}
		fields = append(fields, s)
	}
	return fields
}

func commentText(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

// withJSONNames replaces the Go names in a comment with JSON names. It looks in near first, then in Event.
func (d protocolDocs) withJSONNames(comment string, near ...group) string {
	groups := slices.Concat(near, d.structs[:1], d.constants, d.structs)
	return regexp.MustCompile(`\b[A-Z]\w+`).ReplaceAllStringFunc(comment, func(word string) string {
		for _, g := range groups {
			for _, s := range g.symbols {
				if s.name == word {
					return code(s.jsonName)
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

// sentence returns a symbol's meaning as it is shown in a table.
func (d protocolDocs) sentence(s symbol, near ...group) string {
	meaning := d.withJSONNames(s.meaning(), near...)
	if meaning == "" || strings.HasPrefix(meaning, "reanchor") {
		return meaning
	}
	return strings.ToUpper(meaning[:1]) + meaning[1:]
}

// eventReference lists the kinds, fields and values of events.
func (d protocolDocs) eventReference() string {
	kinds, fields, values := "\n## Kinds\n", "\n## Fields\n", "\n## Values\n"
	for _, g := range d.constants {
		if g.symbols[0].typ == "Kind" {
			kinds += d.describeConstants(g, "kind")
		} else {
			values += d.describeConstants(g, "value")
		}
	}
	for _, g := range d.structs {
		rows := newTable("field", "type", "meaning")
		for _, s := range g.symbols {
			rows.add(cmp.Or(code(s.jsonName), "the fields of"), jsonType(s.typ), d.sentence(s, g))
		}
		fields += "\n### " + g.title + "\n" + rows.String()
	}
	return kinds + fields + values + "\n"
}

// describeConstants returns a table of a group's constants, or a plain list if none of them has a comment.
func (d protocolDocs) describeConstants(g group, head string) string {
	title := d.withJSONNames(strings.ReplaceAll(g.title, "Event.", ""))
	if !slices.ContainsFunc(g.symbols, func(s symbol) bool { return s.comment != "" }) {
		names := text.Map(g.symbols, func(s symbol) string { return s.jsonName })
		return "\n" + strings.TrimSuffix(title, ".") + ": " + codeList(names) + ".\n"
	}
	rows := newTable(head, "meaning")
	for _, s := range g.symbols {
		rows.add(code(s.jsonName), d.sentence(s))
	}
	return "\n" + title + "\n" + rows.String()
}
