package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// processesIn lists the processes whose working directory is under dir.
func processesIn(dir string) []int {
	if runtime.GOOS == "linux" {
		return slices.DeleteFunc(allProcesses(), func(pid int) bool { return !strings.HasPrefix(procLink(pid, "cwd")+"/", dir+"/") })
	}
	out, _ := exec.Command("lsof", "-t", "-a", "-d", "cwd", "+D", dir).Output() // It fails when there are none.
	var pids []int
	for field := range strings.FieldsSeq(string(out)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// procFile and procLink return "" for a process that has ended.
func procFile(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(data)
}

func procLink(pid int, name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
	return target
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc") // A partial list is enough.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func killAll(pids []int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just ended.
	}
}
