package procs

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"reanchor/protocol"
)

// addPorts fills in listening TCP ports. The socket tables are slow to read, so each network
// namespace's is read once, and only for a process that holds a socket.
func addPorts(ctx context.Context, processes []protocol.Process) error {
	tables := map[string]map[string]int{}
	for i := range processes {
		if err := ctx.Err(); err != nil {
			return err
		}
		p := &processes[i]
		held := socketInodes(p.PID)
		if len(held) == 0 {
			continue
		}
		namespace, _ := os.Readlink(procPath(p.PID, "ns/net"))
		if tables[namespace] == nil {
			tables[namespace] = listeningPorts(p.PID)
		}
		for _, inode := range held {
			if port, ok := tables[namespace][inode]; ok {
				p.Ports = append(p.Ports, port)
			}
		}
		slices.Sort(p.Ports)
		p.Ports = slices.Compact(p.Ports)
	}
	return nil
}

// socketInodes lists the inodes of a process's sockets.
func socketInodes(pid int) (inodes []string) {
	fds, _ := dirNames(procPath(pid, "fd"))
	for _, fd := range fds {
		target, _ := os.Readlink(procPath(pid, "fd/"+fd))
		if inode, ok := strings.CutPrefix(target, "socket:["); ok {
			inodes = append(inodes, strings.TrimSuffix(inode, "]"))
		}
	}
	return inodes
}

// listeningPorts maps inodes to ports in a process's network namespace. It is nil if the process has ended.
func listeningPorts(pid int) map[string]int {
	const address, state, inode, listening = 1, 3, 9, "0A"
	four, err := readFile(procPath(pid, "net/tcp"))
	if err != nil {
		return nil
	}
	six, _ := readFile(procPath(pid, "net/tcp6")) // missing where IPv6 is off
	ports := map[string]int{}
	for line := range strings.Lines(string(four) + string(six)) {
		fields := strings.Fields(line)
		if len(fields) <= inode || fields[state] != listening {
			continue
		}
		_, hex, _ := strings.Cut(fields[address], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
			ports[fields[inode]] = int(port)
		}
	}
	return ports
}
