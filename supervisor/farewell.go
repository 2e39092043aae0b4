package supervisor

import (
	"reanchor/internal/host"
)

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
