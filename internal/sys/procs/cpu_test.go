package procs

import (
	"bufio"
	"os/exec"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestCPUCountsChildrenThatWereWaitedFor(t *testing.T) {
	// The child spins until the system ends it, at one second of processor time.
	parent := exec.Command("sh", "-c", `sh -c 'ulimit -c 0; ulimit -t 1; while :; do :; done'; echo; read x`)
	input, err := parent.StdinPipe()
	fixture.Must(t, err)
	output, err := parent.StdoutPipe()
	fixture.Must(t, err)
	fixture.Must(t, parent.Start())
	_, err = bufio.NewReader(output).ReadByte()
	fixture.Must(t, err)

	pid := parent.Process.Pid
	if used := CPU(pid, -1).Seconds(); used < 0.5 || used > 5 {
		t.Errorf("%g s, want about 1", used)
	}
	input.Close()
	_ = parent.Wait()
	if used := CPU(pid); used != 0 {
		t.Errorf("%s for a process that has ended", used)
	}
}
