package supervisor

import (
	"os"
	"slices"
	"time"

	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/work/probe"
)

// maxUnusedTime is how long a screen may have been open, with no hook run, and simply not been used.
const maxUnusedTime = 30 * time.Second

// farewell tells the person what they must know once the terminal is theirs again.
func (j *job) farewell(status int) {
	if j.launch == (store.Launch{}) {
		return
	}
	defer os.RemoveAll(j.launch.Dir)
	for _, line := range j.parting().Lines(j.launch, status) {
		Warnf("%s", line)
	}
}

// ExitSummary is what a farewell must know of the launch.
type ExitSummary struct {
	// HookedAgent names the agent, if our hooks are expected to run in it.
	HookedAgent string
	// ExpectsHooks is set if they run without the person typing anything.
	ExpectsHooks bool
	// WithoutHooks is what it went without, if they did not.
	WithoutHooks string
}

func (j *job) parting() (p ExitSummary) {
	if j.hooked {
		p.HookedAgent = j.adapter.Name()
	}
	p.WithoutHooks = "it got no brief after any reset"
	if j.typesBriefs() {
		p.WithoutHooks = "it had no guard and no gate, and got a brief only after a compaction that its screen showed"
	}
	p.ExpectsHooks = !j.invocation.LateHooks || j.invocation.Headless || j.invocation.Prompt != ""
	return p
}

func (p ExitSummary) Lines(launch store.Launch, status int) (lines []string) {
	subject, err := probe.OfLaunch(launch)
	if err != nil {
		return []string{err.Error()}
	}
	s := subject.State
	if p.HookedAgent != "" && !s.HookSeen && (p.ExpectsHooks || time.Since(s.Began) > maxUnusedTime) && status == 0 {
		lines = append(lines, "our hooks did not run in "+p.HookedAgent+", so "+p.WithoutHooks+". Check that its settings do not turn hooks off, and that it is up to date")
	}
	return slices.Concat(lines, s.Warnings, report.FinalOf(subject).ExitSummary(time.Now()))
}
