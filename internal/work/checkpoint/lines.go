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
	// maxTexts bounds the files that one comparison reads. The others count as binary.
	maxTexts = 200
)

// lineSet has lines without their spaces and punctuation, so that a formatter does not change it.
type lineSet map[string]bool

func linesOf(content string) lineSet {
	lines := lineSet{}
	for line := range strings.Lines(content) {
		lines[strings.Map(letterOrDigit, line)] = true
	}
	delete(lines, "")
	return lines
}

func letterOrDigit(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return -1
}

func (lines lineSet) countIn(other lineSet) (count int) {
	for line := range lines {
		if other[line] {
			count++
		}
	}
	return count
}

// textReader reads the versions of files as lines. What it cannot read has none.
type textReader struct {
	ctx   context.Context
	store checkpointstore.Store
	repo  git.Repo
	reads int
	files map[string]lineSet
}

// workOf returns the lines that a file adds to its version in HEAD.
func (r *textReader) workOf(f checkpointstore.File) (work lineSet, isText bool) {
	r.reads++
	if r.reads > maxTexts || f.Size > maxText {
		return nil, false
	}
	content := r.content(f.ID)
	if content == "" || strings.ContainsRune(content, 0) {
		return nil, false
	}
	work = linesOf(content)
	for line := range r.blob(f.Base) {
		delete(work, line)
	}
	return work, true
}

func (r *textReader) isBinary(f checkpointstore.File) bool {
	start := checkpointstore.LimitedText{Limit: 32 << 10}
	_ = r.store.Copy(&start, f.ID) // It fails once it has enough.
	return strings.ContainsRune(start.String(), 0)
}

func (r *textReader) blob(id string) lineSet { return linesOf(r.content(id)) }

// content looks in the store, and then in git.
func (r *textReader) content(id string) string {
	content, err := r.store.ReadAll(id, maxText)
	if err != nil && id != "" {
		_ = r.repo.ReadBlobs(r.ctx, []string{id}, func(_ string, _ int64, blob io.Reader) error {
			content = readText(blob)
			return nil
		})
	}
	return content
}

func (r *textReader) file(path string) lineSet {
	if lines, isRead := r.files[path]; isRead {
		return lines
	}
	content, _, err := git.OpenContent(path)
	if err != nil {
		return nil
	}
	defer content.Close()
	if r.files == nil {
		r.files = map[string]lineSet{}
	}
	r.files[path] = linesOf(readText(content))
	return r.files[path]
}

func readText(content io.Reader) string {
	data, _ := io.ReadAll(io.LimitReader(content, 2*maxText))
	return string(data)
}
