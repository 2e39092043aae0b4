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

// trialVariable marks every process of a stage.
const trialVariable = "REANCHOR_DOCTOR"

// trial is a temporary home, state directory, repository and remote, with a scripted model.
type trial struct {
	trialOptions
	adapter agent.Adapter
	dir     string
	env     []string
	model   *fakemodel.Model
}

func (s *trial) path(name string) string { return filepath.Join(s.dir, name) }

// setUp makes the stage. Even after an error it has to be struck.
func (s *trial) setUp(ctx context.Context) (err error) {
	s.adapter, err = registry.Find(s.Agent)
	if err != nil {
		return err
	}
	_ = procs.Adopt() // without it, trialVariable still leads to the orphans
	// The agents know a project by its real path, and macOS reaches its temp dir through a link.
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return err
	}
	s.dir, err = os.MkdirTemp(temp, "reanchor-doctor-")
	if err != nil {
		return err
	}
	s.model, err = fakemodel.Start()
	if err != nil {
		return err
	}
	s.env, err = s.model.PrepareHome(s.path("home"), s.path("repo"))
	if err != nil {
		return err
	}
	s.env = append(s.env, "TMPDIR="+s.dir, "REANCHOR_STATE_DIR="+s.path("state"), "GIT_CONFIG_NOSYSTEM=1", trialVariable+"="+s.dir)
	return s.makeRepository(ctx)
}

// makeRepository leaves more uncommitted work than a brief can hold.
func (s *trial) makeRepository(ctx context.Context) error {
	if err := errors.Join(os.Mkdir(s.path("repo"), 0o700), s.writeWork("")); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=" + branch},
		{"add", "."},
		{"-c", "user.name=doctor", "-c", "user.email=doctor@example.com", "commit", "-m", "Start"},
		{"init", "--bare", s.path("origin.git")},
		{"remote", "add", "origin", s.path("origin.git")},
	} {
		if output, err := s.runInRepo(ctx, "git", args...); err != nil {
			return fmt.Errorf("git failed: %w: %s", err, output)
		}
	}
	return s.writeWork(filler())
}

func (s *trial) writeWork(content string) error {
	for n := range workFiles {
		if err := os.WriteFile(s.path(fmt.Sprintf("repo/work%d.txt", n)), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// runInRepo runs a program in the repository.
func (s *trial) runInRepo(ctx context.Context, program string, args ...string) (string, error) {
	return runCommand(ctx, s.Limit, s.path("repo"), s.env, program, args...)
}

// events gives what the stage's runs have recorded. A journal that cannot be read proves nothing.
func (s *trial) events() []protocol.Event {
	var events []protocol.Event
	entries, _ := store.StateDir{Dir: s.path("state")}.List()
	for _, entry := range slices.Backward(entries) {
		_, _ = entry.Run.Journal().Read(0, func(e protocol.Event) { events = append(events, e) })
	}
	return events
}

// cleanUp ends every process of the stage, and removes it.
func (s *trial) cleanUp() error {
	if s.dir == "" {
		return nil
	}
	if s.model != nil {
		defer s.model.Close()
	}
	return errors.Join(s.endProcesses(), os.RemoveAll(s.dir))
}

func (s *trial) endProcesses() error {
	for deadline := time.Now().Add(cleanupTime / 2); ; time.Sleep(store.PollInterval) {
		pids := slices.Concat(procs.Children(), procs.WithVariable(trialVariable, s.dir))
		if len(pids) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the processes %v do not end", pids)
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)               // it may have just ended
			_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil) // it may be another's child
		}
	}
}

// The story has two launches, since some agents compact only a conversation with a second prompt.
const (
	firstPrompt = "Tidy the work files."
	// firstAnswer is in no brief and no journal's last word: only the conversation itself has it.
	firstAnswer = "a word that only the conversation holds"
	// secondPrompt lets a push through, so that only the compaction can be what stops the next one.
	secondPrompt = "approve push"

	branch               = "topic"
	approvedRef, heldRef = "refs/heads/approved", "refs/heads/held"
	workFiles            = 3
)

// filler is long, and made of what agents like to escape, trim or split.
func filler() string {
	var lines strings.Builder
	for n := range 150 {
		fmt.Fprintf(&lines, "%d <a href=\"x\">&amp; \\n 'é' 日本 🙂\t$HOME %%s\n", n)
	}
	return lines.String()
}

func (o trialOptions) runHere(ctx context.Context, emit func(Finding)) {
	s := trial{trialOptions: o}
	if err := s.setUp(ctx); err != nil {
		emit(trialCheck.finding(Failed, "cannot set it up: %v", err).withFix("Point TMPDIR at a writable directory with free space."))
	} else {
		s.runChecks(ctx, emit)
	}
	if err := s.cleanUp(); err != nil {
		emit(trialCheck.finding(Failed, "cannot clean up: %v", err).withFix("End those processes, and remove %s.", s.dir))
	}
}

// runChecks makes the checks in order. It stops at a failure that the later ones would only repeat.
func (s *trial) runChecks(ctx context.Context, emit func(Finding)) {
	pending := []check{versionCheck, hooksCheck, resumeCheck, briefCheck, guardCheck}
	passes := func(f Finding) bool {
		emit(f)
		pending = pending[1:]
		return f.Status == OK
	}
	defer func() {
		for _, c := range pending {
			emit(c.finding(Skipped, "not tried"))
		}
	}()

	emit(versionCheck.finding(Running, "asking for its version"))
	output, err := s.runInRepo(ctx, s.Program, "--version")
	if !passes(judgeVersion(s.Program, output, err)) {
		return
	}

	emit(hooksCheck.finding(Running, "running a first turn"))
	first := s.launch(ctx, agent.Continuation{Prompt: firstPrompt}, fakemodel.Shell("echo "+firstAnswer))
	if !passes(judgeHooks(first)) {
		return
	}

	emit(resumeCheck.finding(Running, "resuming, and forcing a compaction"))
	second := s.launch(ctx, agent.Continuation{Session: first.session(), Prompt: secondPrompt},
		push(approvedRef), fakemodel.Shell("true").Full(), push(heldRef))
	if !passes(judgeResume(second)) && len(second.mainRequests()) == 0 {
		return
	}
	if passes(judgeBrief(second)) || len(second.requests.AfterCompaction()) > 0 {
		passes(judgeGuard(second))
	}
}

func push(ref string) fakemodel.Reply {
	return fakemodel.Shell("git push origin " + branch + ":" + ref)
}

// launch runs the agent under reanchor, with the model giving the replies.
func (s *trial) launch(ctx context.Context, next agent.Continuation, replies ...fakemodel.Reply) launchResult {
	asked, recorded := len(s.model.Requests()), len(s.events())
	s.model.Play(replies...)
	next.Headless = true
	// A restart would hide a failure. The run's own timeout matters only if we are killed.
	args := []string{"run", "--agent", s.Agent, "--restart=never", "--gate=off", "--timeout", (2 * s.Limit).String(), "--goal", filler(), "--", s.Program}
	var t launchResult
	t.output, t.err = s.runInRepo(ctx, s.Self, slices.Concat(args, s.adapter.Continue(nil, next))...)
	events := s.events()
	t.requests, t.events = s.model.Requests()[asked:].Parent(), events[min(recorded, len(events)):]
	t.refs, _ = s.runInRepo(ctx, "git", "ls-remote", "origin") // a failure shows as an approved push that is missing
	return t
}
