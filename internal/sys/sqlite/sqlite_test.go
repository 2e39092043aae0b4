package sqlite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

// install writes a database, and its log unless that is empty.
func install(t *testing.T, db, wal string) (path string) {
	path = filepath.Join(t.TempDir(), "rows.db")
	fixture.Write(t, path, db)
	if wal != "" {
		fixture.Write(t, path+"-wal", wal)
	}
	return path
}

func openItems(t *testing.T, path string) Table {
	db, err := Open(path)
	fixture.Must(t, err)
	t.Cleanup(db.Close)
	table, err := db.Table("item", "owner", "size", "body", "plain")
	fixture.Must(t, err)
	return table
}

func ownerOf(n int64) string { return fmt.Sprintf("owner %d %s", n%7, strings.Repeat("x", 40)) }

// The expected values are those of testdata/make.py.
func TestEveryCommittedRowIsRead(t *testing.T) {
	table := openItems(t, "testdata/rows.db")
	owned := map[int64][]int64{}
	for n := int64(0); n <= 402; n++ {
		row, err := table.Row(n)
		fixture.Must(t, err)
		if n == 0 || n == 8 || n == 402 {
			if row != nil {
				t.Errorf("row %d = %v, want none", n, row)
			}
			continue
		}
		size, body := []int64{0, 1, -n, n << 8, n << 20, n << 40}[n%6], fmt.Sprint(n, "é")
		switch {
		case n == 15:
			body = "changed"
		case n%40 == 0:
			body = strings.Repeat(body, int(n))
		}
		if row.Text(table.Column("owner")) != ownerOf(n) || row.Int(table.Column("size")) != size || row.Text(table.Column("body")) != body {
			t.Errorf("row %d = %v, want the size %d and the body %q", n, row, size, body)
		}
		owned[n%7] = append(owned[n%7], n)
	}
	for n, want := range owned {
		for column, text := range map[string]string{"owner": ownerOf(n), "plain": fmt.Sprint("plain ", n)} {
			if got, err := table.Find(column, text); err != nil || !slices.Equal(got, want) {
				t.Errorf("Find(%s, %q) = %v, %v, want %v", column, text, got, err, want)
			}
		}
	}
	if _, indexed := table.indexes["owner"]; !indexed || len(table.indexes) != 1 {
		t.Errorf("indexes = %v, want only that of owner", table.indexes)
	}
}

func TestALogIsReadUpToItsFirstBadFrame(t *testing.T) {
	db, wal := fixture.ReadFile(t, "testdata/rows.db"), fixture.ReadFile(t, "testdata/rows.db-wal")
	for name, log := range map[string]string{"none": "", "torn": wal[:100], "a bad checksum": wal[:200] + "?" + wal[201:]} {
		row, err := openItems(t, install(t, db, log)).Row(15)
		if err != nil || row.Text(2) != "15é" {
			t.Errorf("%s: row 15 = %v, %v, want it as before the log", name, row, err)
		}
	}
}

func TestALogThatStartsOverIsNoticed(t *testing.T) {
	wal := fixture.ReadFile(t, "testdata/rows.db-wal")
	path := install(t, fixture.ReadFile(t, "testdata/rows.db"), wal)
	table := openItems(t, path)
	fixture.Must(t, os.WriteFile(path+"-wal", []byte(strings.ReplaceAll(wal, wal[16:24], "new salt")), 0o600))
	if row, err := table.Row(15); !errors.Is(err, errMalformed) {
		t.Errorf("row 15 = %v, %v, want an error", row, err)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	if _, err := Open(install(t, "a text", "")); err == nil || !strings.Contains(err.Error(), "not an SQLite database") {
		t.Errorf("error for a text file = %v", err)
	}
	if _, err := openItems(t, "testdata/rows.db").db.Table("item", "color"); err == nil || !strings.Contains(err.Error(), "color") {
		t.Errorf("error for a missing column = %v", err)
	}
}

// Damage must cause no panic, no endless loop and no half-read row.
func FuzzDamagedDatabase(f *testing.F) {
	whole := fixture.ReadFile(f, "testdata/rows.db")
	for page := range uint(24) {
		f.Add(page*512, []byte{5, 0, 0, 0xff, 0xff})
		f.Add(page*512+8, []byte{0, 0, 0, byte(page + 1), 0xff, 0xff})
		f.Add(page*512+480, []byte(strings.Repeat("\xff", 32)))
	}
	f.Fuzz(func(t *testing.T, offset uint, damage []byte) {
		damaged := []byte(whole)
		copy(damaged[offset%uint(len(damaged)):], damage)
		db, err := Open(install(t, string(damaged), ""))
		if err != nil {
			return
		}
		defer db.Close()
		table, err := db.Table("item", "owner", "plain")
		if err != nil {
			return
		}
		indexed, _ := table.Find("owner", ownerOf(5))
		scanned, _ := table.Find("plain", "plain 5")
		for _, id := range slices.Concat(indexed, scanned) {
			if row, err := table.Row(id); err != nil && row != nil {
				t.Errorf("row %d = %v, along with the error %v", id, row, err)
			}
		}
	})
}
