package loop

import (
	"context"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/self"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// probeTime bounds one look at the worktree or at the processes.
const probeTime = 10 * time.Second

// look brings the watch up to date, and records what only the transcripts tell.
func (s *runLoop) look() policy.Observation {
	var news []observedEvent
	var stirred bool
	if s.plan.Launch != "" {
		self.Restore()
		if mender, ok := s.adapter.(agent.HookRestorer); ok {
			mender.RestoreHooks(s.launch.Dir)
		}
		s.recordLostReset()
		s.readTranscripts()
		news, stirred = s.sightings()
	}
	var unrecorded []protocol.Event
	for _, e := range news {
		repeats := func(hook observedEvent) bool { return !hook.unrecorded && hook.Kind == e.Kind && hook.Text == e.Text }
		failed := e.Kind == protocol.Failed && e.Subagent == "" && s.watch.IsNewFailure(e.Event) && !slices.ContainsFunc(news, repeats)
		if e.unrecorded && (e.Kind == protocol.Measured || failed) {
			unrecorded = append(unrecorded, e.Event)
		}
		s.watch.Apply(e.Event)
	}
	s.log.Record(unrecorded...)
	s.refreshBrief(news, stirred)
	return policy.Observation{Clock: s.clock(), Active: stirred || s.state.phase == suspended, Tree: s.tree, Work: s.commands, Moved: s.describeMove}
}

// recordLostReset records a reset that the journal did not take at the time. A known agent's next
// hook does that instead.
func (s *runLoop) recordLostReset() {
	if s.keepsBrief() && s.launch.TakeLostReset() {
		s.log.Record(protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction})
	}
}

// probe runs f on the run as it stands, within the time limit.
func (s *runLoop) probe(f func(context.Context, probe.Run)) {
	if subject, err := s.subject(); err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), probeTime)
		defer cancel()
		s.await(ctx, func(ctx context.Context) { f(ctx, subject) })
	}
}

func (s *runLoop) worktree() (tree state.Tree) {
	s.probe(func(ctx context.Context, subject probe.Run) { tree = s.prober.Tree(ctx, subject.Dir) })
	return tree
}

func (s *runLoop) tree() (digest string) { return s.worktree().Digest }

func (s *runLoop) describeMove() (moved string) {
	s.probe(func(ctx context.Context, subject probe.Run) { moved = s.moved(ctx, subject.State) })
	return moved
}

func (s *runLoop) commands() (work policy.Work) {
	var servers []protocol.ProcessID
	s.probe(func(ctx context.Context, subject probe.Run) {
		// A command that is no known agent may do its work itself.
		work, servers = s.prober.Work(ctx, &subject.State.Current, s.adapter == nil)
	})
	s.servers, work.Servers, work.Verifying = servers, len(servers), s.launch.Verifying()
	return work
}
