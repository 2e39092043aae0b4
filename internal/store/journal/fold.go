package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"

	"reanchor/internal/sys/self"
	"reanchor/protocol"
)

// Folder is a pointer to a value that events are folded into. It must survive a round trip through JSON.
type Folder[T any] interface {
	*T
	Apply(protocol.Event)
}

// snapshotEvery is how many bytes of events a fold replays before it saves a new snapshot.
const snapshotEvery = 4 << 10

// Fold applies the journal's events to a new T, starting from the snapshot with the given name. The snapshot is
// only a cache, and is rebuilt if it is missing, damaged or from another build.
func Fold[T any, P Folder[T]](j Journal, name string) (*T, error) {
	path := j.Path + "." + name
	value, start := loadSnapshot[T](j, path)
	end, err := j.Read(start, P(value).Apply)
	if err != nil {
		return nil, err
	}
	if end-start >= snapshotEvery {
		saveSnapshot(j, path, value, end)
	}
	return value, nil
}

func loadSnapshot[T any](j Journal, path string) (*T, int64) {
	data, _ := os.ReadFile(path)
	header, body, _ := bytes.Cut(data, []byte("\n"))
	var offset int64
	_, err := fmt.Sscanf(string(header), "%d", &offset)
	if err != nil || string(header) != snapshotHeader(j, offset, body) {
		return new(T), 0
	}
	value := new(T)
	if err := json.Unmarshal(body, value); err != nil {
		return new(T), 0
	}
	return value, offset
}

// saveSnapshot replaces the file atomically, so that a parallel hook never has to replay the history. It does
// not sync, because the header reveals any damage from a power cut.
func saveSnapshot[T any](j Journal, path string, value *T, offset int64) {
	body, err := json.Marshal(value)
	if err != nil {
		return
	}
	temp := fmt.Sprintf("%s.%d", path, os.Getpid())
	err = os.WriteFile(temp, append([]byte(snapshotHeader(j, offset, body)+"\n"), body...), 0o600)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
}

// snapshotHeader ties a snapshot to its own content, to the journal's bytes before offset, and to the
// program whose rules made it.
func snapshotHeader(j Journal, offset int64, body []byte) string {
	last := make([]byte, min(max(offset, 0), 256))
	file, err := os.Open(j.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if _, err := file.ReadAt(last, offset-int64(len(last))); err != nil {
		return ""
	}
	return fmt.Sprintf("%d %x %x %s", offset, crc32.ChecksumIEEE(last), crc32.ChecksumIEEE(body), self.Build())
}
