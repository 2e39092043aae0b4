package procs

import (
	"slices"
	"strings"

	"reanchor/internal/sys/platform"
	"reanchor/internal/sys/shell"
)

// macOS leaves out the environment of Apple's protected programs, such as /bin/sh, /bin/zsh and /bin/sleep, and reports
// no error. This file has what stands in for it.

// hidesEnvironments also holds for the portable build on Linux, where an empty environment is treated as a hidden one.
const hidesEnvironments = platform.Portable

// launchd is the pid that every orphan has for its parent. Many unrelated programs are in its session.
const launchd = 1

// processTable is what inheritedEnv reads.
type processTable struct {
	environment func(pid int) []string
	children    func(pid int) []int
	session     func(pid int) int
}

// inheritedEnv returns a process's environment or, if that is hidden, the nearest that it has passed down. It stays within
// the process's session, because a terminal's program is no part of what runs in it.
func (t processTable) inheritedEnv(pid int) []string {
	session := t.session(pid)
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		if env := t.environment(queue[0]); len(env) > 0 || session <= launchd {
			return env
		}
		for _, child := range t.children(queue[0]) {
			if t.session(child) == session {
				queue = append(queue, child)
			}
		}
	}
	return nil
}

// environmentOf uses inheritedEnv where the system hides environments.
func (s *search) environmentOf(pid int) []string {
	if !hidesEnvironments {
		return environment(pid)
	}
	return processTable{environment, s.children, sessionOf}.inheritedEnv(pid)
}

func sessionOf(pid int) int {
	e, _ := readEntry(pid) // A process that has ended is in no session.
	return e.session
}

// isMarked reports whether a process has a marker of the run's. Only an orphan gets one from below: the person's shell
// is no part of the run that it has started.
func (s *search) isMarked(pid int) bool {
	env := environment(pid)
	if hidesEnvironments && len(env) == 0 && slices.Contains(s.children(launchd), pid) {
		env = s.environmentOf(pid)
	}
	return hasMarker(env, s.scope.Markers)
}

// lacksCommandScript reports whether a child of the agent is not started as that agent starts each command, and so is a
// hook or another helper. It is false for an agent whose commands have no such sign.
func lacksCommandScript(child, parent []string, signatures []ProcessSignature) bool {
	script, _ := shell.Script(child)
	return slices.ContainsFunc(signatures, func(s ProcessSignature) bool {
		sign := s.Preamble + s.Before
		return sign != "" && isAgent(parent, []ProcessSignature{s}) && !strings.Contains(script, sign) && !isSandbox(child, signatures) &&
			programName(child, 0) != "sandbox-exec"
	})
}
