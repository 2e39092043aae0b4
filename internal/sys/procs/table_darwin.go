package procs

import (
	"cmp"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"reanchor/protocol"
)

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

// parentPIDs maps each process to its parent.
func parentPIDs() map[int]int {
	parents := map[int]int{}
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // Snapshot reports the error.
	for i := range table {
		parents[int(table[i].Proc.P_pid)] = int(table[i].Eproc.Ppid)
	}
	return parents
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
