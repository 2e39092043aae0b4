package checkpoint

import (
	"context"
	"io"
	"strings"
	"unicode"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/git"
)

const (
	maxText = 1 << 20
	// maxTexts bounds the files whose work one checkpoint reads. The others count as binary.
	maxTexts = 200
)

// work is what a text adds to its version in HEAD. It is compared by its words, so that it is still recognized after a
// formatter, a rename or a small edit.
type work struct {
	lines int
	words map[string]bool
}

func wordsOf(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func workIn(content, base string) work {
	known := map[string]bool{"": true}
	for line := range strings.Lines(base) {
		known[strings.Join(wordsOf(line), " ")] = true
	}
	added := work{words: map[string]bool{}}
	for line := range strings.Lines(content) {
		if words := wordsOf(line); !known[strings.Join(words, " ")] {
			added.lines++
			for _, word := range words {
				added.words[word] = true
			}
		}
	}
	return added
}

// shareIn returns how much of the work is in another, from 0 to 1.
func (w work) shareIn(other work) float64 {
	count := 0
	for word := range w.words {
		if other.words[word] {
			count++
		}
	}
	return float64(count) / float64(max(len(w.words), 1))
}

// textReader reads the versions of files. What it cannot read is empty.
type textReader struct {
	ctx   context.Context
	store checkpointstore.Store
	repo  git.Repo
	reads int
	blobs map[string]string
}

// workOf has no lines for a binary file, or one that only removes lines.
func (r *textReader) workOf(f checkpointstore.File) work {
	r.reads++
	if r.reads > maxTexts || f.Size > maxText || strings.ContainsRune(r.blob(f.ID), 0) {
		return work{}
	}
	return r.workIn(r.blob(f.ID), f)
}

// workIn returns what a content adds to the version in HEAD that a file was based on.
func (r *textReader) workIn(content string, f checkpointstore.File) work {
	return workIn(content, r.blob(f.Base))
}

func (r *textReader) isBinary(f checkpointstore.File) bool {
	start := checkpointstore.LimitedText{Limit: 32 << 10}
	_ = r.store.Copy(&start, f.ID) // It fails once it has enough.
	return strings.ContainsRune(start.String(), 0)
}

// blob looks in the store, and then in git.
func (r *textReader) blob(id string) string {
	content, isRead := r.blobs[id]
	if isRead || id == "" {
		return content
	}
	content, err := r.store.ReadAll(id, maxText)
	if err != nil {
		_ = r.repo.ReadBlobs(r.ctx, []string{id}, func(_ string, _ int64, blob io.Reader) error {
			content = readText(blob)
			return nil
		})
	}
	if len(r.blobs) == 0 || len(r.blobs) > 16 {
		r.blobs = map[string]string{}
	}
	r.blobs[id] = content
	return content
}

func textOfFile(path string) string {
	content, _, err := git.OpenContent(path)
	if err != nil {
		return ""
	}
	defer content.Close()
	return readText(content)
}

func readText(content io.Reader) string {
	data, _ := io.ReadAll(io.LimitReader(content, 2*maxText))
	return string(data)
}
