package procs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/protocol"
)

// tick is the unit of times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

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
		image: image{program: fields[code], data: fields[stack], unloaded: fields[code] == "0" && fields[state] != "Z"},
	}, nil
}

// parentPIDs maps each process to its parent.
func parentPIDs() map[int]int {
	parents := map[int]int{}
	pids, _ := allPIDs() // Snapshot reports the error.
	for _, pid := range pids {
		if e, err := readEntry(pid); err == nil {
			parents[pid] = e.parent
		}
	}
	return parents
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

func parseInts(texts []string) (list []int) {
	for _, text := range texts {
		if n, err := strconv.Atoi(text); err == nil {
			list = append(list, n)
		}
	}
	return list
}
