package supervisor

import (
	"testing"
	"time"
)

func TestOnlyAnUnattendedRunKeepsTheMachineAwakeAndOnlyUntilItEnds(t *testing.T) {
	for _, headless := range []bool{true, false} {
		inLoop(t, func(l *loopTest) {
			var whileWorking, whileWaiting bool
			l.scripts = []script{func(a *fakeProcess) {
				a.begin()
				a.reply(10)
				l.locked(func() { whileWorking = l.keptAwake })
				if !headless {
					a.exit(0)
				}
				a.fail("rate_limit", time.Now().Add(time.Hour))
				time.AfterFunc(30*time.Minute, func() { l.locked(func() { whileWaiting = l.keptAwake }) })
				a.exit(1)
			}, works}
			if headless {
				l.headless().want(0)
			} else {
				l.onScreen().want(0)
			}
			if whileWorking != headless || whileWaiting != headless || l.keptAwake {
				l.Errorf("headless %v: awake while working %v, waiting %v, afterwards %v", headless, whileWorking, whileWaiting, l.keptAwake)
			}
		})
	}
}
