//go:build !linux || portable

package procs

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/sys/spawn"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// On macOS, gopsutil cannot list open files, and runs lsof once for each process to find its ports.

// OpenFiles lists the paths that the processes have open, as far as they can be read.
func OpenFiles(pids ...int) (paths []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	output, _ := lsof(ctx, text.Map(pids, strconv.Itoa)) // A partial list is still useful.
	for line := range strings.SplitSeq(output, "\n") {
		if path, isName := strings.CutPrefix(line, "n"); isName {
			paths = append(paths, unescape(path))
		}
	}
	return paths
}

// unescape undoes the escapes with which lsof prints a backslash, and each byte that the locale cannot print.
func unescape(name string) string {
	if plain, err := strconv.Unquote(`"` + strings.ReplaceAll(name, `"`, `\"`) + `"`); err == nil {
		return plain
	}
	return name
}

// addPorts fills in listening TCP ports.
func addPorts(ctx context.Context, processes []protocol.Process) error {
	pids := text.Map(processes, func(p protocol.Process) string { return strconv.Itoa(p.PID) })
	output, err := lsof(ctx, pids, "-a", "-iTCP", "-sTCP:LISTEN")
	ports := parseLsofPorts(output)
	for i := range processes {
		processes[i].Ports = ports[processes[i].PID]
	}
	return err
}

// lsof returns the fields that name the processes' open files.
func lsof(ctx context.Context, pids []string, selection ...string) (string, error) {
	if len(pids) == 0 {
		return "", nil
	}
	program, err := exec.LookPath("/usr/sbin/lsof") // where macOS has it, which may not be on PATH
	if err != nil {
		program = "lsof"
	}
	var out strings.Builder
	args := append(selection, "-nP", "-Fn", "-p", strings.Join(pids, ","))
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout = &out
	err = spawn.Run(cmd)
	if cmd.ProcessState != nil && cmd.ProcessState.ExitCode() == 1 {
		err = nil // A process has ended or has no such file. The others are still listed.
	}
	return out.String(), err
}

// parseLsofPorts reads the output of `lsof -Fn` for listening sockets, and returns the sorted ports of each pid.
func parseLsofPorts(output string) map[int][]int {
	ports := map[int][]int{}
	var pid int
	for line := range strings.SplitSeq(output, "\n") {
		if number, isProcess := strings.CutPrefix(line, "p"); isProcess {
			pid, _ = strconv.Atoi(number) // Nobody asks for pid 0.
		} else if address, isName := strings.CutPrefix(line, "n"); isName {
			if port, err := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:]); err == nil {
				ports[pid] = slices.Compact(slices.Sorted(slices.Values(append(ports[pid], port))))
			}
		}
	}
	return ports
}
