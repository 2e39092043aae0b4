package steer

import (
	"slices"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/work/probe"
)

const (
	// wakeTime is how long we wait for an idle agent, which may have to be restarted.
	wakeTime = 30 * time.Second
	// workTime is how long we wait for an agent in a turn. One that was interrupted looks the same, and is woken sooner.
	workTime = 2 * time.Second
)

// Receipt says what has become of an input.
type Receipt struct {
	IsDelivered bool
	// HasEnded is set if the input is kept for the run's next resume.
	HasEnded bool
	// WhyWaiting is a sentence about an input that a live agent has not received.
	WhyWaiting string
}

// Send records an input, and waits a little for the agent to receive it.
func Send(run probe.Run, in Input) (Receipt, error) {
	if err := run.Run.Record(in.Events...); err != nil {
		return Receipt{}, err
	}
	procs.Signal(run.State.Host, store.InputSignal) // A host that is out of reach finds the input at its next poll.
	for began := time.Now(); ; time.Sleep(store.PollInterval) {
		now, err := run.Run.State()
		switch {
		case err != nil:
			return Receipt{WhyWaiting: "The run cannot be read: " + err.Error()}, nil
		case !now.IsUnread(in.ID):
			return Receipt{IsDelivered: true}, nil
		case !run.Run.Live(&now.Current):
			return Receipt{HasEnded: true}, nil
		}
		why, patience := whyWaiting(run.State, now)
		if time.Since(began) >= patience {
			return Receipt{WhyWaiting: why}, nil
		}
	}
}

// whyWaiting explains an input that is still unread, and says how long a delivery is worth waiting for.
func whyWaiting(before, now *state.State) (why string, patience time.Duration) {
	warning := slices.IndexFunc(now.Warnings, func(w string) bool { return !slices.Contains(before.Warnings, w) })
	switch {
	case warning >= 0:
		return "The run has a warning: " + now.Warnings[warning] + ".", 0
	case now.Supervision.Reviewing:
		return "A review is in progress, and the reviewer does not get messages. The agent gets it in its next session.", 0
	case now.Supervision.Wait.Reason != "":
		return "The run is waiting out a usage limit or an outage. The agent gets it when that is over.", 0
	case !now.InTurn && now.Objective.Question+now.Turn.Blocker != "" && !slices.ContainsFunc(now.Unread, state.Input.StartsTurn):
		return "The agent is waiting for an answer, and gets the pin with that answer.", workTime
	case !now.HookSeen && now.Agent == "":
		return "This command has not run any of reanchor's hooks, so nothing can be delivered to it.", 0
	case !now.Hosted():
		return "This session cannot be woken. The agent gets it with its next tool call or prompt.", 0
	case !now.HookSeen:
		return "None of reanchor's hooks has run yet, so it cannot be delivered. Check the agent's terminal or output.", wakeTime
	case now.Dialog.IsOpen:
		return "The agent has a dialog open, and gets it once you have answered that in the agent's terminal.", workTime
	case before.InTurn && now.InTurn, now.PursuingGoal:
		return "The agent is working, and gets it with its next tool call or when it stops.", workTime
	}
	return "The agent has not received it yet, and gets it when its next turn begins.", wakeTime
}
