package supervisor

import (
	"os"

	"reanchor/internal/host"
	"reanchor/internal/store"
)

// farewell tells the person what they must know once the terminal is theirs again.
func (j *job) farewell(status int) {
	if j.launch == (store.Launch{}) {
		return
	}
	defer os.RemoveAll(j.launch.Dir)
	for _, line := range j.parting().Lines(j.launch, status) {
		host.Warnf("%s", line)
	}
}

func (j *job) parting() (p host.ExitSummary) {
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
