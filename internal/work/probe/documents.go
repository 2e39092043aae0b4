package probe

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/text/textfile"
	"reanchor/internal/work/planning"
)

const maxDocumentBytes = 8 << 20

// FileDigest returns a file's size and checksum.
func FileDigest(path string) (string, error) {
	data, err := textfile.ReadBytes(path, maxDocumentBytes)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x.%x", len(data), crc32.ChecksumIEEE(data)), nil
}

// Document is a document or skill that the agent has read.
type Document struct {
	state.Document
	Change string `json:"change,omitempty"` // "changed" or "deleted", since the agent read it
}

// Documents compares each document that the agent has read with the file on disk.
func (r Run) Documents() (documents []Document) {
	for _, read := range r.State.Documents {
		document := Document{Document: read}
		digest, err := FileDigest(read.Path)
		switch {
		case read.Digest == "":
		case errors.Is(err, fs.ErrNotExist):
			document.Change = "deleted"
		case digest != read.Digest:
			document.Change = "changed"
		}
		documents = append(documents, document)
	}
	return documents
}

// PlanningDocuments returns the planning documents that relate to the work in the first repository,
// or in r.Dir if there is none. It leaves out the paths that the configuration hides.
func (r Run) PlanningDocuments(repositories []Repository, taskFile string) []planning.Document {
	main := git.Snapshot{Root: r.Dir}
	if len(repositories) > 0 {
		main = repositories[0].Snapshot
	}
	var touched []string
	for _, change := range main.Changes {
		touched = append(touched, change.Path)
	}
	for _, document := range r.State.Documents {
		touched = append(touched, document.Path)
	}
	documents := planning.Relevant(main.Root, r.Config.Planning, append(touched, taskFile), main.Branch)
	if len(documents) == 0 {
		return documents
	}
	paths := r.Config.Paths(main.Root)
	return slices.DeleteFunc(documents, func(d planning.Document) bool { return paths.Hidden(d.Path) })
}
