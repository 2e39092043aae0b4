package git

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// An indexed file is a line of the index. A conflicted path has several.
type indexEntry struct {
	path, blob string
	submodule  bool
	// regular and executable describe it on disk, once statIndex has looked.
	regular, executable bool
}

func (g runner) readIndex(ctx context.Context) ([]indexEntry, error) {
	out, err := g.output(ctx, "ls-files", "--stage", "-z")
	index := make([]indexEntry, 0, strings.Count(out, "\x00"))
	for _, record := range splitNUL(out) {
		meta, path, _ := strings.Cut(record, "\t")
		mode, rest, _ := strings.Cut(meta, " ")
		blob, _, _ := strings.Cut(rest, " ")
		if len(index) == 0 || index[len(index)-1].path != path {
			index = append(index, indexEntry{path: path, blob: blob, submodule: mode == "160000"})
		}
	}
	return index, err
}

// orEmptyTree gives commit, or what stands for it on an unborn branch.
func (g runner) orEmptyTree(ctx context.Context, commit string) (string, error) {
	if commit != "" {
		return commit, nil
	}
	tree, err := g.output(ctx, "hash-object", "-t", "tree", "/dev/null")
	return strings.TrimSpace(tree), err
}

// hashFiles returns the blob ids that the regular files would get, line ends converted. It stores nothing.
func (g runner) hashFiles(ctx context.Context, paths []string) ([]string, error) {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = quotePath(path)
	}
	// One git hashes on one core, and a few files are not worth the start of another.
	const leastShare = 16
	var shares []func() ([]string, error)
	for share := range slices.Chunk(quoted, max(leastShare, len(quoted)/runtime.NumCPU()+1)) {
		shares = append(shares, async(ctx, "git hash-object", func() ([]string, error) {
			return g.batch(ctx, share, "hash-object", "--stdin-paths")
		}))
	}
	var blobs []string
	for _, await := range shares {
		share, err := await()
		if err != nil {
			return nil, err
		}
		blobs = append(blobs, share...)
	}
	return blobs, nil
}

// blobSizes returns the size of each blob, or 0 for one that is missing.
func (g runner) blobSizes(ctx context.Context, blobs []string) (map[string]int64, error) {
	answers, err := g.batch(ctx, blobs, "cat-file", "--batch-check=%(objectsize)")
	sizes := make(map[string]int64, len(answers))
	for i, answer := range answers {
		sizes[blobs[i]], _ = strconv.ParseInt(answer, 10, 64)
	}
	return sizes, err
}

// batch runs a command that answers each line of input with one line.
func (g runner) batch(ctx context.Context, lines []string, args ...string) ([]string, error) {
	if len(lines) == 0 {
		return nil, nil
	}
	out, err := g.withInput(strings.Join(lines, "\n")+"\n").output(ctx, args...)
	if err != nil {
		return nil, err
	}
	answers := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(answers) != len(lines) {
		return nil, fmt.Errorf("git %s gave %d answers to %d questions", args[0], len(answers), len(lines))
	}
	return answers, nil
}

// quotePath writes a path in git's C style, which has octal escapes but not Go's others.
func quotePath(path string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// unquotePath reads a path that git may have quoted.
func unquotePath(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return plain
	}
	return path
}
