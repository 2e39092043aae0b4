package procs

import (
	"bytes"
	"strings"
	"time"
)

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
