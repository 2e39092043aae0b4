package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"reanchor/internal/sys/netns"
	"reanchor/internal/sys/platform"
	"reanchor/internal/testkit/fakeagent"
	"reanchor/internal/testkit/termtest"
)

const (
	agentsVariable = "REANCHOR_TEST_AGENTS"
	// binaryVariable hands the built program to the copy of the tests that runs offline.
	binaryVariable = "REANCHOR_TEST_PROGRAM"
)

func reanchorPath() string { return os.Getenv(binaryVariable) }

func usingRealAgents() bool { return os.Getenv(agentsVariable) != "" }

// agentsDir holds a program under each agent's name.
func agentsDir() string {
	return cmp.Or(os.Getenv(agentsVariable), filepath.Join(filepath.Dir(reanchorPath()), "agents"))
}

func TestMain(m *testing.M) {
	termtest.ResetSignals()
	status, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		status = 1
	}
	os.Exit(status)
}

func runTests(m *testing.M) (status int, err error) {
	if reanchorPath() != "" {
		if err := netns.RaiseLoopback(); err != nil {
			return 0, fmt.Errorf("cannot bring up loopback: %w", err)
		}
		return m.Run(), nil
	}

	dir, err := os.MkdirTemp("", "reanchor-e2e-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv(binaryVariable, filepath.Join(dir, "reanchor")); err != nil {
		return 0, err
	}
	// Without the race detector, which would slow down every hook.
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", platform.BuildFlag, "-o", reanchorPath(), "../cmd/reanchor")
	if out, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("cannot build reanchor: %w\n%s", err, out)
	}

	if !usingRealAgents() {
		if err := fakeagent.Install(agentsDir()); err != nil {
			return 0, err
		}
	}

	again := exec.Command(os.Args[0], os.Args[1:]...)
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	if err := netns.StartInAnyBuild(again, syscall.SIGKILL); err != nil {
		fmt.Fprintf(os.Stderr, "e2e: no network namespace (%v); only their settings keep the agents offline\n", err)
		return m.Run(), nil
	}
	if err := again.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return 0, err
	}
	return again.ProcessState.ExitCode(), nil
}
