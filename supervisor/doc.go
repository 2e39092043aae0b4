// Package supervisor keeps an agent running. [Run] starts one, [Resume] takes up a run that has
// ended, and [Attach] shows one that is under way.
//
// # Processes
//
//	at a terminal:            terminal <-> client <-> host <-> agent
//	detached or unattended:   terminal <-> viewer <-> keeper <-> host <-> agent
//	without a PTY:            host <-> agent, with a sentinel beside them
//
// The first on each line is the process that the person started. The others of ours are helpers:
// this program again, entered through [Host] (helper.go) and joined by a link (message.go).
//
//   - The host (host.go) is the agent's parent. It starts, signals and waits for it. What differs
//     with and without a PTY is its seat (ptyhost.go, direct.go).
//   - The client (client.go) relays between the person's terminal and the PTY.
//   - The keeper (keeper.go, stage.go) stands in for the client in a run that outlives its terminal.
//   - A viewer (viewer.go) shows a keeper's run, and may come and go. Its rescuer restores the
//     terminal if it is killed.
//   - The sentinel (sentinel.go) ends the agent of a host without a PTY if that host is killed.
//
// Two more names are not processes. The shift (shift.go) is the host's loop over one launch: it
// carries out the restarts, waits and ends that package night decides on. The lookout (lookout.go)
// runs wherever the output passes, reads the screen of an agent without hooks, and types its briefs.
//
// # Where to start
//
// Read step in state.go, which is every decision on the agent's process, and then shift.work.
// The host reaches the machine only through its clock, processes.go and prober.go, which the tests
// in loop_*_test.go replace. A launch goes from run.go through job.go, prepare.go (its plan) and
// start.go to the host, and ends in conclude.go and farewell.go.
package supervisor
