package procs

import (
	"strings"
	"testing"
)

func TestAHiddenEnvironmentIsReadFromBelow(t *testing.T) {
	processes := map[int]struct {
		parent, session int
		env             string
	}{
		10: {launchd, 9, ""}, 11: {10, 9, ""}, 12: {11, 9, "RUN=1"}, // a script, its subshell and its server
		20: {launchd, 20, ""}, 21: {20, 21, "RUN=1"}, // a terminal, and an agent in it
		30: {launchd, launchd, ""}, 31: {30, launchd, "RUN=1"}, // two applications
		40: {launchd, 40, ""}, 41: {40, 40, "OWN=1"}, 42: {41, 40, "RUN=1"}, // a job's script, reanchor and its agent
		50: {launchd, 49, ""}, 51: {50, 49, ""}, // a script that sleeps
	}
	table := processTable{
		environment: func(pid int) []string { return strings.Fields(processes[pid].env) },
		session:     func(pid int) int { return processes[pid].session },
		children: func(parent int) (pids []int) {
			for pid, p := range processes {
				if p.parent == parent {
					pids = append(pids, pid)
				}
			}
			return pids
		},
	}
	for pid, want := range map[int]string{10: "RUN=1", 12: "RUN=1", 20: "", 30: "", 40: "OWN=1", 50: ""} {
		if got := strings.Join(table.inheritedEnv(pid), " "); got != want {
			t.Errorf("process %d: got %q, want %q", pid, got, want)
		}
	}
}

func TestRolesWithoutAnEnvironment(t *testing.T) {
	const command = "source snapshot.sh && eval 'sleep 600' && pwd -P >| /tmp/cwd"
	for _, test := range []struct {
		agent string
		args  []string
		want  role
	}{
		{"claude", []string{"/bin/zsh", "-c", command}, work},
		{"claude", []string{"/usr/bin/sandbox-exec", "-p", "(version 1)", "/bin/zsh"}, work},
		{"claude", []string{"/bin/sh", "-c", "afplay done.aiff; sleep 9"}, helper},
		{"claude", []string{"/bin/bash", "./hooks/notify.sh"}, helper},
		{"codex", []string{"/bin/zsh", "-c", "sleep 600"}, work},
	} {
		c := roleClassifier{signatures: RealSignatures, knownAgent: true}
		p := candidate{session: 2, args: test.args, env: func() []string { return nil }, mayHideEnv: true}
		if got := c.role(p, candidate{role: agent, args: []string{test.agent}}); got != test.want {
			t.Errorf("%q under %s: role %d, want %d", test.args, test.agent, got, test.want)
		}
	}
}
