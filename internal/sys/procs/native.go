//go:build linux && !portable

package procs

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"reanchor/protocol"
)

// Adopt makes this process the parent of its descendants' orphans. It must then reap them.
func Adopt() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot adopt orphaned processes: %w", err)
	}
	return nil
}

func allPIDs() ([]int, error) {
	list, err := dirNames("/proc")
	return parseInts(list), err
}

// childLister returns a function that lists children, from the kernel's own lists if it has them.
func childLister() func(pid int) []int {
	self := os.Getpid()
	if _, err := os.Stat(procPath(self, "task/"+strconv.Itoa(self)+"/children")); err != nil {
		return scanChildren()
	}
	return func(pid int) (children []int) {
		threads, _ := dirNames(procPath(pid, "task")) // a process that has ended has no children
		for _, thread := range threads {
			list, _ := readFile(procPath(pid, "task/"+thread+"/children"))
			children = append(children, parseInts(strings.Fields(string(list)))...)
		}
		return children
	}
}

func arguments(pid int) []string   { return readStrings(procPath(pid, "cmdline")) }
func environment(pid int) []string { return readStrings(procPath(pid, "environ")) }

// envFilter returns a test that rules out most processes with one read into a reused buffer.
func envFilter(markers []string) func(pid int) bool {
	buffer := make([]byte, 64<<10)
	return func(pid int) bool {
		fd, err := unix.Open(procPath(pid, "environ"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return false
		}
		defer func() { _ = unix.Close(fd) }()
		n, err := unix.Read(fd, buffer)
		return err != nil || n == len(buffer) ||
			slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(buffer[:n], []byte(marker)) })
	}
}

// readStrings returns nil for an ended process, or another user's.
func readStrings(path string) []string {
	data, _ := readFile(path)
	data = bytes.TrimRight(data, "\x00")
	if len(data) == 0 {
		return nil
	}
	return strings.Split(string(data), "\x00")
}

func imageOf(e entry) image { return e.image }

// Executable returns the path that a process was started from, and one that has its content even if the file is deleted.
func Executable(pid int) (path, content string) {
	content = procPath(pid, "exe")
	path, _ = os.Readlink(content)
	return path, content
}

func workingDir(pid int) string {
	dir, _ := os.Readlink(procPath(pid, "cwd"))
	return dir
}

func terminal(e entry) string {
	const ptsMajor = 136
	if unix.Major(e.ttyDevice) == ptsMajor {
		return "/dev/pts/" + strconv.Itoa(int(unix.Minor(e.ttyDevice)))
	}
	// A sandboxed command reads a terminal that is not its controlling one.
	if input, _ := os.Readlink(procPath(e.PID, "fd/0")); strings.HasPrefix(input, "/dev/pts/") {
		return strings.TrimSuffix(input, " (deleted)")
	}
	return ""
}

func dirNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// OpenFiles lists the paths that the processes have open, as far as they can be read.
func OpenFiles(pids ...int) (paths []string) {
	for _, pid := range pids {
		fds, _ := dirNames(procPath(pid, "fd"))
		for _, fd := range fds {
			if path, err := os.Readlink(procPath(pid, "fd/"+fd)); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// addPorts fills in listening TCP ports. Socket tables are slow to read, so it reads one per network namespace,
// and only for a process that holds a socket.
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

func socketInodes(pid int) (inodes []string) {
	for _, path := range OpenFiles(pid) {
		if inode, ok := strings.CutPrefix(path, "socket:["); ok {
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
