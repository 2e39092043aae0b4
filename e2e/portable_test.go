package e2e

import (
	"debug/buildinfo"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/sys/platform"
	"reanchor/internal/testkit/fixture"
)

func TestContractProgramLinksGopsutilOnlyInThePortableBuild(t *testing.T) {
	info, err := buildinfo.ReadFile(reanchorPath())
	fixture.Must(t, err)
	linked := slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return strings.Contains(m.Path, "/gopsutil") })
	if linked != platform.Portable {
		t.Errorf("the program links gopsutil: %v, but the tests are portable: %v", linked, platform.Portable)
	}
}
