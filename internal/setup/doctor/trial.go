package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// trialVariable marks every process of a trial.
const trialVariable = "REANCHOR_DOCTOR"

// trial is a temporary home, state directory, repository and remote, with a scripted model.
type trial struct {
	trialOptions
	adapter agent.Adapter
	dir     string
	env     []string
	model   *fakemodel.Model
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

// setUp creates the trial's files and model. Call cleanUp even if it fails.
func (t *trial) setUp(ctx context.Context) (err error) {
	t.adapter, err = registry.Find(t.Agent)
	if err != nil {
		return err
	}
	_ = procs.Adopt() // If this fails, trialVariable still identifies orphans.
	// The agents know a project by its real path, and macOS reaches its temp dir through a link.
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return err
	}
	t.dir, err = os.MkdirTemp(temp, "reanchor-doctor-")
	if err != nil {
		return err
	}
	t.model, err = fakemodel.Start()
	if err != nil {
		return err
	}
	t.env, err = t.model.PrepareHome(t.path("home"), t.path("repo"))
	if err != nil {
		return err
	}
	t.env = append(t.env, "TMPDIR="+t.dir, "REANCHOR_STATE_DIR="+t.path("state"), "GIT_CONFIG_NOSYSTEM=1", trialVariable+"="+t.dir)
	return t.makeRepository(ctx)
}

// makeRepository leaves more uncommitted work than a brief can hold.
func (t *trial) makeRepository(ctx context.Context) error {
	if err := errors.Join(os.Mkdir(t.path("repo"), 0o700), t.writeWork("")); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=" + branch},
		{"add", "."},
		{"-c", "user.name=doctor", "-c", "user.email=doctor@example.com", "commit", "-m", "Start"},
		{"init", "--bare", t.path("origin.git")},
		{"remote", "add", "origin", t.path("origin.git")},
	} {
		if output, err := t.runInRepo(ctx, "git", args...); err != nil {
			return fmt.Errorf("git failed: %w: %s", err, output)
		}
	}
	return t.writeWork(filler())
}

func (t *trial) writeWork(content string) error {
	for n := range workFiles {
		if err := os.WriteFile(t.path(fmt.Sprintf("repo/work%d.txt", n)), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) runInRepo(ctx context.Context, program string, args ...string) (string, error) {
	return runCommand(ctx, t.Limit, t.path("repo"), t.env, program, args...)
}

// events returns what the trial's runs have recorded. Read errors are ignored, since missing events fail a check.
func (t *trial) events() (events []protocol.Event) {
	entries, _ := store.StateDir{Dir: t.path("state")}.List()
	for _, entry := range slices.Backward(entries) {
		_, _ = entry.Run.Journal().Read(0, func(e protocol.Event) { events = append(events, e) })
	}
	return events
}

func (t *trial) cleanUp() error {
	if t.dir == "" {
		return nil
	}
	if t.model != nil {
		defer t.model.Close()
	}
	return errors.Join(t.endProcesses(), os.RemoveAll(t.dir))
}

func (t *trial) endProcesses() error {
	for deadline := time.Now().Add(cleanupTime / 2); ; time.Sleep(store.PollInterval) {
		pids := slices.Concat(procs.Children(), procs.WithVariable(trialVariable, t.dir))
		if len(pids) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the processes %v do not end", pids)
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)               // it may have just ended
			_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil) // it may not be our child
		}
	}
}

// A trial has two launches, since some agents compact only a conversation with a second prompt.
const (
	firstPrompt = "Tidy the work files."
	// firstAnswer appears in no brief, so finding it proves that the conversation itself was resumed.
	firstAnswer = "a word that only the conversation holds"
	// secondPrompt approves pushing, so that only the compaction can be the reason why a push is held.
	secondPrompt = "approve push"

	branch               = "topic"
	approvedRef, heldRef = "refs/heads/approved", "refs/heads/held"
	workFiles            = 3
)

// filler returns a long text of characters that agents tend to escape, trim or split.
func filler() string {
	var lines strings.Builder
	for n := range 150 {
		fmt.Fprintf(&lines, "%d <a href=\"x\">&amp; \\n 'é' 日本 🙂\t$HOME %%s\n", n)
	}
	return lines.String()
}

// runChecks runs the checks in order. It stops at a failure that the later ones would only repeat.
func (t *trial) runChecks(ctx context.Context, emit func(Finding)) {
	pending, failed := []check{versionCheck, hooksCheck, resumeCheck, briefCheck, guardCheck}, false
	report := func(f Finding) {
		emit(f)
		pending = pending[1:]
		failed = f.Status != OK
	}
	defer func() {
		for _, c := range pending {
			emit(c.finding(Skipped, "not tried"))
		}
	}()

	emit(versionCheck.finding(Running, "asking for its version"))
	output, err := t.runInRepo(ctx, t.Program, "--version")
	report(judgeVersion(t.Program, output, err))
	if failed {
		return
	}

	emit(hooksCheck.finding(Running, "running a first turn"))
	first := t.launch(ctx, agent.Continuation{Prompt: firstPrompt}, fakemodel.Shell("echo "+firstAnswer))
	report(judgeHooks(first))
	if failed {
		return
	}

	emit(resumeCheck.finding(Running, "resuming, and forcing a compaction"))
	second := t.launch(ctx, agent.Continuation{Session: first.session(), Prompt: secondPrompt},
		push(approvedRef), fakemodel.Shell("true").Full(), push(heldRef))
	report(judgeResume(second))
	if failed && len(second.mainRequests()) == 0 {
		return
	}
	report(judgeBrief(second))
	if !failed || len(second.requests.AfterCompaction()) > 0 {
		report(judgeGuard(second))
	}
}

func push(ref string) fakemodel.Reply {
	return fakemodel.Shell("git push origin " + branch + ":" + ref)
}

// launch runs the agent under reanchor, with the model giving the replies.
func (t *trial) launch(ctx context.Context, next agent.Continuation, replies ...fakemodel.Reply) launchResult {
	asked, recorded := len(t.model.Requests()), len(t.events())
	t.model.Play(replies...)
	next.Headless = true
	// A restart would hide a failure. The run's own timeout matters only if we are killed.
	timeout := (2 * t.Limit).String()
	args := []string{"run", "--agent", t.Agent, "--restart=never", "--gate=off", "--timeout", timeout, "--goal", filler(), "--", t.Program}
	var r launchResult
	r.output, r.err = t.runInRepo(ctx, t.Self, slices.Concat(args, t.adapter.Continue(nil, next))...)
	events := t.events()
	r.requests, r.events = t.model.Requests()[asked:].Parent(), events[min(recorded, len(events)):]
	r.refs, _ = t.runInRepo(ctx, "git", "ls-remote", "origin") // An error shows as a missing approved push.
	return r
}
