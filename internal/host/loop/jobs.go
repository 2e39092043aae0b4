package loop

import (
	"cmp"

	"reanchor/internal/host/policy"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// jobsOf groups processes under their topmost ancestors among them. A parent must come before its children.
func jobsOf(live []protocol.Process) (jobs []policy.Job) {
	jobOf := map[int]int{} // the index in jobs, by pid
	for _, p := range live {
		i, found := jobOf[cmp.Or(p.Ancestor, p.Parent)]
		if !found {
			i, jobs = len(jobs), append(jobs, policy.Job{ID: p.ProcessID, Started: p.Started})
		}
		jobOf[p.PID] = i
		jobs[i].CPU += procs.CPU(p.PID)
		jobs[i].Listens = jobs[i].Listens || len(p.Ports) > 0
	}
	return jobs
}
