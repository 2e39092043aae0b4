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

// Whole is a larger fold of the same journal, of which a T is a part.
type Whole[T any] struct {
	// Name is that of its snapshot.
	Name string
	// Value points to its zero value, and Part to the T inside that.
	Value interface{ Apply(protocol.Event) }
	Part  *T
}

// FoldPart is Fold. But if it has to read a long journal from its start, as after an upgrade, it folds the whole and
// saves both snapshots, so that the journal is read only once.
func FoldPart[T any, P Folder[T]](j Journal, name string, whole Whole[T]) (*T, error) {
	value, start := loadSnapshot[T](j, name)
	if start > 0 || !j.isLong() {
		return catchUp[T, P](j, name, value, start)
	}
	end, err := j.readAhead(whole.Value.Apply)
	if err != nil {
		return nil, err
	}
	saveSnapshot(j, whole.Name, whole.Value, end)
	saveSnapshot(j, name, whole.Part, end)
	return whole.Part, nil
}

// Fold applies the journal's events to a new T, starting from the snapshot with the given name. The snapshot is
// only a cache, and is rebuilt if it is missing, damaged or from another build.
func Fold[T any, P Folder[T]](j Journal, name string) (*T, error) {
	value, start := loadSnapshot[T](j, name)
	return catchUp[T, P](j, name, value, start)
}

func catchUp[T any, P Folder[T]](j Journal, name string, value *T, start int64) (*T, error) {
	end, err := j.Read(start, P(value).Apply)
	if err != nil {
		return nil, err
	}
	if end-start >= snapshotEvery {
		saveSnapshot(j, name, value, end)
	}
	return value, nil
}

func (j Journal) isLong() bool {
	info, err := os.Stat(j.Path)
	return err == nil && info.Size() > longJournal
}

// readAhead is Read from the start, but decodes on another core than the one that visits.
func (j Journal) readAhead(visit func(protocol.Event)) (end int64, err error) {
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
		end, err = j.Read(0, func(e protocol.Event) {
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

func loadSnapshot[T any](j Journal, name string) (*T, int64) {
	data, _ := os.ReadFile(j.Path + "." + name)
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
func saveSnapshot(j Journal, name string, value any, offset int64) {
	body, err := json.Marshal(value)
	if err != nil {
		return
	}
	path := j.Path + "." + name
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
