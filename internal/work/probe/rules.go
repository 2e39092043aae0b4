package probe

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/protect"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/checkpoint"
	"reanchor/protocol"
)

// Rule is a protected path, and what has happened to it.
type Rule struct {
	Pattern string `json:"pattern"`
	Words   string `json:"words,omitempty"` // the pin or sentence; empty for a setting
	// Broken has the files that the agent changed without an approval.
	Broken   []ChangedFile `json:"broken,omitempty"`
	Approved []string      `json:"changed_with_approval,omitempty"`
	ByOthers []string      `json:"changed_by_someone_else,omitempty"`
	// Unsure has the files that changed while only a background process of an unattended run was running.
	Unsure []string `json:"changed_in_background,omitempty"`
	// Unknown says why the files could not be compared.
	Unknown string `json:"unknown,omitempty"`

	err error // of the comparison
}

// Name is the rule's path as a person would type it.
func (r Rule) Name() string { return config.PatternName(r.Pattern) }

// Rules compares the protected paths with the checkpoints, in each of the run's worktrees.
func (r Run) Rules(ctx context.Context, worktrees []Work) (rules []Rule) {
	if len(r.State.Protected) == 0 {
		return nil
	}
	c := ruleChecker{Run: r, place: protect.PlaceOf(ctx, r.State.Dir), said: sync.OnceValue(r.State.Said)}
	worktrees = slices.Concat(worktrees, r.submodules(ctx, worktrees))
	for _, protection := range protect.InForce(r.State) {
		rule := Rule{Pattern: protection.Pattern, Words: protection.Words}
		if len(worktrees) == 0 || filepath.IsAbs(rule.Pattern) && checkpoint.RootOf(rule.Pattern) == "" {
			rule.Unknown = "it is not in a git repository"
		}
		for _, work := range worktrees {
			c.addChanges(ctx, &rule, protection, work)
		}
		rules = append(rules, rule)
	}
	return rules
}

// submodules returns those of the session's worktree that are not among the worktrees yet.
func (r Run) submodules(ctx context.Context, worktrees []Work) (found []Work) {
	if len(worktrees) == 0 || !worktrees[0].IsSession {
		return nil
	}
	repos, _ := worktrees[0].repo.Submodules(ctx) // Comparing the worktree itself then fails too.
	for _, repo := range repos {
		if !slices.ContainsFunc(worktrees, func(w Work) bool { return w.Root == repo.Root }) {
			work := Work{repo: repo}
			work.Root = repo.Root
			found = append(found, work)
		}
	}
	return found
}

type ruleChecker struct {
	Run
	place protect.Place
	said  func() []state.Message
}

func (c ruleChecker) addChanges(ctx context.Context, rule *Rule, protection state.Protection, work Work) {
	nameOf := func(path string) string { return c.place.NameIn(work.repo, filepath.Join(work.Root, path)) }
	isCovered := func(path string) bool {
		return path != git.HandoffPath && protect.Applies(protection, nameOf(path), c.said)
	}
	byRun := checkpoint.InCheck
	if c.IsAttended() { // The person may well edit while the tests run.
		byRun = checkpoint.InCall
	}
	changes, err := c.Checkpoints().ChangesSince(ctx, work.Root, protection.Since, byRun, isCovered)
	if work.IsRemoved || errors.Is(err, checkpoint.ErrNotCovered) {
		changes = c.changesWithoutCheckpoint(ctx, work, protection, isCovered)
	} else if err != nil {
		rule.Unknown, rule.err = err.Error(), err
	}
	if work.IsSession && isIgnored(ctx, work.repo, rule.Pattern) {
		rule.Unknown = "git ignores it"
	}
	if work.IsSession && len(changes) == 0 && rule.Words != "" && !c.place.MatchesAnyFile(rule.Pattern) { // Words protect only what exists.
		rule.Unknown = "it no longer exists, and no checkpoint has it"
	}
	grants := slices.Concat(c.State.ApprovedEdits, c.Config.Allow.Steps())
	for _, change := range changes {
		shown := work.shownPath(change.Path)
		covers := func(grant protocol.Step) bool {
			return grant == config.EditStep(rule.Pattern) || approval.CoversFile(grant, nameOf(change.Path))
		}
		switch {
		case change.Author == checkpoint.InBackground && !c.IsAttended():
			rule.Unsure = append(rule.Unsure, shown)
		case change.Author < byRun:
			rule.ByOthers = append(rule.ByOthers, shown)
		case slices.ContainsFunc(grants, covers):
			rule.Approved = append(rule.Approved, shown)
		default:
			rule.Broken = append(rule.Broken, ChangedFile{
				Path: shown, Absolute: filepath.Join(work.Root, change.Path),
				Checkpoint: change.Checkpoint, IsNew: change.IsNew, Committed: change.InHead, Restored: change.OnlyInHead,
			})
		}
	}
}

// changesWithoutCheckpoint goes by the list of changed files, which has no ignored ones.
func (c ruleChecker) changesWithoutCheckpoint(ctx context.Context, work Work, protection state.Protection, isCovered func(string) bool) (changes []checkpoint.Change) {
	origins := c.In(work.Root).Origins(ctx)
	for _, file := range work.Result.Touched() {
		stat := fsutil.Lstat(filepath.Join(work.Root, file.Path))
		if !isCovered(file.Path) || stat.Exists() && !stat.ChangedAt().To.After(protection.Since) {
			continue
		}
		change := checkpoint.Change{Path: file.Path}
		if origins.Of[file.Path].IsOwn() {
			change.Author = checkpoint.InCall
		}
		changes = append(changes, change)
	}
	return changes
}

// isIgnored reports whether a pattern names an ignored directory, or lies in one, or names an ignored file that
// checkpoints do not save.
func isIgnored(ctx context.Context, repo git.Repo, pattern string) bool {
	dirty, _ := repo.Dirty(ctx) // The comparison reports the error.
	return slices.ContainsFunc(dirty.Ignored, func(entry string) bool {
		name, isDir := strings.CutSuffix(entry, "/")
		if !isDir && checkpoint.IsSettingsName(name) {
			return false
		}
		isNamed := protect.Matches(pattern, name) && !protect.Matches(pattern, path.Dir(name))
		return isNamed || isDir && strings.HasPrefix(strings.TrimPrefix(pattern, "./"), entry)
	})
}
