package procs

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"reanchor/internal/text"
	"reanchor/protocol"
)

const Subreaps = false

const hidesEnvironments = true

// Adopt does nothing: macOS gives every orphan to launchd.
func Adopt() error { return nil }

func readEntry(pid int) (entry, error) {
	const zombie = 5 // SZOMB
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, err
	}
	started := time.Unix(info.Proc.P_starttime.Unix())
	session, _ := unix.Getsid(pid) // a zombie has none
	return entry{
		ProcessID: protocol.ProcessID{PID: pid, Start: strconv.FormatInt(started.UnixMicro(), 10)},
		parent:    int(info.Eproc.Ppid),
		session:   session,
		name:      unix.ByteSliceToString(info.Proc.P_comm[:]),
		started:   started,
		ttyDevice: uint64(uint32(info.Eproc.Tdev)),
		zombie:    info.Proc.P_stat == zombie,
	}, nil
}

func allPIDs() ([]int, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(table))
	for i := range table {
		pids[i] = int(table[i].Proc.P_pid)
	}
	return pids, err
}

// childLister makes one system call, however many processes there are.
func childLister() func(pid int) []int {
	children := map[int][]int{}
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // Snapshot reports the error.
	for i := range table {
		if pid, parent := int(table[i].Proc.P_pid), int(table[i].Eproc.Ppid); pid != parent {
			children[parent] = append(children[parent], pid)
		}
	}
	return func(pid int) []int { return children[pid] }
}

func arguments(pid int) []string {
	args, _ := argsAndEnv(pid)
	return args
}

func environment(pid int) []string {
	_, env := argsAndEnv(pid)
	return env
}

// envFilter rules out other users' processes, which are most of them.
func envFilter([]string) func(pid int) bool {
	own := map[int]bool{}
	table, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for i := range table {
		own[int(table[i].Proc.P_pid)] = true
	}
	return func(pid int) bool { return err != nil || own[pid] }
}

// argsAndEnv parses a count, the executable's path, padding, the arguments and then the environment.
func argsAndEnv(pid int) (args, env []string) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	list := strings.Split(strings.Trim(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(data)), len(list))
	return list[:count], list[count:]
}

// workingDir would need libproc, and so cgo.
func workingDir(int) string { return "" }

func terminal(e entry) string {
	const ptyMajor = 16
	if unix.Major(e.ttyDevice) != ptyMajor {
		return ""
	}
	return fmt.Sprintf("/dev/ttys%03d", unix.Minor(e.ttyDevice))
}

func addPorts(ctx context.Context, processes []protocol.Process) error {
	if len(processes) == 0 {
		return nil
	}
	pids := text.Map(processes, func(p protocol.Process) string { return strconv.Itoa(p.PID) })
	output, err := lsof(ctx, pids, "-a", "-iTCP", "-sTCP:LISTEN")
	ports := parseLsofPorts(output)
	for i := range processes {
		processes[i].Ports = ports[processes[i].PID]
	}
	return err
}

// usage is struct rusage_info_v1. Its times are in ticks of the machine's clock.
type usage struct {
	_                      [16]byte
	user, system           uint64
	_                      [8]uint64
	childUser, childSystem uint64
	_                      [4]uint64
}

// cpuTime makes the call behind libproc's proc_pid_rusage, since the library needs cgo.
func cpuTime(pid int) time.Duration {
	const pidRusage, version = 9, 1
	var u usage
	if _, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, pidRusage, uintptr(pid), version, 0, uintptr(unsafe.Pointer(&u)), 0); errno != 0 {
		return 0
	}
	return time.Duration(float64(u.user+u.system+u.childUser+u.childSystem) / ticksPerSecond() * float64(time.Second))
}

func ticksPerSecond() float64 {
	usual := uint64(time.Second)
	if runtime.GOARCH == "arm64" {
		usual = 24_000_000
	}
	stated, _ := unix.SysctlUint64("hw.tbfrequency")
	return float64(cmp.Or(stated, usual))
}
