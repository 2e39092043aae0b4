package sqlite

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"reanchor/internal/text/textfile"
)

const (
	fileHeaderSize  = 100
	walHeaderSize   = 32
	frameHeaderSize = 24
	// maxCachedPages is enough for the paths to the rows that are being read.
	maxCachedPages = 64
)

var errMalformed = errors.New("it is damaged, or changed while it was read")

// DB is a database as of its last commit before Open.
type DB struct {
	file, wal *os.File
	// usable is the part of a page that is not reserved.
	pageSize, usable int
	// frames has the offset in the write-ahead log of the latest version of each page that is there.
	frames map[uint32]int64
	// salt is in every frame, until the log starts over.
	salt  []byte
	cache map[uint32][]byte
}

func Open(path string) (*DB, error) {
	file, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	db := &DB{file: file, frames: map[uint32]int64{}, cache: map[uint32][]byte{}}
	if err := db.load(path); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) Close() {
	_ = db.file.Close()
	_ = db.wal.Close() // It may be nil, which Close accepts.
}

func (db *DB) load(path string) error {
	header := make([]byte, fileHeaderSize)
	if _, err := db.file.ReadAt(header, 0); err != nil || !bytes.HasPrefix(header, []byte("SQLite format 3\x00")) {
		return errors.New("it is not an SQLite database")
	}
	db.pageSize = int(binary.BigEndian.Uint16(header[16:]))
	if db.pageSize == 1 {
		db.pageSize = 1 << 16
	}
	db.usable = db.pageSize - int(header[20])
	const leastUsable = 480
	if db.usable < leastUsable {
		return errMalformed
	}
	if encoding := binary.BigEndian.Uint32(header[56:]); encoding > 1 {
		return errors.New("its text is not in UTF-8")
	}
	wal, err := textfile.Open(path + "-wal")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read its write-ahead log: %w", err)
	}
	db.wal = wal
	db.loadFrames()
	return nil
}

// loadFrames reads the log up to its last valid commit. What follows is being written, or is left from before it started over.
func (db *DB) loadFrames() {
	const magic = 0x377f0682 // Its lowest bit gives the byte order of the checksums.
	log := bufio.NewReaderSize(io.NewSectionReader(db.wal, 0, math.MaxInt64), 256<<10)
	header := make([]byte, walHeaderSize)
	if _, err := io.ReadFull(log, header); err != nil || binary.BigEndian.Uint32(header)&^1 != magic {
		return
	}
	sum := checksum{bigEndian: header[3]&1 == 1}
	sum.add(header[:24])
	if !sum.equals(header[24:]) || int(binary.BigEndian.Uint32(header[8:])) != db.pageSize {
		return
	}
	db.salt = header[16:24]
	uncommitted := map[uint32]int64{}
	frame := make([]byte, frameHeaderSize+db.pageSize)
	for offset := int64(walHeaderSize); ; offset += int64(len(frame)) {
		if _, err := io.ReadFull(log, frame); err != nil || !bytes.Equal(frame[8:16], db.salt) {
			return
		}
		sum.add(frame[:8])
		sum.add(frame[frameHeaderSize:])
		if !sum.equals(frame[16:]) {
			return
		}
		uncommitted[binary.BigEndian.Uint32(frame)] = offset
		if isCommit := binary.BigEndian.Uint32(frame[4:]) != 0; isCommit {
			for page, at := range uncommitted {
				db.frames[page] = at
			}
			clear(uncommitted)
		}
	}
}

type checksum struct {
	bigEndian     bool
	first, second uint32
}

func (c *checksum) add(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		x, y := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if c.bigEndian {
			x, y = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		}
		c.first += x + c.second
		c.second += y + c.first
	}
}

func (c *checksum) equals(stored []byte) bool {
	return c.first == binary.BigEndian.Uint32(stored) && c.second == binary.BigEndian.Uint32(stored[4:])
}

// cachedPage returns the usable bytes of a page, which the caller must not change.
func (db *DB) cachedPage(number uint32) ([]byte, error) {
	if page, found := db.cache[number]; found {
		return page, nil
	}
	page, err := db.readPage(number, db.newBuffer())
	if err != nil {
		return nil, err
	}
	if len(db.cache) >= maxCachedPages {
		clear(db.cache)
	}
	db.cache[number] = page
	return page, nil
}

func (db *DB) newBuffer() []byte { return make([]byte, frameHeaderSize+db.pageSize) }

// readPage returns the usable bytes of a page, within a buffer from newBuffer.
func (db *DB) readPage(number uint32, buffer []byte) ([]byte, error) {
	page := buffer[frameHeaderSize:]
	if offset, inLog := db.frames[number]; inLog {
		if _, err := db.wal.ReadAt(buffer, offset); err != nil || !bytes.Equal(buffer[8:16], db.salt) {
			return nil, errMalformed
		}
	} else if _, err := db.file.ReadAt(page, (int64(number)-1)*int64(db.pageSize)); err != nil {
		return nil, errMalformed
	}
	return page[:db.usable], nil
}
