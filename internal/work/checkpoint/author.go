package checkpoint

import (
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
)

// Author says how surely the run made a change. A greater one is surer.
type Author int

const (
	ByOthers     Author = iota // nothing of the run's was running
	InBackground               // a server, a background command or --verify was running
	InCheck                    // the agent was running a check, which may take long and seldom writes
	InCall
)

func authorAt(s *state.State, path string, at time.Time) Author {
	stamp := fsutil.Stat{Changed: at.UnixNano()}.ChangedAt()
	author := authorBetween(s, path, stamp.From, stamp.To)
	if author < InCheck && changedByRun(s, path, checkpointstore.File{Changed: at.UnixMilli()}) { // Its call has not returned.
		return InCall
	}
	return author
}

func authorBetween(s *state.State, path string, from, to time.Time) Author {
	own, isOwn := s.Work.Files[path]
	switch mayHaveWorked := s.MayHaveWorked(from, to, nil); {
	case s.InCall(from, to), own.Edited >= from.UnixMilli() && isOwn && mayHaveWorked:
		return InCall
	case s.Work.CheckRuns.Overlap(from, to):
		return InCheck
	case isOwn && mayHaveWorked:
		return InCall
	case mayHaveWorked:
		return InBackground
	}
	return ByOthers
}
