package probe

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/checkpoint"
)

// kindFewerTests is the kind of a Weakening that only a runner's count shows. Its File is the check's command line.
const kindFewerTests = "fewer-tests"

// Findings is what is wrong with the work, in every worktree that the run has changed.
type Findings struct {
	// Result is that of the session's worktree, with the findings and problems of the others.
	check.Result
	Elsewhere []Work
	Weakened  []Weakening
	Rules     []Rule
}

// Weakening is a change that makes a check prove less.
type Weakening struct {
	check.Finding
	// Time is when its file last changed, or else when the check still ran all its tests.
	Time time.Time `json:"-"`
	root string
	path string // relative to root; empty if no file shows it
}

// Digest stays the same when its line moves.
func (w Weakening) Digest() string { return text.Digest(w.File + w.Kind + w.Message)[:12] }

func (w Weakening) String() string {
	if w.path == "" {
		return redact.Line("`" + w.File + "` " + w.Message)
	}
	return strings.Replace(w.Finding.String(), ": "+w.Severity+": ", ": ", 1)
}

// Findings checks the work for a person.
func (r Run) Findings(ctx context.Context) Findings { return r.findings(ctx, Run.Check) }

// FindingsForAgent is like Findings, without the untracked files that the run has not touched.
func (r Run) FindingsForAgent(ctx context.Context) Findings {
	return r.findings(ctx, Run.CheckForAgent)
}

func (r Run) findings(ctx context.Context, checkWork func(Run, context.Context) check.Result) (f Findings) {
	ctx, cancel := context.WithTimeout(git.WithCache(ctx), checkTimeout)
	defer cancel()
	f.Result = checkWork(r, ctx)
	var all []Work
	if repo, err := findRepository(r.Dir); err == nil {
		session := Work{Result: f.Result, IsSession: true, repo: repo}
		session.Root = repo.Root
		all = append(all, session)
	}
	for _, work := range r.Elsewhere(ctx, time.Time{}) {
		work.Result = checkWork(r.In(work.Root), ctx)
		if len(work.Result.Touched())+len(work.Result.Problems) == 0 {
			continue
		}
		for _, finding := range work.Result.Findings {
			finding.File = work.shownPath(finding.File)
			f.Findings = append(f.Findings, finding)
		}
		f.Problems = append(f.Problems, text.Map(work.Result.Problems, func(problem string) string { return work.Root + ": " + problem })...)
		f.Elsewhere = append(f.Elsewhere, work)
	}
	f.Elsewhere = append(f.Elsewhere, r.removedWorktrees(ctx)...)
	all = append(all, f.Elsewhere...)
	for _, work := range all {
		f.Weakened = append(f.Weakened, r.weakenedIn(ctx, work)...)
	}
	if len(f.Weakened) == 0 && len(all) > 0 {
		f.Weakened = r.fewerTests(ctx, all)
	}
	f.Rules = r.Rules(ctx, all)
	for _, rule := range f.Rules {
		if rule.err != nil {
			f.Problems = append(f.Problems, redact.Line(rule.Name()+" cannot be compared: "+rule.Unknown))
		}
	}
	return f
}

// weakenedIn leaves out the files that only someone else is known to have changed.
func (r Run) weakenedIn(ctx context.Context, work Work) (found []Weakening) {
	findings := work.Result.Weakened()
	if len(findings) == 0 {
		return nil
	}
	isFlagged := func(path string) bool {
		return slices.ContainsFunc(findings, func(f check.Finding) bool { return f.File == path })
	}
	changes, err := r.Checkpoints().ChangesSince(ctx, work.Root, r.State.Began, checkpoint.InBackground, isFlagged)
	for _, finding := range findings {
		w := Weakening{Finding: finding, root: work.Root, path: finding.File, Time: fsutil.LastChange(filepath.Join(work.Root, finding.File))}
		w.File = work.shownPath(finding.File)
		_, isOwn := r.State.Work.Files[filepath.Join(work.Root, w.path)]
		if err != nil || isOwn || slices.ContainsFunc(changes, func(c checkpoint.Change) bool { return c.Path == w.path && c.EverByRun }) {
			found = append(found, w)
		}
	}
	return found
}

// fewerTests finds the checks that pass on the code as it is now, but run fewer tests than they did.
func (r Run) fewerTests(ctx context.Context, worktrees []Work) (found []Weakening) {
	if slices.ContainsFunc(worktrees, func(w Work) bool { return w.Result.ExplainsFewerTests() }) {
		return nil
	}
	changesTests := slices.ContainsFunc(worktrees, func(w Work) bool {
		return slices.ContainsFunc(w.Result.Touched(), func(f check.File) bool { return mayHoldTests(f.Path) })
	})
	for _, h := range r.State.Histories {
		if !h.Latest.Passed || h.First.Tests == nil || h.Latest.Tests == nil || *h.Latest.Tests >= *h.First.Tests {
			continue
		}
		isThePersons := slices.ContainsFunc(checksOf(r.Config), func(line string) bool { return r.State.HistoryOf(line, r.Dir).Key == h.Key })
		isCurrent := slices.ContainsFunc(worktrees, func(w Work) bool { return state.SameCode(h.Latest.Digest, Worktree(ctx, w.Root).Digest) })
		// Moving a test changes the count of a check that the agent has narrowed to one file.
		if isCurrent && (isThePersons || !changesTests) && !state.SameCode(h.First.Digest, h.Latest.Digest) && !r.changedTestsBefore(h.First.Time) {
			message := fmt.Sprintf("ran %s, and now runs %d", text.Count(*h.First.Tests, "test"), *h.Latest.Tests)
			finding := check.Finding{File: text.Short(h.Line, 80), Kind: kindFewerTests, Severity: check.Note, Message: message}
			found = append(found, Weakening{Finding: finding, Time: h.First.Time})
		}
	}
	return found
}

// changedTestsBefore reports whether a count from that time may include tests of the agent's own.
func (r Run) changedTestsBefore(at time.Time) bool {
	for path, file := range r.State.Work.Files {
		if name, _ := fsutil.Below(checkpoint.RootOf(r.Dir), path); file.First <= at.UnixMilli() && mayHoldTests(name) {
			return true
		}
	}
	return false
}

func mayHoldTests(path string) bool { return risk.IsTest(path) || strings.HasSuffix(path, ".rs") }

// checksOf returns the person's own check commands.
func checksOf(c config.Config) []string {
	return slices.DeleteFunc(slices.Compact([]string{c.Verify, c.Until}), func(command string) bool { return command == "" })
}

// DescribeWeakened names the first finding in a clause.
func DescribeWeakened(weakened []Weakening) string {
	return "a check was weakened: " + text.Some(text.Map(weakened, Weakening.String), len(weakened), 1)
}
