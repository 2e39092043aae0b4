package fakeagent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Install builds the fake agent into dir, under the name of each agent.
func Install(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	program := filepath.Join(dir, "fake-agent")
	// Without the race detector, which would slow down every start.
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", program, "reanchor/internal/testkit/fakeagent/program")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the fake agent: %w\n%s", err, out)
	}
	for name := range dialects() {
		if err := os.Link(program, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
