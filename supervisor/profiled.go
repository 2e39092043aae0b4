package supervisor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent/profile"
	"reanchor/internal/agent/registry"
	"reanchor/internal/host"
)

// findProfile looks for the one that --agent or the command's name chooses.
func (j *job) findProfile(chosen string) error {
	if j.adapter != nil && (j.invocation.Passthrough || j.invocation.Headless) {
		return nil
	}
	found, warnings, err := profile.Find(cmp.Or(chosen, filepath.Base(j.command[0])), j.worktree)
	for _, warning := range warnings {
		host.Warnf("%s", warning)
	}
	j.profile = found
	switch {
	case err != nil && j.adapter != nil:
		host.Warnf("%v", err) // It would only stand in for the hooks.
	case err != nil:
		return fmt.Errorf("%w; mend the profile or move it away", err)
	case found == nil && chosen != "" && j.adapter == nil:
		names := slices.Compact(slices.Sorted(slices.Values(append(registry.Names(), profile.Names(j.worktree)...))))
		return fmt.Errorf("unknown agent %q; use one of %s, or write a profile for it", chosen, strings.Join(names, ", "))
	}
	return nil
}

func (j *job) watching() host.ScreenConfig {
	return host.ScreenConfig{Profile: j.profile, Fallback: j.adapter != nil, Prompt: j.invocation.Prompt, LateHooks: j.invocation.LateHooks}
}

// profileName is empty for a known agent, whose own name finds its profile.
func (j *job) profileName() string {
	if j.profile == nil || j.adapter != nil {
		return ""
	}
	return j.profile.Name
}

// withoutHooks says what becomes of a known agent's briefs.
func (j *job) withoutHooks() string {
	if j.typesBriefs() {
		return "gets no guard and no gate, and its brief is typed once it is idle after a compaction"
	}
	return "gets no brief after a reset"
}

func (j *job) typesBriefs() bool { return j.profile.TypesBrief() && j.config.PTY != "never" }
