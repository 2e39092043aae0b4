package loop

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
)

func TestCaffeinateRunsOnlyWhileItIsWantedAndIsNotListed(t *testing.T) {
	dir := t.TempDir()
	stub, log, fifo := filepath.Join(dir, "caffeinate"), filepath.Join(dir, "log"), filepath.Join(dir, "fifo")
	fixture.Write(t, log, "")
	fixture.Must(t, syscall.Mkfifo(fifo, 0o600))
	fixture.Must(t, os.WriteFile(stub, []byte("#!/bin/sh\necho $$ \"$*\" >>"+log+"\nread -r _ <"+fifo+"\n"), 0o700))
	host, err := procs.Identify(os.Getpid())
	fixture.Must(t, err)

	blocker := sleepBlocker{program: stub}
	for round := range 2 {
		fixture.Must(t, errors.Join(blocker.set(true), blocker.set(true)))
		fixture.Eventually(t, "the stub to start", func() bool { return strings.Count(fixture.ReadFile(t, log), "\n") > round })
		starts := strings.Split(strings.TrimSpace(fixture.ReadFile(t, log)), "\n")
		printed, args, _ := strings.Cut(starts[round], " ")
		pid, _ := strconv.Atoi(printed)
		running, err := procs.Identify(pid)
		fixture.Must(t, err)
		listed, err := procs.Tree(procs.Scope{Host: host})
		fixture.Must(t, errors.Join(err, blocker.set(false)))
		if len(starts) != round+1 || args != "-i -w "+strconv.Itoa(host.PID) || len(listed) > 0 || procs.Alive(running) {
			t.Errorf("started %q, listed %v, still running: %v", starts, listed, procs.Alive(running))
		}
	}
}

func TestAMissingCaffeinateIsReportedOnce(t *testing.T) {
	blocker := sleepBlocker{program: filepath.Join(t.TempDir(), "caffeinate")}
	if first, second := blocker.set(true), blocker.set(true); first == nil || second != nil {
		t.Errorf("the errors are %v and %v", first, second)
	}
}
