package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Objects returns a Repo that can only read the commits and blobs in a git directory. It is for a worktree that is gone.
func Objects(commonDir string) Repo {
	return Repo{Root: commonDir, GitDir: commonDir, CommonDir: commonDir}
}

// FilesAt returns the files of a commit, by path. An empty commit means an unborn branch.
func (r Repo) FilesAt(ctx context.Context, commit string) (map[string]Blob, error) {
	files := map[string]Blob{}
	if commit == "" {
		return files, nil
	}
	out, err := r.runner().output(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	for _, record := range splitNUL(out) {
		meta, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(meta); len(fields) == 3 && fields[1] == "blob" { // MODE TYPE ID
			files[path] = blobOf(fields[0], fields[2])
		}
	}
	return files, err
}

// ReadBlobs calls visit with each of the blobs that the repository has.
func (r Repo) ReadBlobs(ctx context.Context, ids []string, visit func(id string, size int64, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	g := r.runner()
	g.stdin = strings.Join(ids, "\n") + "\n"
	return g.stream(ctx, func(out *bufio.Reader) error {
		for _, id := range ids {
			header, err := out.ReadString('\n')
			if err != nil {
				return err
			}
			fields := strings.Fields(header) // ID TYPE SIZE, or ID missing
			if len(fields) != 3 {
				continue
			}
			size, _ := strconv.ParseInt(fields[2], 10, 64)
			content := &io.LimitedReader{R: out, N: size}
			if err := visit(id, size, content); err != nil {
				return err
			}
			if _, err := out.Discard(int(content.N) + 1); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch")
}

// CheckOut writes a blob as git would write it to path, with its line ends converted. It runs no filter.
func (r Repo) CheckOut(ctx context.Context, id, path string, to io.Writer) error {
	g, err := r.worktreeRunner(ctx)
	if err != nil {
		return err
	}
	return g.stream(ctx, func(out *bufio.Reader) error {
		_, err := out.WriteTo(to)
		return err
	}, "cat-file", "--filters", "--path="+path, id)
}

// Written is what one commit or stash adds or changes.
type Written struct {
	Commit string
	Time   time.Time
	Files  map[string]WrittenFile // by path
}

type WrittenFile struct {
	Blob
	Base string // the blob that it replaced, if any
}

// WrittenAfter lists the newest commits of HEAD and of the local branches that an earlier commit lacks, newest first.
func (r Repo) WrittenAfter(ctx context.Context, earlier string) ([]Written, error) {
	args := []string{"--max-count=50", "--branches", "HEAD"}
	if earlier != "" {
		args = append(args, "^"+earlier)
	}
	return r.written(ctx, args...)
}

// written runs git log with the given choice of commits.
func (r Repo) written(ctx context.Context, choice ...string) (all []Written, err error) {
	options := []string{
		"log", "-z", "--format=%H %ct", "--ignore-missing", "--root", "--no-abbrev", "--no-renames", "--diff-merges=first-parent",
		"--raw", "--diff-filter=AMT",
	}
	out, err := r.runner().output(ctx, slices.Concat(options, choice, []string{"--"})...)
	records := splitNUL(out)
	for i := 0; i < len(records); i++ {
		switch fields := strings.Fields(records[i]); {
		case len(fields) == 2:
			seconds, _ := strconv.ParseInt(fields[1], 10, 64)
			all = append(all, Written{fields[0], time.Unix(seconds, 0), map[string]WrittenFile{}})
		case len(fields) == 5 && len(all) > 0 && i+1 < len(records): // :MODE MODE OLD NEW STATUS, and then the path
			i++
			all[len(all)-1].Files[records[i]] = WrittenFile{blobOf(fields[1], fields[3]), blobOf(fields[0][1:], fields[2]).ID}
		default:
			return nil, fmt.Errorf("cannot parse the output of git log: %.80q", records[i])
		}
	}
	return all, err
}

// HeadHas reports whether a commit is HEAD or one of its ancestors.
func (r Repo) HeadHas(ctx context.Context, commit string) bool {
	return r.hasAncestor(ctx, "HEAD", commit)
}

func (r Repo) hasAncestor(ctx context.Context, revision, commit string) bool {
	_, err := r.runner().output(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, revision)
	return err == nil
}
