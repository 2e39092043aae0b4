package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/weakening"
)

// maxHits bounds memory. It applies to errors and notes separately.
const maxHits = 20_000

// A hit is a finding with a digest of the text that caused it.
type hit struct {
	Finding
	causeDigest string
	sizeDigest  string // of a large file
}

func newHit(f Finding, cause string) hit {
	return hit{Finding: f, causeDigest: shortDigest(f.Kind + f.Severity + strings.TrimSpace(cause))}
}

func sizeDigest(size int64) string { return shortDigest(fmt.Sprint("size ", size)) }

func shortDigest(s string) string { return text.Digest(s)[:10] }

// digest stays the same when the line moves within its file.
func (h hit) digest() string { return shortDigest(h.File + h.causeDigest) }

// locationKey is the same whichever base the hit was found against.
func (h hit) locationKey() string { return fmt.Sprint(h.digest(), ":", h.Line) }

// A comparison checks the worktree against one base commit.
type comparison struct {
	Input
	isStart    bool // the base is the commit on which the run began
	attributes *git.Attributes
	untouched  map[string]bool
	unmerged   map[string]bool
	patterns   []*regexp.Regexp // parallel to Settings.Patterns

	states    map[string]string
	hits      []hit
	weakening weakening.Result
	problems  []error

	source        *source  // the file that is being read
	hitCounts     multiset // hits, by severity
	removedCauses multiset // causes on removed lines: the same cause on an added line has only moved
}

func compare(ctx context.Context, in Input, tree git.Worktree, base string, isStart bool, untouched map[string]bool) *comparison {
	c := &comparison{Input: in, isStart: isStart, untouched: untouched, unmerged: map[string]bool{}, states: map[string]string{},
		hitCounts: multiset{}, removedCauses: multiset{}, attributes: in.Repo.Attributes()}
	for _, p := range in.Settings.Patterns {
		compiled, err := regexp.Compile(string(p.Match))
		c.addProblem(err)
		c.patterns = append(c.patterns, compiled)
	}
	for _, f := range tree.Files {
		if f.State == git.Conflicted {
			c.unmerged[f.Path] = true
		}
	}
	deltas, err := tree.Diff(ctx, base, c.checkLine)
	c.addProblem(err)
	for _, f := range tree.Files {
		if f.State == git.Untracked && ctx.Err() == nil {
			deltas = append(deltas, git.Delta{File: f})
			c.checkUntracked(f.Path)
		}
	}
	c.checkStagedSecrets(ctx, tree, base)
	c.hits = slices.DeleteFunc(c.hits, func(h hit) bool { return c.removedCauses.remove(h.causeDigest) })
	for _, d := range deltas {
		c.states[d.Path] = d.State
	}
	c.checkFiles(ctx, deltas)
	c.weakening = c.findWeakening(ctx, base, deltas)
	if dropped := c.hitCounts[Note] - maxHits; dropped > 0 {
		c.hits = append(c.hits, newHit(Finding{".", 0, kindUnread, Note, fmt.Sprintf("%d more notes are left out", dropped)}, ""))
	}
	c.addProblem(ctx.Err())
	return c
}

func (c *comparison) addProblem(err error) {
	if err != nil && len(c.problems) < maxSectionLines {
		c.problems = append(c.problems, err)
	}
}

func (c *comparison) addHit(h hit) {
	if slices.Contains(c.Settings.Disable, config.FindingKind(h.Kind)) {
		return
	}
	c.hitCounts[h.Severity]++
	if c.hitCounts[h.Severity] <= maxHits {
		c.hits = append(c.hits, h)
	}
}

// sourceFor returns nil for a file whose lines are not checked.
func (c *comparison) sourceFor(path string) *source {
	if c.source == nil || c.source.path != path {
		c.source = newSource(c.Repo, path, c.unmerged[path])
		c.source.skipped = c.untouched[path] || matchesGlobs(c.Settings.Ignore, path) || c.attributes.Filter(path) != ""
	}
	if c.source.skipped {
		return nil
	}
	return c.source
}

func (c *comparison) checkUntracked(path string) {
	s := c.sourceFor(path)
	if s == nil {
		return
	}
	content, err := s.content()
	c.addProblem(err)
	number := 0
	for line := range strings.Lines(content) {
		number++
		c.checkLine(git.Line{Path: path, Number: number, Text: strings.TrimRight(line, "\r\n")})
	}
}

func (c *comparison) checkLine(l git.Line) {
	s := c.sourceFor(l.Path)
	if s == nil {
		return
	}
	found := func(kind, severity, message string) {
		h := newHit(Finding{l.Path, l.Number, kind, severity, message}, l.Text)
		if !l.Removed {
			c.addHit(h)
		} else if len(c.removedCauses) < maxHits {
			c.removedCauses[h.causeDigest]++
		}
	}
	if severity, message := s.findSecret(l.Text); message != "" {
		found(config.FindingSecret, severity, message)
	}
	if !l.Removed && s.startsConflict(l) {
		found(config.FindingConflict, Error, "conflict marker")
	}
	if kind, message := s.findLeftover(l); kind != "" {
		found(kind, Note, message)
	}
	for i, p := range c.Settings.Patterns {
		if p.Match != "" && c.patterns[i] != nil && c.patterns[i].MatchString(l.Text) && appliesTo(p, l.Path) {
			found(kindPattern, cmp.Or(p.Severity, Note), oneLine(cmp.Or(p.Message, "matches "+string(p.Match))))
		}
	}
}

func oneLine(s string) string { return redact.Text(redact.Line(s)) }

// appliesTo excludes the configuration file by default, because a pattern would match itself there.
func appliesTo(p config.Pattern, path string) bool {
	return matchesGlobs(p.Paths, path) || len(p.Paths) == 0 && !config.IsProjectFile(path)
}

// checkStagedSecrets finds the secrets that are gone from the disk but still in git.
func (c *comparison) checkStagedSecrets(ctx context.Context, tree git.Worktree, base string) {
	onDisk := multisetOf(c.hits, hit.digest)
	c.addProblem(tree.DiffOverwritten(ctx, base, func(l git.Line) {
		s := c.sourceFor(l.Path)
		if s == nil {
			return
		}
		if severity, message := s.findSecret(l.Text); message != "" {
			h := newHit(Finding{l.Path, l.Number, config.FindingSecret, severity, message + ", in the staged or committed version"}, l.Text)
			if !onDisk.remove(h.digest()) {
				c.addHit(h)
			}
		}
	}))
}

// checkFiles finds the problems that concern a whole file.
func (c *comparison) checkFiles(ctx context.Context, deltas []git.Delta) {
	limit := cmp.Or(c.Settings.MaxFileSize, defaultMaxFileSize)
	for _, d := range deltas {
		info, err := os.Lstat(filepath.Join(c.Repo.Root, d.Path))
		isRegular := err == nil && info.Mode().IsRegular()
		if !isRegular || d.State == git.Deleted || matchesGlobs(c.Settings.Ignore, d.Path) {
			continue
		}
		found := func(kind, severity, message string) {
			h := newHit(Finding{d.Path, 0, kind, severity, message}, "")
			if kind == config.FindingLarge {
				h.sizeDigest = sizeDigest(info.Size())
			}
			c.addHit(h)
		}
		if isSecretFile(d.Path) && !c.Paths.Included(d.Path) && !c.attributes.MayEncrypt(d.Path) && info.Size() > 0 {
			switch {
			case d.State == git.Untracked && !c.untouched[d.Path]:
				found(config.FindingSecret, Note, "a secrets file that git does not ignore; add it to .gitignore")
			case d.State == git.Added || d.State == git.Renamed && !isSecretFile(d.From):
				found(config.FindingSecret, Error, "a secrets file is staged or committed; `git rm --cached` it and add it to .gitignore")
			}
		}
		if c.untouched[d.Path] {
			continue
		}
		if c.unmerged[d.Path] {
			found(config.FindingConflict, Note, "git still marks it as unmerged; `git add` it once it is resolved")
		}
		switch size := config.Size(info.Size()); {
		case size > limit && !isLockFile(d.Path) && c.newlyLarge(ctx, d, size, limit, deltas):
			found(config.FindingLarge, Error, fmt.Sprintf("large file (%s, over %s); remove or ignore it, or raise check.max_file_size", size, limit))
		case size > git.MaxContentSize && d.State != git.Renamed && c.attributes.Filter(d.Path) == "":
			found(kindUnread, Note, fmt.Sprintf("at %s it is too large for its lines to be checked", size))
		}
	}
}

// newlyLarge is false for a file that was already large, under any name, or that is in LFS.
func (c *comparison) newlyLarge(ctx context.Context, d git.Delta, size, limit config.Size, deltas []git.Delta) bool {
	oldSize := func(d git.Delta) config.Size {
		old, err := d.OldSize(ctx)
		c.addProblem(err)
		return config.Size(old)
	}
	if old := oldSize(d); old > limit || old == 0 && d.State == git.Renamed { // Git gives no old blob for a pure rename.
		return false
	}
	const maxMoveCandidates = 50
	tried := 0
	for _, gone := range deltas {
		if gone.State == git.Deleted && path.Ext(gone.Path) == path.Ext(d.Path) && tried < maxMoveCandidates {
			tried++
			if oldSize(gone) == size {
				return false
			}
		}
	}
	return !c.attributes.InLFS(d.Path)
}

// isSecretFile matches fewer files than redact hides. Many projects rightly commit an .npmrc, a certificate or
// a secrets.yaml template, and those are checked line by line.
func isSecretFile(file string) bool {
	if !(redact.Paths{}).Hidden(file) || risk.IsFixture(file) || risk.IsTest(file) {
		return false
	}
	base := strings.ToLower(path.Base(file))
	if stage, ok := strings.CutPrefix(base, ".env."); ok {
		return !shell.InList(stage, "test defaults development ci schema vault tpl tmpl")
	}
	return shell.InList(base, "id_rsa id_dsa id_ecdsa id_ed25519 .netrc .pgpass .git-credentials .vault-token credentials") ||
		shell.InList(path.Ext(base), ".env .key .p8 .p12 .pfx .ppk .jks .kdbx .keytab .tfstate")
}

func isLockFile(file string) bool {
	base := path.Base(file)
	return risk.Generated(base) && (strings.Contains(base, "lock") || strings.HasSuffix(base, ".sum"))
}
