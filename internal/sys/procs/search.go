package procs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// Scope says whose processes are wanted. Any of them may have ended.
type Scope struct {
	Host, Agent protocol.ProcessID
	// KnownAgent is set for a known agent, whose own helpers are left out. Such an agent runs each
	// command in a session of its own.
	KnownAgent bool
	// Signatures describe every supported agent, since one agent may run another as a command.
	Signatures []ProcessSignature
	// Markers are "NAME=value" entries of the environment, one for each launch of the run.
	Markers []string
	// Known are the processes that were seen earlier.
	Known []protocol.ProcessID
}

// Tree lists the work below the host and the agent, oldest first and without ports. Its cost does
// not grow with the number of other processes.
//
// It leaves out the host, the agent and its helpers, our hooks, and the caller with its ancestors
// and children.
func Tree(scope Scope) ([]protocol.Process, error) {
	s, err := newSearch(scope)
	if err != nil {
		return nil, err
	}
	s.visitTree()
	return s.sortedFound(), nil
}

// Snapshot is Tree with listening ports, and with what has left the tree: the known survivors, the
// carriers of a marker, and their descendants. With an error it returns what it had found.
func Snapshot(ctx context.Context, scope Scope) ([]protocol.Process, error) {
	s, err := newSearch(scope)
	if err != nil {
		return nil, err
	}
	s.visitTree()
	for _, id := range scope.Known {
		if e, ok := liveEntry(id); ok {
			s.visit(e, candidate{role: work})
		}
	}
	if err := s.visitMarked(ctx); err != nil {
		return s.sortedFound(), fmt.Errorf("cannot search for the run's processes: %w", err)
	}
	found := s.sortedFound()
	if err := addPorts(ctx, found); err != nil {
		return found, fmt.Errorf("cannot read listening ports: %w", err)
	}
	return found, nil
}

type search struct {
	scope     Scope
	roles     roleClassifier
	children  func(pid int) []int
	self      int
	ancestors []int     // the caller and its ancestors
	deadline  time.Time // for all that is in the middle of a change
	visited   map[int]bool
	found     []protocol.Process
}

func newSearch(scope Scope) (*search, error) {
	scope.Signatures = orLearned(scope.Signatures)
	s := &search{scope: scope, children: childLister(), self: os.Getpid(), deadline: time.Now().Add(settleTimeout), visited: map[int]bool{}}
	e, err := readEntry(s.self)
	if err != nil {
		return nil, fmt.Errorf("cannot read the process table: %w", err)
	}
	for ; err == nil && !slices.Contains(s.ancestors, e.PID); e, err = readEntry(e.parent) {
		s.ancestors = append(s.ancestors, e.PID)
	}
	s.roles = roleClassifier{signatures: scope.Signatures, knownAgent: scope.KnownAgent, markers: scope.Markers, executable: os.Args[0]}
	for _, id := range []protocol.ProcessID{scope.Host, scope.Agent} {
		if e, ok := liveEntry(id); ok && scope.KnownAgent {
			s.roles.sessions = append(s.roles.sessions, e.session)
			s.roles.launchEnv = environment(id.PID)
		}
	}
	return s, nil
}

func (s *search) visitTree() {
	// The agent goes first: a child that is orphaned meanwhile is then met below the host.
	for _, id := range []protocol.ProcessID{s.scope.Agent, s.scope.Host} {
		if e, ok := liveEntry(id); ok {
			s.visit(e, candidate{})
		}
	}
}

func (s *search) visitMarked(ctx context.Context) error {
	// Reading every environment costs more than git does, and nothing escapes a run's only host while it lives.
	if len(s.scope.Markers) == 0 || len(s.scope.Markers) == 1 && Subreaps && Alive(s.scope.Host) {
		return nil
	}
	pids, err := allPIDs()
	if err != nil {
		return err
	}
	var marked []entry
	mayHaveMarker := envFilter(s.scope.Markers)
	for _, pid := range pids {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.visited[pid] || !mayHaveMarker(pid) || !hasMarker(environment(pid), s.scope.Markers) {
			continue
		}
		if e, err := readEntry(pid); err == nil && (e.parent != s.self || s.self == s.scope.Host.PID) {
			marked = append(marked, e)
		}
	}
	// Parents go before their children, whose roles follow from theirs.
	slices.SortFunc(marked, func(a, b entry) int { return cmp.Or(a.started.Compare(b.started), a.PID-b.PID) })
	for _, e := range marked {
		s.visit(e, candidate{role: host})
	}
	return nil
}

func (s *search) visit(e entry, parent candidate) {
	if s.visited[e.PID] || e.zombie {
		return
	}
	s.visited[e.PID] = true
	if e.PID == s.self && e.ProcessID != s.scope.Host && e.ProcessID != s.scope.Agent {
		return
	}
	var p candidate
	var process protocol.Process
	stable := readWhileStable(e, s.deadline, func(e entry) {
		p = s.examine(e, parent)
		if p.role == work {
			process = describe(e, p.args, s.scope.Signatures)
		}
	})
	// What is once taken for work stays so, which a guess must not bring about.
	if !stable && p.role == work && (!p.knownWork && parent.role != work || !Alive(e.ProcessID)) {
		p.role = helper
	}
	children := s.children(e.PID)
	wrapper := s.scope.KnownAgent && (isSandbox(p.args, s.scope.Signatures) || isShellForOneChild(p.args, children, s.scope.Signatures))
	if p.role == work && !wrapper && !slices.Contains(s.ancestors, e.PID) {
		s.found = append(s.found, process)
	}
	for _, pid := range children {
		if child, err := readEntry(pid); err == nil {
			s.visit(child, p)
		}
	}
}

func (s *search) examine(e entry, parent candidate) candidate {
	p := candidate{
		knownWork: slices.Contains(s.scope.Known, e.ProcessID),
		session:   e.session,
		image:     e.image,
		args:      arguments(e.PID),
		env:       func() []string { return environment(e.PID) },
	}
	switch e.ProcessID {
	case s.scope.Host:
		p.role = host
	case s.scope.Agent:
		p.role = agent
	default:
		p.role = s.roles.role(p, parent)
	}
	return p
}

// isShellForOneChild recognises a shell whose whole script is its one child, which would read as a second copy.
func isShellForOneChild(args []string, children []int, signatures []ProcessSignature) bool {
	_, isShell := shell.Script(args)
	if !isShell || len(children) != 1 {
		return false
	}
	child := arguments(children[0]) // A subshell has its parent's.
	return slices.Equal(args, child) || commandLine("", args, signatures) == shell.Join(child)
}

func (s *search) sortedFound() []protocol.Process {
	slices.SortFunc(s.found, func(a, b protocol.Process) int { return cmp.Or(a.Started.Compare(b.Started), a.PID-b.PID) })
	return s.found
}
