package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/adler32"
	"os"

	"reanchor/internal/sys/self"
	"reanchor/internal/text/lazyjson"
	"reanchor/protocol"
)

// Folder is a pointer to a value that events are folded into. It must survive a round trip through JSON.
type Folder[T any] interface {
	*T
	Apply(protocol.Event)
}

// snapshotEvery is how many bytes of events a fold replays before it saves a new snapshot.
const snapshotEvery = 4 << 10

// longJournal is the size from which a fold from the start takes long enough to be worth sharing.
const longJournal = 1 << 20

// Companion is another fold of the same journal: its snapshot's name, and a pointer to its zero value.
type Companion struct {
	Name  string
	Value interface{ Apply(protocol.Event) }
}

// Fold applies the journal's events to a new T, starting from the snapshot with the given name. The snapshot is
// only a cache, and is rebuilt if it is missing, damaged or from another build. If that means reading a long journal
// from its start, as after an upgrade, the companions' snapshots are rebuilt in the same pass.
func Fold[T any, P Folder[T]](j Journal, name string, companions ...Companion) (*T, error) {
	value, start := loadSnapshot[T](j, j.Path+"."+name)
	folds, read := []Companion{{name, P(value)}}, j.Read
	if start == 0 && j.isLong() {
		folds, read = append(folds, companions...), j.readAhead
	}
	end, err := read(start, func(e protocol.Event) {
		for _, fold := range folds {
			fold.Value.Apply(e)
		}
	})
	if err != nil {
		return nil, err
	}
	if end-start >= snapshotEvery {
		for _, fold := range folds {
			saveSnapshot(j, j.Path+"."+fold.Name, fold.Value, end)
		}
	}
	return value, nil
}

func (j Journal) isLong() bool {
	info, err := os.Stat(j.Path)
	return err == nil && info.Size() > longJournal
}

// readAhead is Read, but decodes on another core than the one that visits.
func (j Journal) readAhead(offset int64, visit func(protocol.Event)) (end int64, err error) {
	const batches, batchEvents, batchText = 4, 512, 1 << 20
	full, empty := make(chan []protocol.Event, batches), make(chan []protocol.Event, batches)
	for range batches {
		empty <- make([]protocol.Event, 0, batchEvents)
	}
	go func() {
		defer func() {
			if cause := recover(); cause != nil { // The hook cannot recover for this goroutine, and a crash would block the agent.
				err = fmt.Errorf("internal error: %v", cause)
			}
			close(full)
		}()
		batch, text := <-empty, 0
		end, err = j.Read(offset, func(e protocol.Event) {
			batch, text = append(batch, e), text+len(e.Text)
			if len(batch) == batchEvents || text > batchText {
				full <- batch
				batch, text = <-empty, 0
			}
		})
		full <- batch
	}()
	for batch := range full {
		for i := range batch {
			visit(batch[i])
		}
		clear(batch)
		empty <- batch[:0]
	}
	return end, err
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
	if err := lazyjson.Decode(body, value); err != nil {
		return new(T), 0
	}
	return value, offset
}

// saveSnapshot replaces the file atomically, so that a parallel hook never has to replay the history. It does
// not sync, because the header reveals any damage from a power cut.
func saveSnapshot(j Journal, path string, value any, offset int64) {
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
// program whose rules made it. A CRC would first have to build its tables, in every hook.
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
	return fmt.Sprintf("%d %x %x %s", offset, adler32.Checksum(last), adler32.Checksum(body), self.Build())
}
