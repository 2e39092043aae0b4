package procs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/protocol"
)

// tick is the unit of times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// Subreaps reports whether Adopt works on this system.
const Subreaps = true

const hidesEnvironments = false

// Adopt makes this process the parent of its descendants' orphans. It must then reap them.
func Adopt() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot adopt orphaned processes: %w", err)
	}
	return nil
}

var bootID = sync.OnceValue(func() string {
	id, _ := readFile("/proc/sys/kernel/random/boot_id") // Start times alone are usually enough.
	prefix, _, _ := strings.Cut(string(id), "-")
	return prefix
})

var bootTime = sync.OnceValue(func() time.Time {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // every kernel that Go runs on has this clock
	return time.Now().Add(-time.Duration(uptime.Nano())).Round(tick)
})

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// readFile avoids the stat and poller calls of os.ReadFile, which would double a scan's cost.
func readFile(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	var data []byte
	var buffer [1024]byte // A larger one would grow the stack, which slows the hook.
	for {
		n, err := unix.Read(fd, buffer[:])
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return nil, &os.PathError{Op: "read", Path: path, Err: err}
		case n == 0:
			return data, nil
		default:
			data = append(data, buffer[:n]...)
		}
	}
}

func readEntry(pid int) (entry, error) {
	stat, err := readFile(procPath(pid, "stat"))
	if err != nil {
		return entry{}, err
	}
	// The name may hold spaces and brackets. The fields after it are counted from 0.
	const state, parent, session, device, threads, start, code, stack = 0, 1, 3, 4, 17, 19, 23, 25
	open, closing := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[closing+1:]))
	if open < 0 || closing < open || len(fields) <= stack {
		return entry{}, fmt.Errorf("%s is in an unknown format", procPath(pid, "stat"))
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(fields[i])
		return n
	}
	return entry{
		ProcessID: protocol.ProcessID{PID: pid, Start: bootID() + "-" + fields[start]},
		parent:    number(parent),
		session:   number(session),
		name:      string(stat[open+1 : closing]),
		started:   bootTime().Add(time.Duration(number(start)) * tick),
		ttyDevice: uint64(number(device)),
		// A process whose first thread has ended shows as a zombie while the others run.
		zombie: fields[state] == "X" || fields[state] == "Z" && number(threads) <= 1,
		// The kernel gives the code an address only once the arguments and the environment are in place.
		image: image{code: fields[code], stack: fields[stack], unloaded: fields[code] == "0" && fields[state] != "Z"},
	}, nil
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

func parseInts(texts []string) (list []int) {
	for _, text := range texts {
		if n, err := strconv.Atoi(text); err == nil {
			list = append(list, n)
		}
	}
	return list
}

func cpuTime(pid int) (total time.Duration) {
	// User and system time, then the same for waited-for children, counted from after the name.
	const first, last = 11, 14
	stat, _ := readFile(procPath(pid, "stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= last {
		return 0
	}
	for _, ticks := range parseInts(fields[first : last+1]) {
		total += time.Duration(ticks) * tick
	}
	return total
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

// scanChildren is a childLister that reads the whole process table once.
func scanChildren() func(pid int) []int {
	children := map[int][]int{}
	pids, _ := allPIDs() // Snapshot reports the error.
	for _, pid := range pids {
		if e, err := readEntry(pid); err == nil && e.parent != pid {
			children[e.parent] = append(children[e.parent], pid)
		}
	}
	return func(pid int) []int { return children[pid] }
}
