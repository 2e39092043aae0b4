package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
)

// SharedFile is where a repository keeps its facts.
const SharedFile = ".context/memory.md"

// Memory is one repository's facts at one moment.
type Memory struct {
	repo git.Repo
	now  time.Time
	// files holds the shared file, then the personal one if the user has a home directory.
	files []file
}

// Of returns the memory of the repository that contains dir, or else of dir itself.
func Of(dir string, now time.Time) Memory {
	r, err := git.Find(dir)
	if err != nil {
		resolved, _ := filepath.EvalSymlinks(dir)
		r = git.Repo{Root: cmp.Or(resolved, dir)}
	}
	m := Memory{r, now, []file{{path: filepath.Join(r.Root, SharedFile)}}}
	if user := config.UserDir(); user != "" {
		// All the worktrees of a repository have the same common directory.
		home := cmp.Or(r.CommonDir, r.Root)
		if filepath.Base(home) == ".git" {
			home = filepath.Dir(home)
		}
		name := filepath.Base(home) + "-" + text.Digest(home)[:8] + ".md"
		m.files = append(m.files, file{filepath.Join(user, "memory", name), true})
	}
	return m
}

// Root returns the directory that citations and globs are relative to.
func (m Memory) Root() string { return m.repo.Root }

// Add confirms and stores a fact, replacing one with the same text. It returns the stored fact and its file.
func (m Memory) Add(ctx context.Context, fact Fact) (_ Fact, path string, err error) {
	fact.Text = redact.Text(oneLine(fact.Text))
	fact.ID = idOf(fact.Text)
	if err := fact.validate(); err != nil {
		return fact, "", err
	}
	fact.digest, err = m.citedDigest(fact.Cite)
	if err != nil {
		return fact, "", err
	}
	m.confirm(&fact)
	i := slices.IndexFunc(m.files, func(f file) bool { return f.personal == fact.Personal })
	if i < 0 {
		return fact, "", errors.New("there is no home directory for a personal fact; leave out --user, or set XDG_CONFIG_HOME")
	}
	f := m.files[i]
	if err := f.makeDir(); err != nil {
		return fact, "", err
	}
	return fact, f.path, f.update(ctx, func(content string, entries []entry) (string, error) { return withFact(content, entries, fact) })
}

func withFact(content string, entries []entry, fact Fact) (string, error) {
	known := false
	for _, e := range slices.Backward(entries) {
		if e.ID == fact.ID && known {
			content = e.removeFrom(content)
		} else if e.ID == fact.ID {
			e.Fact, known = fact, true
			content = e.rewriteIn(content)
		}
	}
	if !known {
		if len(entries) >= maxFacts {
			return "", fmt.Errorf("the memory is full at %d facts; remove some with `reanchor memory forget`", maxFacts)
		}
		content = appendFact(content, fact)
	}
	entries, err := parse(content)
	if err == nil && !slices.ContainsFunc(entries, func(e entry) bool { return e.ID == fact.ID && e.Status != Invalid }) {
		err = errors.New("the fact could not be read back after it was added; close any comment or code block that is open at the file's end")
	}
	return content, err
}

func (m Memory) confirm(f *Fact) {
	f.Confirmed, f.Status, f.Why = m.now.UTC().Format(time.DateOnly), Current, ""
}

// withStatus sets the fact's status, and moves its citation to where the lines are now.
func (m Memory) withStatus(ctx context.Context, f Fact) Fact {
	if f.Status == Invalid {
		return f
	}
	var err error
	unconfirmed, place := f.whyUnconfirmed(m.now), f.Cite
	if f.digest == "" { // written by hand
		f.digest, err = m.citedDigest(f.Cite)
	} else {
		place, err = m.locate(ctx, f.Cite, f.digest)
	}
	switch {
	case err != nil:
		f.Status, f.Why = Stale, err.Error()
	case unconfirmed != "":
		f.Cite, f.Status, f.Why = place, Unconfirmed, unconfirmed
	default:
		f.Cite, f.Status = place, Current
	}
	return f
}

// stored returns the facts as written. An unreadable file does not hide the other file's facts.
func (m Memory) stored() (facts []Fact, err error) {
	for _, f := range m.files {
		_, entries, failed := f.read()
		for _, e := range entries {
			facts = append(facts, e.Fact)
		}
		err = errors.Join(err, failed)
	}
	return facts, err
}

// List returns every fact with its status, and writes nothing.
func (m Memory) List(ctx context.Context) ([]Fact, error) {
	facts, err := m.stored()
	for i, fact := range facts {
		facts[i] = m.withStatus(ctx, fact)
	}
	return facts, err
}

// Check confirms each fact whose lines are unchanged, and then calls List.
func (m Memory) Check(ctx context.Context) ([]Fact, error) {
	failed := m.editEntries(ctx, func(content string, e entry) string {
		e.Fact = m.withStatus(ctx, e.Fact)
		if e.Status != Current && e.Status != Unconfirmed {
			return content
		}
		m.confirm(&e.Fact)
		return e.rewriteIn(content)
	})
	facts, err := m.List(ctx)
	return facts, cmp.Or(failed, err)
}

// Forget removes and returns the facts with that ID or text.
func (m Memory) Forget(ctx context.Context, which string) (gone []Fact, err error) {
	err = m.editEntries(ctx, func(content string, e entry) string {
		if e.ID != which && e.Text != oneLine(which) {
			return content
		}
		gone = append(gone, m.withStatus(ctx, e.Fact))
		return e.removeFrom(content)
	})
	if err != nil {
		return nil, err
	}
	if len(gone) == 0 {
		return nil, fmt.Errorf("no fact has the id or the text %q; `reanchor memory list` shows them", which)
	}
	return gone, nil
}

// editEntries edits both files, last entry first so that the other offsets stay valid.
func (m Memory) editEntries(ctx context.Context, edit func(content string, e entry) string) (err error) {
	for _, f := range m.files {
		_, entries, failed := f.read()
		if len(entries) > 0 {
			failed = f.update(ctx, func(content string, entries []entry) (string, error) {
				for _, e := range slices.Backward(entries) {
					content = edit(content, e)
				}
				return content, nil
			})
		}
		err = errors.Join(err, failed)
	}
	return err
}

// Recall returns the facts for a brief: those whose globs match a touched file, then those without globs. It
// calls touched only if a fact has a glob, and writes nothing.
func (m Memory) Recall(ctx context.Context, touched func() []string) ([]Fact, error) {
	facts, err := m.stored()
	var files []string
	if slices.ContainsFunc(facts, func(f Fact) bool { return len(f.Match) > 0 }) {
		files = touched()
	}
	var matched, always []Fact
	recalled := map[string]bool{}
	for _, fact := range slices.Backward(facts) { // personal before shared, and new before old
		if recalled[fact.ID] || fact.Status == Invalid || fact.whyUnconfirmed(m.now) != "" {
			continue
		}
		list := &always
		if len(fact.Match) > 0 {
			list = &matched
			if !slices.ContainsFunc(files, func(file string) bool { return ctx.Err() == nil && fact.matchesFile(file) }) {
				continue
			}
		}
		if ctx.Err() != nil {
			break
		}
		fact = m.withStatus(ctx, fact)
		if fact.Status == Current {
			*list, recalled[fact.ID] = append(*list, fact), true
		}
	}
	if ctx.Err() != nil {
		err = errors.Join(err, errors.New("there was no time to check every fact"))
	}
	return append(matched, always...), err
}

// readLines returns a cited file's lines, without trailing white space.
func (m Memory) readLines(name string) ([]string, error) {
	if !inTree(name) {
		return nil, fmt.Errorf("%s is outside the repository's files", name)
	}
	resolved, err := filepath.EvalSymlinks(filepath.Join(m.repo.Root, name))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	if relative, _ := filepath.Rel(m.repo.Root, resolved); !inTree(relative) {
		return nil, fmt.Errorf("%s leads outside the repository's files", name)
	}
	content, err := textfile.Read(resolved, maxCitedFile)
	var lines []string
	for line := range strings.Lines(content) {
		lines = append(lines, strings.TrimRightFunc(line, unicode.IsSpace))
	}
	return lines, err
}

func inTree(name string) bool {
	return filepath.IsLocal(name) && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

func digestOf(lines []string) string { return text.Digest(strings.Join(lines, "\n"))[:16] }

func (m Memory) citedDigest(c Cite) (string, error) {
	lines, err := m.readLines(c.Path)
	switch {
	case err != nil:
		return "", err
	case c.Last > len(lines):
		return "", fmt.Errorf("%s has only %s", c.Path, text.Count(len(lines), "line"))
	case strings.Join(lines[c.First-1:c.Last], "") == "":
		return "", fmt.Errorf("%s is blank; cite the lines that support the fact", c)
	}
	return digestOf(lines[c.First-1 : c.Last]), nil
}

// locate finds the lines with that digest that are nearest to the cited position.
func (m Memory) locate(ctx context.Context, c Cite, digest string) (Cite, error) {
	lines, err := m.readLines(c.Path)
	for hops := 0; errors.Is(err, fs.ErrNotExist) && m.repo.GitDir != "" && hops < maxRenames; hops++ {
		c.Path = m.repo.Renamed(ctx, c.Path)
		if c.Path == "" {
			break
		}
		lines, err = m.readLines(c.Path)
	}
	if err != nil {
		return c, err
	}
	count := c.Last - c.First + 1
	was := min(c.First-1, len(lines))
	for distance := 0; distance <= len(lines) && ctx.Err() == nil; distance++ {
		for _, at := range []int{was + distance, was - distance} {
			if at >= 0 && at+count <= len(lines) && digestOf(lines[at:at+count]) == digest {
				return Cite{c.Path, at + 1, at + count}, nil
			}
		}
	}
	return c, errors.New("the cited lines have changed")
}
