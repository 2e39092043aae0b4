package sqlite

import (
	"fmt"
	"slices"
	"strings"
)

// Table is an ordinary table: one with row ids.
type Table struct {
	db      *DB
	root    uint32
	columns []string
	// indexes has the root page of an index, by its first column.
	indexes map[string]uint32
}

// Table finds a table, which must have the given columns.
func (db *DB) Table(name string, needed ...string) (Table, error) {
	const kind, table, rootPage, statement = 0, 2, 3, 4 // the columns of sqlite_schema
	t := Table{db: db, indexes: map[string]uint32{}}
	err := db.walk(1, "", func(_ int64, schema Row) {
		if schema.Text(table) != name {
			return
		}
		definitions := definitionsIn(schema.Text(statement))
		switch {
		case schema.Text(kind) == "table":
			t.root = uint32(schema.Int(rootPage))
			for _, definition := range definitions {
				t.columns = append(t.columns, definition[0])
			}
		// An index that is partial, descending or has a collation would not be in the order that walk expects.
		case schema.Text(kind) == "index" && len(definitions) > 0 && len(definitions[0]) == 1 &&
			!strings.Contains(strings.ToUpper(schema.Text(statement)), "WHERE"):
			t.indexes[definitions[0][0]] = uint32(schema.Int(rootPage))
		}
	})
	if err != nil {
		return Table{}, err
	}
	for _, column := range needed {
		if t.Column(column) < 0 {
			return Table{}, fmt.Errorf("it has no table %s with a column %s", name, column)
		}
	}
	return t, nil
}

func (db *DB) walk(root uint32, key string, visit func(rowID int64, record Row)) error {
	return walk{db, key, visit, map[uint32]bool{}}.from(root, 0)
}

// definitionsIn returns the words of each item in the parentheses of a CREATE statement, without their quotes.
func definitionsIn(statement string) (definitions [][]string) {
	_, list, _ := strings.Cut(statement, "(")
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n`\"[]", r) }
	depth, start := 0, 0
	for i, c := range list {
		if depth == 0 && (c == ',' || c == ')') {
			if words := strings.FieldsFunc(list[start:i], isSeparator); len(words) > 0 {
				definitions = append(definitions, words)
			}
			start = i + 1
		}
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return definitions
}

// Column returns a column's position in a Row, or -1.
func (t Table) Column(name string) int { return slices.Index(t.columns, name) }

// Find returns the ids of the rows with a text in a column, in the order in which they were inserted.
func (t Table) Find(column, text string) (ids []int64, err error) {
	root, position := t.root, t.Column(column)
	if index, found := t.indexes[column]; found {
		root, position = index, 0
	}
	err = t.db.walk(root, text, func(id int64, record Row) {
		if record.Text(position) == text {
			ids = append(ids, id)
		}
	})
	slices.Sort(ids)
	return ids, err
}

// Row returns nil for a row that does not exist.
func (t Table) Row(id int64) (Row, error) { return t.db.findRow(t.root, id) }
