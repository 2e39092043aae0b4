package opencode

import (
	"errors"
	"fmt"
	"iter"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"reanchor/internal/text/rawjson"
)

// readOnlyFiles also opens the write-ahead log for reading only, which is all that a sandbox allows.
type readOnlyFiles struct{ vfs.VFSFilename }

func (r readOnlyFiles) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	return r.VFSFilename.OpenFilename(name, flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE)|vfs.OPEN_READONLY)
}

var registerReadOnlyFiles = sync.OnceFunc(func() {
	if system, ok := vfs.Find("").(vfs.VFSFilename); ok {
		vfs.Register("read-only", readOnlyFiles{system})
	}
})

func openDatabase(path string) (*sqlite3.Conn, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	registerReadOnlyFiles()
	options := "?vfs=read-only&_pragma=busy_timeout(500)"
	if _, err := os.Stat(path + "-wal"); err != nil {
		options += "&immutable=1" // Nobody has it open, and SQLite would try to create the log.
	}
	return sqlite3.OpenFlags("file:"+(&url.URL{Path: path}).EscapedPath()+options, sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
}

// query yields the rows of a query that has one parameter. A row is valid only until the next.
func query(path, sql, parameter string) iter.Seq2[*sqlite3.Stmt, error] {
	run := func(yield func(*sqlite3.Stmt, error) bool) error {
		db, err := openDatabase(path)
		if err != nil {
			return err
		}
		defer db.Close()
		rows, _, err := db.Prepare(sql)
		if err != nil {
			return err
		}
		defer rows.Close()
		if err := rows.BindText(1, parameter); err != nil {
			return err
		}
		for rows.Step() {
			if !yield(rows, nil) {
				return nil
			}
		}
		return rows.Err()
	}
	return func(yield func(*sqlite3.Stmt, error) bool) {
		if err := run(yield); err != nil {
			yield(nil, err)
		}
	}
}

// storedPart is a part of a message, with what is needed of that message.
type storedPart struct {
	data              rawjson.Object
	byUser, isSummary bool
	dir               string
	// created is the message's time, which unlike that of its parts is kept in a fork.
	created time.Time
}

// partsOf yields the parts of a session's messages, newest first.
func partsOf(path, session string) iter.Seq2[storedPart, error] {
	const sql = `SELECT part.data, message.data FROM part LEFT JOIN message ON message.id = part.message_id
		WHERE part.session_id = ? ORDER BY part.rowid DESC`
	named := func(err error) error { return fmt.Errorf("cannot read %s: %w", path, err) }
	return func(yield func(storedPart, error) bool) {
		found := false
		for row, err := range query(path, sql, session) {
			var part storedPart
			if err == nil {
				part, err = readPart(row.ColumnText(0), rawjson.Value(row.ColumnText(1)))
			}
			if err != nil {
				err = named(err)
			}
			found = true
			if !yield(part, err) {
				return
			}
		}
		if !found {
			yield(storedPart{}, named(errors.New("it has no data for the session "+session)))
		}
	}
}

func readPart(partData string, messageData rawjson.Value) (storedPart, error) {
	data, whole := rawjson.Parse(partData)
	if !whole {
		return storedPart{}, errors.New("it has a damaged row")
	}
	message := messageData.Object()
	part := storedPart{
		data: data, byUser: message.Get("role").Text() == "user", isSummary: message.Get("summary").Bool(),
		dir: strings.Clone(message.Get("path", "cwd").Text()),
	}
	if created := message.Get("time", "created").Int(); created != nil {
		part.created = time.UnixMilli(int64(*created)).UTC()
	}
	return part, nil
}
