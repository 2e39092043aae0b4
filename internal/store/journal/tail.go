package journal

import (
	"bytes"
	"os"
)

// endsNewer says whether a later release wrote the last line, having taken up an older journal.
func endsNewer(file *os.File, size int64) bool {
	var block [4 << 10]byte
	for end := size - 1; end > max(size-maxLine, 0); end -= int64(len(block)) {
		start := max(end-int64(len(block)), 0)
		n, _ := file.ReadAt(block[:end-start], start)
		if i := bytes.LastIndexByte(block[:n], '\n'); i >= 0 {
			n, _ = file.ReadAt(block[:16], start+int64(i)+1)
			return newer(block[:n])
		}
	}
	return false
}

// RepairTail ends a torn last line, and says whether there may have been one. Until then readers take it
// for a write in progress, and pass it over.
func (j Journal) RepairTail() (torn bool, err error) {
	file, err := os.Open(j.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false, err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], info.Size()-1); err != nil || last[0] == '\n' {
		return false, err
	}
	return true, j.write(nil, false)
}
