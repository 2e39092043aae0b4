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
	var out strings.Builder
	lsof := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nP", "-Fn", "-p", strings.Join(text.Map(pids, strconv.Itoa), ","))
	lsof.Stdout = &out
	_ = spawn.Run(lsof) // It fails if one of the processes has ended, and still lists the others.
	for line := range strings.SplitSeq(out.String(), "\n") {
		if path, isName := strings.CutPrefix(line, "n"); isName {
			paths = append(paths, path)
		}
	}
	return paths
}
