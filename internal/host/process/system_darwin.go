package process

import "golang.org/x/sys/unix"

// isZombie is false because macOS hands every orphan to launchd, never to us.
func isZombie(int) bool { return false }

// ChildrenOf lists the children of any process. One that is gone has none.
func ChildrenOf(parent int) (children []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, process := range all {
		if int(process.Eproc.Ppid) == parent {
			children = append(children, int(process.Proc.P_pid))
		}
	}
	return children
}

// hostedJob returns the agent's job. macOS gives us no orphans, so our other children are our own commands.
func hostedJob(agent int) []int { return jobUnder(agent, agent, unix.Getpgrp()) }
