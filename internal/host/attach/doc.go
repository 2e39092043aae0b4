// Package attach connects the host, which is the agent's parent, to a terminal. [Start] picks one of
// three arrangements of processes, and [Attach] joins a run of the second kind later:
//
//	at a terminal:       terminal <-> client <-> host <-> agent
//	-d or --unattended:  terminal <-> attach client <-> attach server <-> host <-> agent
//	without a PTY:       host <-> agent, with a watchdog beside them
//
// The person starts the first process of ours on each line. The others are helpers: this program
// again, entered through [Host] and connected by package link.
//
//   - The host runs package loop, on a PTY (ptyhost.go) or on its own streams (direct.go).
//   - The client (client.go) relays between the terminal and the PTY. It holds the PTY's master, so
//     the agent's input and output do not pass through the host.
//   - The attach server (server.go, hub.go) takes the client's place in a run that outlives its
//     terminal. It always reads the agent's output, and sends it to at most one attach client.
//   - An attach client (attach.go) shows such a run, and may come and go. The process that started
//     the run is the first. A rescuer process restores the terminal if the attach client is killed.
//   - The watchdog (direct.go) restores the terminal of a host without a PTY if that host is killed.
//
// Every host also has a cleaner (package spawn), which ends the agent and the host's commands if the
// host is killed. Whichever process the output passes through also feeds it to package screen.
package attach
