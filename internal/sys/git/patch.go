package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	// maxDiffInput is the largest file, before or after, that git is asked to compare.
	maxDiffInput = 2 << 20
	// Files above largeFile share maxLargeInput, since comparing them is most of a brief's time.
	largeFile, maxLargeInput = 256 << 10, 8 << 20
	maxDiffProcesses         = 4
	// maskMargin is read past a patch's limit, so that a secret across the cut is still recognized.
	maskMargin = 1 << 10
)

// A patch is the raw start of one file's hunks, or the reason for having none.
type patch struct {
	hunks     []byte
	truncated bool
	omitted   string
}

type patches map[string]*patch

func (p *patch) append(text []byte) {
	room := maxPatchBytes + maskMargin - len(p.hunks)
	p.hunks = append(p.hunks, text[:min(len(text), room)]...)
	p.truncated = p.truncated || len(text) > room
}

// finish masks the hunks and cuts them to maxPatchBytes, at the end of a line unless that loses most of them.
func (p *patch) finish() (text string, truncated bool, omitted string) {
	if p.omitted != "" {
		return "", false, p.omitted
	} else if len(p.hunks) == 0 {
		return "", false, OmittedNoLines
	}
	text = redact.Text(redact.Plain(string(p.hunks)))
	limit := maxPatchBytes
	if p.truncated {
		limit = min(limit, max(len(text)-maskMargin/2, strings.LastIndexByte(text, '\n')+1))
	} else if len(text) <= limit {
		return text, false, ""
	}
	text = text[:limit]
	if end := strings.LastIndexByte(text, '\n') + 1; end > limit/2 {
		text = text[:end]
	}
	return strings.ToValidUTF8(text, ""), true, ""
}

// omissionReason returns why a file cannot be shown, or "". It charges a large file to largeBudget.
func (t repoStatus) omissionReason(e statusEntry, largeBudget *int64) string {
	info, err := os.Lstat(filepath.Join(t.git.root, e.Path))
	switch {
	case err != nil && e.State == Untracked:
		return OmittedUnreadable
	case err != nil || e.State == Deleted:
		return ""
	case !info.Mode().IsRegular():
		return OmittedIrregular
	case info.Size() > maxDiffInput, info.Size() > max(largeFile, *largeBudget):
		return OmittedTooLarge
	case info.Size() > largeFile:
		*largeBudget -= info.Size()
	}
	return ""
}

func (t repoStatus) readUntracked(ctx context.Context, entries []statusEntry) (patches, error) {
	found := patches{}
	var readable []string
	for _, e := range entries {
		data, err := readRegular(filepath.Join(t.git.root, e.Path), maxDiffInput)
		if err != nil {
			found[e.Path] = &patch{omitted: OmittedUnreadable}
			continue
		}
		found[e.Path], readable = newFilePatch(data), append(readable, e.Path)
	}
	if len(t.hiddenBlobs) == 0 {
		return found, nil
	}
	// Git does not see a plain mv as a rename, so recognize a moved hidden file by its content.
	blobs, err := t.git.hashFiles(ctx, readable)
	if err != nil {
		return nil, err
	}
	for i, blob := range blobs {
		if slices.Contains(t.hiddenBlobs, blob) {
			found[readable[i]].omitted = OmittedHidden
		}
	}
	return found, nil
}

// isBinary looks for a NUL as far as git does.
func isBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }

func newFilePatch(data []byte) *patch {
	p := &patch{}
	if isBinary(data) {
		p.omitted = OmittedBinary
	} else if len(data) > 0 {
		data = bytes.TrimSuffix(data, []byte("\n"))
		p.append(fmt.Appendf(nil, "@@ -0,0 +1,%d @@\n", bytes.Count(data, []byte("\n"))+1))
		for line := range bytes.SplitSeq(data, []byte("\n")) {
			p.append(slices.Concat([]byte("+"), line, []byte("\n")))
			if p.truncated {
				break
			}
		}
	}
	return p
}

// diff compares the worktree with HEAD. After a failure it returns the patches that it has.
func (t repoStatus) diff(ctx context.Context, entries []statusEntry) (patches, error) {
	found := patches{}
	var paths []string
	var total int64
	for _, e := range entries {
		paths = append(paths, e.Path)
		if e.From != "" {
			paths = append(paths, e.From)
		}
		if info, err := os.Lstat(filepath.Join(t.git.root, e.Path)); err == nil {
			total += info.Size()
		}
	}
	if len(paths) == 0 {
		return found, nil
	}
	// In some versions diff-index costs 10 µs per index entry even for a few paths, so prefer diff-files.
	args := []string{"diff-files", "-p", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"}
	if slices.ContainsFunc(entries, statusEntry.needsDiffIndex) {
		base, err := t.git.orEmptyTree(ctx, t.head.Commit)
		if err != nil {
			return found, err
		}
		args = slices.Concat([]string{"diff-index"}, args[1:], []string{"-M", base})
	}
	// Git would start a thread for every 500 files of the index, to look at these few.
	t.git.options = append(slices.Clip(t.git.options), "-c", "core.preloadIndex=false")
	// Each git process uses one core. Only diff-files is split, since finding a rename needs both paths.
	share := len(paths)
	if total > maxDiffInput && args[0] == "diff-files" {
		share = (len(paths)-1)/min(runtime.NumCPU(), maxDiffProcesses) + 1
	}
	var err error
	var parts []func() (patches, error)
	for part := range slices.Chunk(paths, share) {
		parts = append(parts, async(ctx, "git "+args[0], func() (patches, error) { return t.runDiff(ctx, args, part) }))
	}
	for _, await := range parts {
		part, partErr := await()
		maps.Copy(found, part)
		err = cmp.Or(err, partErr)
	}
	if err != nil {
		return found, err
	}
	return found, t.markTooLarge(ctx, entries, found)
}

// markTooLarge corrects the files that git calls binary only because their blob in HEAD is too large to compare. Asking
// afterwards spares most diffs a process.
func (t repoStatus) markTooLarge(ctx context.Context, entries []statusEntry, found patches) error {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e statusEntry) bool {
		return e.headBlob == "" || found.getOrAdd(e.Path).omitted != OmittedBinary
	})
	sizes, err := t.git.blobSizes(ctx, text.Map(entries, func(e statusEntry) string { return e.headBlob }))
	for _, e := range entries {
		if sizes[e.headBlob] > maxDiffInput {
			found[e.Path].omitted = OmittedTooLarge
		}
	}
	return err
}

func (t repoStatus) runDiff(ctx context.Context, command, paths []string) (patches, error) {
	found := patches{}
	read := func(r *bufio.Reader) error { return found.parse(r, paths) }
	if err := t.git.stream(ctx, read, slices.Concat(command, []string{"--"}, paths)...); err != nil {
		return found, err
	}
	for _, path := range paths {
		found.getOrAdd(path)
	}
	return found, nil
}

// pathInDiffHeader parses "a/PATH b/PATH". After a rename it is wrong, and the "rename to" line corrects it.
func pathInDiffHeader(names string) string {
	return strings.TrimPrefix(unquotePath(names[(len(names)+1)/2:]), "b/")
}

func (ps patches) getOrAdd(path string) *patch {
	if ps[path] == nil {
		ps[path] = &patch{}
	}
	return ps[path]
}

// parse splits a diff by file and keeps the start of each. If a path became a directory, the diff has files that
// were not asked for. Those are omitted, because they may be hidden.
func (ps patches) parse(r *bufio.Reader, asked []string) error {
	var path string
	var current *patch // nil in a file's header
	renamedFromOther := false
	for continued := false; ; {
		chunk, err := r.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if !continued && (current == nil || chunk[0] == 'd') {
			line := strings.TrimSuffix(string(chunk), "\n")
			if names, ok := strings.CutPrefix(line, "diff --git "); ok {
				path, current, renamedFromOther = pathInDiffHeader(names), nil, false
			} else if name, ok := strings.CutPrefix(line, "rename from "); ok {
				renamedFromOther = !slices.Contains(asked, unquotePath(name))
			} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
				path = unquotePath(name)
			} else if strings.HasPrefix(line, "Binary files ") {
				ps.getOrAdd(path).omitted = OmittedBinary
			} else if strings.HasPrefix(line, "@@") {
				current = ps.getOrAdd(path)
				if renamedFromOther || !slices.Contains(asked, path) {
					current.omitted = OmittedHidden
				}
			}
		}
		if current != nil && current.omitted == "" {
			current.append(chunk)
		}
		continued = err != nil
	}
}

func (t repoStatus) attachPatches(ctx context.Context, wanted []*pendingChange) error {
	if len(wanted) == 0 {
		return nil
	}
	var tracked, untracked []statusEntry
	for _, p := range wanted {
		if p.State == Untracked {
			untracked = append(untracked, p.entry)
		} else {
			tracked = append(tracked, p.entry)
		}
	}
	awaitDiffs := async(ctx, "git diff-index", func() (patches, error) { return t.diff(ctx, tracked) })
	fresh, freshErr := async(ctx, "reading untracked files", func() (patches, error) { return t.readUntracked(ctx, untracked) })()
	diffs, err := awaitDiffs()
	for _, p := range wanted {
		source := diffs
		if p.State == Untracked {
			source = fresh
		}
		if found := source[p.entry.Path]; found != nil {
			p.Patch, p.Truncated, p.Omitted = found.finish()
		} else {
			p.Omitted = OmittedFailed
		}
	}
	if err := cmp.Or(err, freshErr); err != nil {
		return fmt.Errorf("cannot show the diff: %w", err)
	}
	return nil
}
