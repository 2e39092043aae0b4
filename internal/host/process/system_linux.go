package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// isZombie reports whether our child pid has ended, and leaves it to be waited for.
func isZombie(pid int) bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return err == nil && info.Signo != 0
}

// ChildrenOf lists the children of any process. One that is gone has none.
func ChildrenOf(parent int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, path := range lists {
		list, _ := os.ReadFile(path)
		for field := range strings.FieldsSeq(string(list)) {
			if pid, err := strconv.Atoi(field); err == nil {
				children = append(children, pid)
			}
		}
	}
	return children
}

// hostedJob returns the agent's job and the orphans adopted from it. Our own commands are also in our group
// just after their fork, so it holds ForkLock, which they release only after leaving the group.
func hostedJob(agent int) []int {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return jobUnder(os.Getpid(), agent, syscall.Getpgrp())
}
