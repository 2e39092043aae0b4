package probe

import (
	"cmp"
	"slices"
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// Job is a process together with those that it started, such as a server and its workers. It has the ports of them all.
type Job struct {
	protocol.Process
	Others []int  // the pids of the rest, those that listen first
	Task   string // its name as a background task of the agent's
}

// Jobs groups processes, which must be oldest first. Workers that share a port are one job even without their parent.
func Jobs(processes []protocol.Process) (jobs []Job) {
	jobOf := map[int]int{} // by pid
	for _, p := range processes {
		i, isChild := jobOf[parentOf(p)]
		// A child on a terminal of its own is a window of tmux or the like.
		if !isChild || p.Terminal != "" && p.Terminal != jobs[i].Terminal {
			i = slices.IndexFunc(jobs, func(job Job) bool { return len(p.Ports) > 0 && slices.Contains(job.Ports, p.Ports[0]) })
		}
		switch {
		case i < 0:
			i, jobs = len(jobs), append(jobs, Job{Process: p})
		case len(p.Ports) > 0:
			jobs[i].Ports = slices.Compact(slices.Sorted(slices.Values(slices.Concat(jobs[i].Ports, p.Ports))))
			jobs[i].Others = slices.Insert(jobs[i].Others, 0, p.PID)
		default:
			jobs[i].Others = append(jobs[i].Others, p.PID)
		}
		jobOf[p.PID] = i
	}
	return jobs
}

func parentOf(p protocol.Process) int { return cmp.Or(p.Ancestor, p.Parent) }

// WithoutRepeats returns the live jobs, and the rest of a so that nothing is named twice: as a command and as a
// process, or as a process and as its child.
func (a Activity) WithoutRepeats() (jobs []Job, rest Activity) {
	jobs, rest = Jobs(a.Processes), a
	rest.Running, rest.CutOff = slices.Clone(a.Running), slices.Clone(a.CutOff)
	for i, job := range jobs {
		for _, commands := range []*[]state.Command{&rest.Running, &rest.CutOff} {
			// A command that was cut off in the foreground stays listed, because the agent never got its result.
			n := slices.IndexFunc(*commands, func(c state.Command) bool { return (commands == &rest.Running || c.Background) && runs(c, job.Process) })
			if n >= 0 {
				jobs[i].Task = (*commands)[n].Task
				*commands = slices.Delete(*commands, n, n+1)
				break
			}
		}
	}
	reported := slices.Concat(a.CutOff, a.Finished)
	rest.Ended = slices.DeleteFunc(slices.Clone(a.Ended), func(p state.EndedProcess) bool {
		return a.isPartOfAnother(p) || slices.ContainsFunc(reported, func(c state.Command) bool { return runs(c, p.Process) })
	})
	return jobs, rest
}

// isPartOfAnother reports whether the end of p adds nothing to what is said of its parent.
func (a Activity) isPartOfAnother(p state.EndedProcess) bool {
	if slices.ContainsFunc(a.Processes, func(live protocol.Process) bool { return live.PID == parentOf(p.Process) }) {
		return true
	}
	i := slices.IndexFunc(a.Ended, func(other state.EndedProcess) bool { return other.PID == parentOf(p.Process) })
	return i >= 0 && (p.Exit == nil || p.Stopped || a.Ended[i].Stopped) // A daemon that crashes has outlived its parent.
}

// runs reports whether p is the process of a command. A shell may have replaced itself with the command's last program.
func runs(c state.Command, p protocol.Process) bool {
	const clockSlack = 2 * time.Second // The system gives the start of a process only roughly.
	if !p.Started.IsZero() && p.Started.Add(clockSlack).Before(c.Time) {
		return false
	}
	return c.Text == p.Command || shell.Starts(c.Text, p.Command)
}
