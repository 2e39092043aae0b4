package supervisor

import (
	"fmt"
	"strings"
	"testing"

	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

const (
	twoTasks   = "- [ ] Write the lexer\n- [ ] Write the parser\n"
	doesTask   = "Do the one task"
	doesReview = "Review the work"
)

var taskFlags = []string{"--tasks=TODO.md", "--verify=make test"}

// ticksAll is a script that ticks every box, whether or not it has done the work.
func ticksAll(a *fakeProcess) {
	fixture.Write(a.l, "TODO.md", strings.ReplaceAll(twoTasks, "[ ]", "[x]"))
	works(a)
}

func TestRoundsGoOnUntilTheCheckPasses(t *testing.T) {
	for flag, next := range map[string]string{"--fresh=false": "--resume session0 -- [reanchor] The user's check", "--fresh": "!--resume"} {
		inLoop(t, func(l *loopTest) {
			l.scripts = []script{works}
			l.passes = func(string) bool { return len(l.agents) == 3 }
			l.headless("--until=make test", flag).want(0, "waiting for `make test`", "fails after 2 rounds")
			l.wantStarts("", next, next)
		})
	}
}

func TestVerifyDecidesTheStatus(t *testing.T) {
	for passes, status := range map[bool]int{true: 0, false: policy.ExitUnmet} {
		inLoop(t, func(l *loopTest) {
			l.scripts, l.passes = []script{works}, func(string) bool { return passes }
			l.headless("--verify=make test").want(status)
		})
	}
}

func TestEachTaskGetsASessionAndThenTheReviewer(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		fixture.Write(t, "TODO.md", twoTasks)
		l.scripts = []script{ticksAll, func(a *fakeProcess) {
			fixture.WantText(t, fixture.ReadFile(t, "TODO.md"), "[x] Write the lexer", "[ ] Write the parser")
			works(a)
		}, crashes, works}
		l.headless(append(taskFlags, "--review", "--until=make e2e")...).want(0, "task 1 of 2", "task 2 of 2", "reviews the work")
		l.wantStarts(doesTask, doesTask, doesReview, "--resume session2 -- [reanchor] "+doesReview)
		fixture.WantText(t, fixture.ReadFile(t, "TODO.md"), "![ ]")
		fixture.WantText(t, fmt.Sprint(l.effects), "make test exits 0", "make test exits 0", "make e2e exits 0")
		if ended := l.recorded(protocol.ReviewEnded); len(ended) != 1 || ended[0].Reason != protocol.Met {
			t.Errorf("the review ended with %+v", ended)
		}
	})
}

func TestAFailingTaskStaysOpenAndIsResumed(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		fixture.Write(t, "TODO.md", twoTasks)
		l.scripts, l.passes = []script{ticksAll}, func(string) bool { return false }
		l.headless(append(taskFlags, "--max-rounds=2", "--review")...).want(policy.ExitUnmet, "task 1 of 2 stays open")
		fixture.WantText(t, fixture.ReadFile(t, "TODO.md"), "![x]")
		fixture.WantText(t, l.journal(), "!review_began")

		l.scripts, l.passes = []script{works}, nil
		l.resume(Options{Flags: []string{"--review=false"}}).want(0, "task 1 of 2", "task 2 of 2")
		fixture.WantText(t, fixture.ReadFile(t, "TODO.md"), "![ ]")
	})
}

func TestAnInterruptedReviewIsResumed(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{works, crashes, works}
		l.headless("--review", "--max-restarts=0").want(killed, "the review did not finish")
		l.resume(Options{}).want(0)
		l.wantStarts("", doesReview, doesReview)
	})
}

func TestTasksOnAScreenEndEachProcess(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		fixture.Write(t, "TODO.md", twoTasks)
		l.scripts = []script{func(a *fakeProcess) { works(a); a.hang() }}
		l.onScreen(append(taskFlags, "--review")...).want(0)
		l.wantStarts(doesTask, doesTask, doesReview)
	})
}

func TestWhatIsRefusedBeforeAnyStart(t *testing.T) {
	for printed, c := range map[string]struct {
		flags, command []string
		status         int
	}{
		"no command to run":               {nil, nil, process.ExitFault},
		"unknown flag":                    {[]string{"--shove"}, []string{"tool"}, process.ExitFault},
		"nothing was not found":           {nil, []string{"nothing"}, process.ExitNotFound},
		"must be an executable":           {nil, []string{"./TODO.md"}, process.ExitNotExecutable},
		"only for an agent that it knows": {taskFlags, []string{"tool"}, process.ExitFault},
		"only when --verify passes":       {taskFlags[:1], []string{"claude", "-p"}, process.ExitFault},
		"--bare turns hooks off":          {taskFlags, []string{"claude", "-p", "--bare"}, process.ExitFault},
		"it cannot resume one":            {taskFlags, []string{"claude", "-p", "--resume", "00000000-0000-4000-8000-000000000001"}, process.ExitFault},
		"works only with --tasks":         {[]string{"--keep-going"}, []string{"claude", "-p"}, process.ExitFault},
		"needs a git repository":          {append(taskFlags, "--keep-going"), []string{"claude", "-p"}, process.ExitFault},
		"--protect needs a path":          {[]string{"--protect="}, []string{"claude", "-p"}, process.ExitFault},
		"there is no file":                {[]string{"--tasks=missing.md", "--verify=true"}, []string{"claude", "-p"}, process.ExitFault},
	} {
		inLoop(t, func(l *loopTest) {
			fixture.Write(t, "TODO.md", twoTasks)
			l.run(c.flags, c.command...).want(c.status, printed)
			l.wantStarts()
		})
	}
}

func TestAnUnattendedLaunchWarnsOfWhatWillBeHeld(t *testing.T) {
	for flag, printed := range map[string]string{"--guard=on": "add --allow push", "--allow=push": "!--allow push", "--forbid=push": "--forbid push denies"} {
		inLoop(t, func(l *loopTest) {
			l.scripts = []script{works}
			l.run([]string{flag}, "claude", "-p", "fix it and push").want(0, printed)
		})
	}
}
