package procs

import "time"

// CPU is the processor time that the processes have used, with that of the children that they have
// waited for. One that has ended counts for nothing, so the total can fall: look for a change.
func CPU(pids ...int) time.Duration {
	var total time.Duration
	for _, pid := range pids {
		total += cpuTime(pid)
	}
	return total
}
