package sqlite

import (
	"encoding/binary"
	"sort"
	"strings"
)

// The types of a page of a b-tree.
const (
	interiorIndex = 2
	interiorTable = 5
	leafIndex     = 10
	leafTable     = 13
)

const (
	// maxDepth is SQLite's own limit.
	maxDepth = 20
	// MaxRowBytes limits one row.
	MaxRowBytes = 64 << 20
)

// node is a page of a b-tree.
type node struct {
	page []byte
	kind byte
	// pointers has two bytes for each cell.
	pointers []byte
	// last is the child to the right of all cells, or 0 in a leaf.
	last uint32
}

func (db *DB) node(number uint32) (node, error) {
	page, err := db.cachedPage(number)
	if err != nil {
		return node{}, err
	}
	header := page
	if number == 1 {
		header = page[fileHeaderSize:]
	}
	n, rest := node{page: page, kind: header[0]}, header[8:]
	switch n.kind {
	case interiorIndex, interiorTable:
		n.last, rest = binary.BigEndian.Uint32(rest), rest[4:]
	case leafIndex, leafTable:
	default:
		return node{}, errMalformed
	}
	size := 2 * int(binary.BigEndian.Uint16(header[3:]))
	if size > len(rest) {
		return node{}, errMalformed
	}
	n.pointers = rest[:size]
	return n, nil
}

func (n node) count() int { return len(n.pointers) / 2 }

// cell has those of its fields that its node's type stores. In a damaged cell they are zero or too short.
type cell struct {
	// child holds the keys up to this cell's.
	child uint32
	rowID int64
	// size is that of the record, which begins with rest.
	size int64
	rest []byte
}

// cell returns the ith cell. The one after the last has only a child.
func (n node) cell(i int) (c cell) {
	if i == n.count() {
		return cell{child: n.last}
	}
	c.rest = n.page[min(len(n.page), int(binary.BigEndian.Uint16(n.pointers[2*i:]))):]
	if (n.kind == interiorIndex || n.kind == interiorTable) && len(c.rest) >= 4 {
		c.child, c.rest = binary.BigEndian.Uint32(c.rest), c.rest[4:]
	}
	if n.kind != interiorTable {
		c.size, c.rest = cutVarint(c.rest)
	}
	if n.kind == interiorTable || n.kind == leafTable {
		c.rowID, c.rest = cutVarint(c.rest)
	}
	return c
}

// record reads a cell's record, of which the end may be in a chain of overflow pages.
func (db *DB) record(n node, c cell) (Row, error) {
	if c.size < 0 || c.size > MaxRowBytes {
		return nil, errMalformed
	}
	size := int(c.size)
	local := db.localSize(n.kind, size)
	if local > len(c.rest) || local < size && local+4 > len(c.rest) {
		return nil, errMalformed
	}
	var record strings.Builder
	record.Grow(size)
	record.Write(c.rest[:local])
	var buffer []byte
	for next := c.rest[local:]; record.Len() < size; {
		if buffer == nil {
			buffer = db.newBuffer()
		}
		page, err := db.readPage(binary.BigEndian.Uint32(next), buffer)
		if err != nil {
			return nil, err
		}
		record.Write(page[4:min(len(page), 4+size-record.Len())])
		next = page
	}
	return parseRecord(record.String())
}

// localSize returns how much of a record is stored in its cell, by the formulas of the file format.
func (db *DB) localSize(kind byte, size int) int {
	most, least := (db.usable-12)*64/255-23, (db.usable-12)*32/255-23
	if kind == leafTable {
		most = db.usable - 35
	}
	if size <= most {
		return size
	}
	if filling := least + (size-least)%(db.usable-4); filling <= most {
		return filling
	}
	return least
}

// findRow returns nil if the table has no row with that id.
func (db *DB) findRow(root uint32, id int64) (Row, error) {
	for range maxDepth {
		n, err := db.node(root)
		if err != nil {
			return nil, err
		}
		i := sort.Search(n.count(), func(i int) bool { return n.cell(i).rowID >= id })
		c := n.cell(i)
		switch {
		case n.kind == interiorTable:
			root = c.child
		case n.kind != leafTable:
			return nil, errMalformed
		case i < n.count() && c.rowID == id:
			return db.record(n, c)
		default:
			return nil, nil
		}
	}
	return nil, errMalformed
}

// walk visits a b-tree's records in order. In an index it skips the subtrees without the key in their first column.
type walk struct {
	db    *DB
	key   string
	visit func(rowID int64, record Row)
	// seen keeps a damaged tree from leading in circles.
	seen map[uint32]bool
}

func (w walk) from(number uint32, depth int) error {
	n, err := w.db.node(number)
	if err != nil || w.seen[number] || depth > maxDepth {
		return errMalformed
	}
	w.seen[number] = true
	isIndex := n.kind == interiorIndex || n.kind == leafIndex
	for i := 0; i <= n.count(); i++ {
		c := n.cell(i)
		var record Row
		if i < n.count() && n.kind != interiorTable {
			record, err = w.db.record(n, c)
			if err != nil {
				return err
			}
		}
		if isIndex && record != nil && record.Text(0) < w.key {
			continue
		}
		if n.last != 0 {
			if err := w.from(c.child, depth+1); err != nil {
				return err
			}
		}
		switch {
		case record == nil:
		case !isIndex:
			w.visit(c.rowID, record)
		case record.Text(0) == w.key:
			w.visit(record.Int(len(record)-1), record)
		default:
			return nil
		}
	}
	return nil
}
