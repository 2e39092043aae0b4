package probe

import (
	"context"
	"slices"
	"time"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/work/check"
)

// Objection says why work that passes the person's checks cannot be accepted, or returns "". Only what the agent has
// done since a time counts. It may run those checks again, in a copy of the worktree.
func (r Run) Objection(ctx context.Context, since time.Time) string {
	checks := checksOf(r.Config)
	if len(checks) == 0 && (len(r.State.Protected) == 0 || r.IsAttended()) {
		return ""
	}
	f := r.findings(ctx, Run.checkWithoutScript)
	broken := slices.DeleteFunc(BrokenFiles(f.Rules), func(file ChangedFile) bool { return fsutil.LastChange(file.Absolute).Before(since) })
	if len(broken) > 0 && !r.IsAttended() {
		return DescribeBroken(broken)
	}
	weakened := slices.DeleteFunc(f.Weakened, func(w Weakening) bool { return w.Time.Before(since) })
	for _, command := range checks {
		if len(weakened) > 0 && r.wasFailing(ctx, command, weakened) {
			return "`" + text.Short(command, 80) + "` was failing before it was weakened"
		}
	}
	return ""
}

func (r Run) checkWithoutScript(ctx context.Context) check.Result {
	return r.check(ctx, func() (check.Input, error) {
		input, err := r.CheckInput()
		input.Script = false
		return input, err
	})
}

// IsAttended reports whether a person sits at the agent's screen.
func (r Run) IsAttended() bool {
	return r.State.Agent != "" && !r.State.Headless && !r.Config.Unattended
}

// wasFailing asks the journal first. A check is not run at the launch, because every honest run would wait for that.
func (r Run) wasFailing(ctx context.Context, command string, weakened []Weakening) bool {
	first := slices.MinFunc(weakened, func(a, b Weakening) int { return a.Time.Compare(b.Time) })
	if r.State.HistoryOf(command, r.Dir).FailingAt(first.Time) {
		return true
	}
	session, _ := git.Find(r.Dir)
	below, commonDir := belowRoot(session.Root, r.Dir), git.CommonDirOf(r.Dir)
	pathsIn := map[string][]string{}
	for _, w := range weakened {
		if w.path != "" {
			pathsIn[w.root] = append(pathsIn[w.root], w.path)
		}
	}
	for root, paths := range pathsIn {
		repo, err := findRepository(root)
		if err != nil || repo.CommonDir != commonDir {
			continue // The person's checks never run in another repository.
		}
		fails, isKnown := r.failsAsItWas(ctx, repo, below, command, paths)
		if fails || !isKnown && command == r.Config.Until { // --until is given for a check that fails.
			return true
		}
	}
	return false
}
