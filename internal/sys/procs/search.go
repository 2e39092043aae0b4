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

// Scope selects the processes to search. Any of them may have ended.
type Scope struct {
	Host, Agent protocol.ProcessID
	Worker      protocol.ProcessID   // runs the hooks, and may be outside the agent's tree
	Sessions    []string             // the IDs of the run's conversations
	KnownAgent  bool                 // the agent has a signature, so its helpers can be left out
	Signatures  []ProcessSignature   // of every supported agent, since one agent may run another as a command
	Markers     []string             // "NAME=value" environment entries, one for each launch of the run
	Known       []protocol.ProcessID // the processes that were seen earlier
}

// Tree lists the work below the host and the agent, oldest first and without ports. Its cost does not grow with
// the number of other processes.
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

// Snapshot is like Tree, but adds listening ports and the processes outside the tree: known ones, those with a
// marker, and their descendants. On an error it also returns what it had found.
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
	deadline  time.Time // shared by all calls of readWhileStable
	visited   map[int]bool
	found     []protocol.Process
}

func newSearch(scope Scope) (*search, error) {
	s := &search{scope: scope, children: childLister(), self: os.Getpid(), deadline: time.Now().Add(settleTimeout), visited: map[int]bool{}}
	e, err := readEntry(s.self)
	if err != nil {
		return nil, fmt.Errorf("cannot read the process table: %w", err)
	}
	for ; err == nil && !slices.Contains(s.ancestors, e.PID); e, err = readEntry(e.parent) {
		s.ancestors = append(s.ancestors, e.PID)
	}
	s.roles = roleClassifier{signatures: scope.Signatures, knownAgent: scope.KnownAgent, markers: scope.Markers, conversations: scope.Sessions, host: scope.Host.PID, executable: os.Args[0]}
	for _, id := range []protocol.ProcessID{scope.Host, scope.Agent} {
		if e, ok := liveEntry(id); ok && scope.KnownAgent {
			s.roles.sessions = append(s.roles.sessions, e.session)
			s.roles.launchEnv = environment(id.PID)
		}
	}
	if e, ok := liveEntry(scope.Worker); ok {
		s.roles.sessions = append(s.roles.sessions, e.session)
	}
	return s, nil
}

func (s *search) visitTree() {
	// The agent goes first, so that a child orphaned meanwhile is found below the host.
	for _, id := range []protocol.ProcessID{s.scope.Worker, s.scope.Agent, s.scope.Host} {
		if e, ok := liveEntry(id); ok {
			s.visit(e, candidate{})
		}
	}
}

func (s *search) visitMarked(ctx context.Context) error {
	// Reading every environment is slower than git status. It is needless while a run's only host adopts every
	// orphan.
	if len(s.scope.Markers) == 0 || len(s.scope.Markers) == 1 && Subreaps && Alive(s.scope.Host) && !s.workerIsElsewhere() {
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
		if s.visited[pid] || !mayHaveMarker(pid) || !s.isMarked(pid) {
			continue
		}
		if e, err := readEntry(pid); err == nil && (e.parent != s.self || s.self == s.scope.Host.PID) {
			marked = append(marked, e)
		}
	}
	// Parents go first, because a child's role depends on its parent's.
	slices.SortFunc(marked, func(a, b entry) int { return cmp.Or(a.started.Compare(b.started), a.PID-b.PID) })
	for _, e := range marked {
		s.visit(e, candidate{role: host})
	}
	return nil
}

// workerIsElsewhere reports whether the worker's orphans go to another process than the host.
func (s *search) workerIsElsewhere() bool {
	e, alive := liveEntry(s.scope.Worker)
	for err := error(nil); alive && err == nil; e, err = readEntry(e.parent) {
		if e.ProcessID == s.scope.Host {
			return false
		}
	}
	return alive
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
	// Work stays work in later searches, so an unstable reading must not be the only evidence for it.
	hasOtherEvidence := p.knownWork || parent.role == work
	if p.role == work && !stable && (!hasOtherEvidence || !Alive(e.ProcessID)) {
		p.role = helper
	}
	children := s.children(e.PID)
	signatures := s.scope.Signatures
	isWrapper := s.scope.KnownAgent && (isSandbox(p.args, signatures) || isShellForOneChild(p.args, children, signatures))
	p.listed = parent.listed
	if p.role == work && !isWrapper && !slices.Contains(s.ancestors, e.PID) {
		if parent.listed != process.Parent {
			process.Ancestor = parent.listed
		}
		p.listed = e.PID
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
		knownWork:  slices.Contains(s.scope.Known, e.ProcessID),
		session:    e.session,
		image:      e.image,
		args:       arguments(e.PID),
		env:        func() []string { return s.environmentOf(e.PID) },
		mayHideEnv: hidesEnvironments,
	}
	switch e.ProcessID {
	case s.scope.Host:
		p.role = host
	case s.scope.Agent, s.scope.Worker:
		p.role = agent
	default:
		p.role = s.roles.role(p, parent)
	}
	return p
}

// isShellForOneChild recognizes a shell whose whole script is its one child, which would be listed twice.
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
