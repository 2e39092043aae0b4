package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/setup/fakemodel"
)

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

func (o trialOptions) run(ctx context.Context, emit func(Finding)) {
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
