package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text/redact"
)

// maxMoveCandidates is how many deleted files a large new one is compared with.
const maxMoveCandidates = 50

// checkFiles finds what is wrong with files as a whole.
func (c *comparison) checkFiles(ctx context.Context, deltas []git.Delta) {
	limit := cmp.Or(c.Settings.MaxFileSize, defaultMaxFileSize)
	for _, d := range deltas {
		info, err := os.Lstat(filepath.Join(c.Repo.Root, d.Path))
		if err != nil || !info.Mode().IsRegular() || d.State == git.Deleted || matchesGlobs(c.Settings.Ignore, d.Path) {
			continue
		}
		found := func(kind, severity, message string) {
			c.addHit(newHit(Finding{d.Path, 0, kind, severity, message}, ""))
		}
		if isSecretFile(d.Path) && !c.Paths.Included(d.Path) && info.Size() > 0 {
			switch {
			case d.State == git.Untracked && !c.untouched[d.Path]:
				found(config.FindingSecret, Note, "a file for secrets that git does not ignore; add it to .gitignore")
			case d.State == git.Added || d.State == git.Renamed && !isSecretFile(d.From):
				found(config.FindingSecret, Error, "a file for secrets is staged or committed; `git rm --cached` it and add it to .gitignore")
			}
		}
		if c.untouched[d.Path] {
			continue
		}
		if c.unmerged[d.Path] {
			found(config.FindingConflict, Note, "git still has it as unmerged; `git add` it once it is resolved")
		}
		switch size := config.Size(info.Size()); {
		case size > limit && !isLockFile(d.Path) && c.newlyLarge(ctx, d, size, limit, deltas):
			found(config.FindingLarge, Error, fmt.Sprintf("large file (%s, over %s); remove or ignore it, or raise check.max_file_size", size, limit))
		case size > git.MaxLined && d.State != git.Renamed:
			found(kindUnread, Note, fmt.Sprintf("at %s it is too large for its lines to be judged", size))
		}
	}
}

// newlyLarge excuses a file that was large already, under this name or another, or that is in LFS.
func (c *comparison) newlyLarge(ctx context.Context, d git.Delta, size, limit config.Size, deltas []git.Delta) bool {
	oldSize := func(d git.Delta) config.Size {
		old, err := d.OldSize(ctx)
		c.addProblem(err)
		return config.Size(old)
	}
	if old := oldSize(d); old > limit || old == 0 && d.State == git.Renamed { // git names no blob for a pure rename
		return false
	}
	tried := 0
	for _, gone := range deltas {
		if gone.State == git.Deleted && path.Ext(gone.Path) == path.Ext(d.Path) && tried < maxMoveCandidates {
			tried++
			if oldSize(gone) == size {
				return false
			}
		}
	}
	inLFS, err := c.Repo.InLFS(ctx, d.Path)
	c.addProblem(err)
	return !inLFS
}

// isSecretFile is narrower than what is hidden from view: many projects rightly commit an .npmrc,
// a certificate or a secrets.yaml template, and the lines of those are judged like any others.
func isSecretFile(file string) bool {
	if !(redact.Paths{}).Hidden(file) || risk.IsFixture(file) || risk.IsTest(file) {
		return false
	}
	base := strings.ToLower(path.Base(file))
	if stage, ok := strings.CutPrefix(base, ".env."); ok {
		return !inList(stage, "test defaults development ci schema vault tpl tmpl")
	}
	return inList(base, "id_rsa id_dsa id_ecdsa id_ed25519 .netrc .pgpass .git-credentials .vault-token credentials") ||
		inList(path.Ext(base), ".env .key .p8 .p12 .pfx .ppk .jks .kdbx .keytab .tfstate")
}

func isLockFile(file string) bool {
	base := path.Base(file)
	return risk.Generated(base) && (strings.Contains(base, "lock") || strings.HasSuffix(base, ".sum"))
}
