package doctor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// resolveShims gives the agent's own program and a PATH on which it runs with any home. A version
// manager's shim finds its versions through the person's home, and may set their keys on the way,
// so the manager is asked beforehand.
func resolveShims(ctx context.Context, limit time.Duration, program string) (own, path string) {
	path = os.Getenv("PATH")
	for _, helper := range []string{"git", "node"} {
		if shim, err := exec.LookPath(helper); err == nil {
			if own := shimTarget(ctx, limit, shim); own != shim {
				path = filepath.Dir(own) + string(filepath.ListSeparator) + path
			}
		}
	}
	return shimTarget(ctx, limit, program), path
}

// shimTarget gives the program that a shim stands for, and any other program as it is.
func shimTarget(ctx context.Context, limit time.Duration, program string) string {
	target, _ := filepath.EvalSymlinks(program) // without one, the path alone tells
	if filepath.Base(filepath.Dir(program)) != "shims" && filepath.Base(target) != "volta-shim" {
		return program
	}
	for _, m := range []struct{ name, verb string }{
		{"mise", "which"}, {"asdf", "which"}, {"volta", "which"}, {"nodenv", "which"}, {"proto", "bin"},
	} {
		if !strings.Contains(program+target, m.name) {
			continue
		}
		// A manager that is not on PATH is what its shims link to, or is in the bin beside them.
		managers := []string{m.name, filepath.Join(filepath.Dir(target), m.name), filepath.Join(filepath.Dir(program), "..", "bin", m.name)}
		for _, manager := range managers {
			if own, err := runHere(ctx, limit, manager, m.verb, filepath.Base(program)); err == nil && filepath.IsAbs(own) {
				return own
			}
		}
	}
	return program
}
