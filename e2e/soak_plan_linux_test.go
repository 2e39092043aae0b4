package e2e

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// incident is one thing that befalls a night's work.
type incident string

const (
	contextFull           incident = "compaction"
	killedInCommand       incident = "agent killed in a command"
	killedBetweenCommands incident = "agent killed between commands"
	hostKilled            incident = "host killed"
	hookKilled            incident = "hook killed"
	providerError         incident = "server error"
	usageLimitHit         incident = "usage limit"
	responseHung          incident = "hung response"
)

// faultKinds has the slow ones last, so that a short night does without them.
var faultKinds = []incident{killedInCommand, hostKilled, hookKilled, killedBetweenCommands, providerError, usageLimitHit, responseHung}

// planIncidents deals the faults in turn and shuffles them among the compactions. Hosts are killed only
// in the first half, so that the last one lives long enough to show a leak.
func planIncidents(random *rand.Rand, compactions, faults int) []incident {
	plan, hostKills := slices.Repeat([]incident{contextFull}, compactions), 0
	for i := range faults {
		if fault := faultKinds[i%len(faultKinds)]; fault == hostKilled {
			hostKills++
		} else {
			plan = append(plan, fault)
		}
	}
	random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for range hostKills {
		plan = slices.Insert(plan, random.IntN(len(plan)/2+1), hostKilled)
	}
	return plan
}

func seededRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func countFunc[T any](all []T, matches func(T) bool) (n int) {
	for _, one := range all {
		if matches(one) {
			n++
		}
	}
	return n
}

func TestSeedDeterminesTheIncidents(t *testing.T) {
	plan := planIncidents(seededRand(1), 200, 50)
	if !slices.Equal(plan, planIncidents(seededRand(1), 200, 50)) || slices.Equal(plan, planIncidents(seededRand(2), 200, 50)) {
		t.Error("the plan does not follow from the seed")
	}
	if n := countFunc(plan, func(i incident) bool { return i == contextFull }); n != 200 || len(plan) != 250 {
		t.Errorf("%d compactions among %d incidents, want 200 among 250", n, len(plan))
	}
	for _, fault := range faultKinds {
		if !slices.Contains(plan, fault) {
			t.Errorf("the plan lacks %q", fault)
		}
	}
}
