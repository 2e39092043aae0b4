package check

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
	"reanchor/internal/work/weakening"
)

const (
	maxTestName = 80
	maxAlike    = 3 // findings that differ only in the name of the test; more become one
)

// findWeakening compares the worktree with a base, or with what was on the disk when the run began.
func (c *comparison) findWeakening(ctx context.Context, base string, deltas []git.Delta) weakening.Result {
	inBase := map[string]bool{} // for the paths that differ from it
	for _, d := range deltas {
		inBase[d.Path] = inBase[d.Path] || d.State != git.Added && d.State != git.Untracked && d.State != git.Renamed
		if d.From != "" {
			inBase[d.From] = true
		}
	}
	changed := slices.DeleteFunc(slices.AppendSeq(slices.Clone(c.dirtyAtStart), maps.Keys(inBase)), func(path string) bool { return c.untouched[path] || c.attributes.Filter(path) != "" })
	read := func(paths []string) []weakening.File {
		var files, committed []weakening.File
		for _, path := range paths {
			after, ok := readFromDisk(c.Repo.Root, path)
			if !ok {
				continue
			}
			f := weakening.File{Path: path, After: after}
			wasInBase, differs := inBase[path]
			switch content, existed, known := c.AtStart(path); {
			case known && (c.isStart || !wasInBase):
				if existed {
					f.Before = string(content)
				}
			case !differs || c.untouched[path]:
				f.Before = after
			case wasInBase:
				committed = append(committed, f)
				continue
			}
			files = append(files, f)
		}
		return append(files, c.withCommitted(ctx, base, committed)...)
	}
	commands := text.Map(c.Commands, strings.NewReplacer(c.Repo.Root+"/", "/", c.Repo.Root, "/").Replace)
	return weakening.Compare(weakening.Work{Changed: changed, Read: read, Commands: commands})
}

// readFromDisk returns "" for a file that is missing.
func readFromDisk(root, path string) (content string, ok bool) {
	name := filepath.Join(root, path)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return "", os.IsNotExist(err)
	}
	data, err := textfile.ReadBytes(name, weakening.MaxFileSize)
	return string(data), err == nil
}

// withCommitted fills in the old side of files, and leaves out those that git does not give.
func (c *comparison) withCommitted(ctx context.Context, base string, files []weakening.File) (found []weakening.File) {
	byRepo := map[git.Repo]map[string]weakening.File{}
	for _, f := range files {
		repo, commit := c.Repo, base
		if inner, err := git.Find(filepath.Dir(filepath.Join(c.Repo.Root, f.Path))); err == nil && len(inner.Root) > len(repo.Root) {
			repo, commit = inner, "HEAD" // As in the diff, a submodule is compared with its own HEAD.
		}
		if byRepo[repo] == nil {
			byRepo[repo] = map[string]weakening.File{}
		}
		if !strings.Contains(f.Path, "\n") {
			byRepo[repo][commit+":"+strings.TrimPrefix(c.Repo.Root+"/"+f.Path, repo.Root+"/")] = f
		}
	}
	for repo, byName := range byRepo {
		c.addProblem(repo.ReadBlobs(ctx, slices.Sorted(maps.Keys(byName)), func(name string, _ int64, content io.Reader) error {
			data, err := io.ReadAll(io.LimitReader(content, weakening.MaxFileSize+1))
			f := byName[name]
			f.Before = string(data)
			found = append(found, f)
			return err
		}))
	}
	slices.SortFunc(found, func(a, b weakening.File) int { return strings.Compare(a.Path, b.Path) })
	return found
}

// withoutMerged keeps the findings that also show against another base. The rest came in by a merge.
func withoutMerged(r, other weakening.Result) weakening.Result {
	also, count := multisetOf(other.Findings, weakeningDigest), len(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(f weakening.Finding) bool { return !also.remove(weakeningDigest(f)) })
	r.FewerTests = r.FewerTests || len(r.Findings) < count || r.Balance != other.Balance
	return r
}

// weakeningDigest leaves out the line, which depends on the base.
func weakeningDigest(f weakening.Finding) string { return shortDigest(f.File + f.What + f.Name) }

func (in Input) reports(f weakening.Finding) bool {
	return !slices.Contains(in.Settings.Disable, config.FindingKind(f.Kind)) && !matchesGlobs(in.Settings.Ignore, f.File)
}

func (in Input) knowsStartOf(path string) bool {
	_, _, known := in.AtStart(path)
	return known
}

// summarize words the findings, and makes one of many that are alike.
func summarize(all []weakening.Finding, paths redact.Paths) (findings []Finding) {
	key := func(f weakening.Finding) string { return f.File + "\x00" + f.What }
	counts, seen := multisetOf(all, key), map[string]bool{}
	for _, f := range all {
		message, isHidden := f.What, paths.Hidden(f.File)
		switch count := counts[key(f)]; {
		case count > maxAlike || isHidden && count > 1:
			message += fmt.Sprintf(" (%d in this file)", count)
		case f.Name != "" && !isHidden:
			message += " (" + text.Short(oneLine(f.Name), maxTestName) + ")"
		}
		if !seen[f.File+message] {
			seen[f.File+message], findings = true, append(findings, Finding{f.File, f.Line, f.Kind, Note, message})
		}
	}
	return findings
}
