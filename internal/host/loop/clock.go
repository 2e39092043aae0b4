package loop

import (
	"time"

	"reanchor/internal/host/policy"
)

// clockSlack is how far the wall clock may be out before it is taken to have been set.
const clockSlack = time.Second

// followClock reads the clock, and moves what is remembered if it has been set back.
func (s *runLoop) followClock() (now policy.Clock, setBack time.Duration) {
	now = s.clock()
	origin := now.Wall.Add(-now.Elapsed)
	setBack, s.origin = s.origin.Sub(origin), origin
	if setBack < clockSlack {
		return now, 0
	}
	s.feed.began = s.feed.began.Add(-setBack)
	s.watch.ClockSetBack(setBack)
	return now, setBack
}

// sightings gives the feed's news in the order of its time, by the clock as it now stands.
func (s *runLoop) sightings() (news []observedEvent, stirred bool) {
	now, setBack := s.followClock()
	return s.feed.read(now.Wall, setBack)
}
