package opencode

import (
	"errors"

	"reanchor/internal/sys/sqlite"
	"reanchor/internal/text/rawjson"
)

// sessionRows reads the rows that one session has in a table of OpenCode's database, newest first.
type sessionRows struct {
	db      *database
	table   string
	session string
	// left has the ids of the rows that are still to be read, oldest first.
	left []int64
}

// database is opened again whenever OpenCode has changed it under the reader.
type database struct {
	path   string
	open   *sqlite.DB
	tables map[string]sqlite.Table
}

func (d *database) close() {
	if d.open != nil {
		d.open.Close()
	}
	d.open, d.tables = nil, nil
}

// read calls use with a table. An error that a second look at the database repeats is not caused by a change.
func (d *database) read(name string, use func(sqlite.Table) error) (err error) {
	const attempts = 2
	for range attempts {
		var table sqlite.Table
		table, err = d.table(name)
		if err == nil {
			err = use(table)
		}
		if err == nil {
			return nil
		}
		d.close()
	}
	return err
}

func (d *database) table(name string) (table sqlite.Table, err error) {
	if table, known := d.tables[name]; known {
		return table, nil
	}
	if d.open == nil {
		d.open, err = sqlite.Open(d.path)
		if err != nil {
			return table, err
		}
		d.tables = map[string]sqlite.Table{}
	}
	needed := []string{"id", "session_id", "data"}
	if name == "session" {
		needed = []string{"id", "parent_id"}
	}
	table, err = d.open.Table(name, needed...)
	if err == nil {
		d.tables[name] = table
	}
	return table, err
}

func (d *database) rowsOf(table, session string) (*sessionRows, error) {
	rows := &sessionRows{db: d, table: table, session: session}
	return rows, d.read(table, func(t sqlite.Table) (err error) {
		rows.left, err = t.Find("session_id", session)
		return err
	})
}

// stored is a row of the table message or part.
type stored struct {
	id, message string
	data        rawjson.Object
}

// next returns a row without data for one that has been deleted since it was listed.
func (r *sessionRows) next() (found stored, err error) {
	id := r.left[len(r.left)-1]
	r.left = r.left[:len(r.left)-1]
	err = r.db.read(r.table, func(t sqlite.Table) error {
		row, err := t.Row(id)
		if err != nil || row.Text(t.Column("session_id")) != r.session {
			return err
		}
		data, whole := rawjson.Parse(row.Text(t.Column("data")))
		if !whole {
			return errors.New("it has a damaged row")
		}
		found = stored{row.Text(t.Column("id")), row.Text(t.Column("message_id")), data}
		return nil
	})
	return found, err
}

// childrenOf returns the sessions of a session's subagents.
func (d *database) childrenOf(session string) (children []string, err error) {
	err = d.read("session", func(t sqlite.Table) error {
		ids, err := t.Find("parent_id", session)
		children = nil
		for _, id := range ids {
			row, rowErr := t.Row(id)
			if child := row.Text(t.Column("id")); child != "" {
				children = append(children, child)
			}
			err = errors.Join(err, rowErr)
		}
		return err
	})
	return children, err
}
