package procs

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/sys/spawn"
	"reanchor/internal/text"
)

// OpenFiles lists the paths that the processes have open, as far as they can be read.
func OpenFiles(pids ...int) (paths []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	output, _ := lsof(ctx, text.Map(pids, strconv.Itoa)) // A partial list is still useful.
	for line := range strings.SplitSeq(output, "\n") {
		if path, isName := strings.CutPrefix(line, "n"); isName {
			paths = append(paths, path)
		}
	}
	return paths
}

// lsof returns the fields that name the processes' open files.
func lsof(ctx context.Context, pids []string, selection ...string) (string, error) {
	var out strings.Builder
	args := append(selection, "-nP", "-Fn", "-p", strings.Join(pids, ","))
	cmd := exec.CommandContext(ctx, "/usr/sbin/lsof", args...)
	cmd.Stdout = &out
	err := spawn.Run(cmd)
	if cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == 1 {
		err = nil // A process has ended or has no such file. The others are still listed.
	}
	return out.String(), err
}
