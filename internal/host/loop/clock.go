package loop

import (
	"time"

	"golang.org/x/sys/unix"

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

// startClock gives the three clocks by which a launch tells sleep, and a wall clock that is set, from time that passed.
func startClock() func() policy.Clock {
	sleepless := func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(clockThroughSleep, &now) // It fails only for an unknown clock.
		return time.Duration(now.Nano())
	}
	began, booted := time.Now(), sleepless()
	return func() policy.Clock {
		return policy.Clock{Wall: time.Now().Truncate(time.Millisecond), Elapsed: sleepless() - booted, Awake: time.Since(began)}
	}
}
