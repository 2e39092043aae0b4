package policy

import (
	"slices"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// InputPrompt begins a turn for the person's input. The prompt's hook adds the input itself.
const InputPrompt = "The user has sent you a message or an approval from another terminal, and it comes with this prompt."

const inputCause = "you sent the agent a message or an approval"

// goalPauseTime is how long a /goal must be quiet before its agent counts as idle. No hook shows that its next turn has
// begun, and that turn gets the input without a wake.
const goalPauseTime = 2 * time.Minute

// wakeForInput starts a turn in an idle agent, so that it gets the person's input.
func (s *State) wakeForInput(obs Observation) Decision {
	if !s.interactive() || !s.isIdle(obs) || !s.takeNewInput(obs) {
		return Decision{}
	}
	if moved := obs.Moved(); moved != "" {
		return record(event.Warned(moved + ", so the agent was not woken; it gets what you sent with the next prompt that you type"))
	}
	return s.wake(obs, inputCause, InputPrompt)
}

func (s *State) isIdle(obs Observation) bool {
	p := s.process
	switch {
	case s.turn.InTurn, s.dialog.isOpen(), s.isCompacting(obs), p.promptAfterEscape != "":
		return false
	case !s.turn.HookSeen:
		return s.StartsWithoutHook && !p.prompted && (s.history.hasSession || !s.ChoosesSession)
	case s.turn.Failure != nil:
		return !obs.Active && s.outage.until.IsZero()
	case p.prompted && !p.turnSeen:
		return obs.Awake-p.began.Awake >= startUpTime
	case s.turn.PursuingGoal && s.turn.Stop != nil && event.BackgroundTasks(*s.turn.Stop) == 0:
		return obs.Awake-s.stall.activeAt >= goalPauseTime
	}
	return true
}

// takeNewInput reports whether there is an input for which no turn has been started. Each gets one try, so that an agent
// whose hooks cannot deliver it is not restarted for ever.
func (s *State) takeNewInput(obs Observation) bool {
	if !s.canRestart() || s.history.reviewing {
		return false
	}
	unread := obs.Unread()
	if asked := s.history.question; (asked.mayWait() || asked.isBlocked) && !slices.ContainsFunc(unread, state.Input.StartsTurn) {
		return false
	}
	if len(unread) == 0 || unread[len(unread)-1].ID == s.history.wokenFor {
		return false
	}
	s.history.wokenFor = unread[len(unread)-1].ID
	return true
}

// dialogBlocksMessage reports whether the open dialog is to be closed for a message. With a person present, only
// a question is, since they may still want to give a permission.
func (s *State) dialogBlocksMessage(obs Observation) bool {
	mayClose := s.unattended() || s.dialog.question != ""
	return mayClose && slices.ContainsFunc(obs.Unread(), state.Input.IsReply) && s.takeNewInput(obs)
}

// ResumeForInput replaces the end of a launch with one more turn, if the person sent something after the agent's last hook.
func (s *State) ResumeForInput(end Decision, obs Observation) Decision {
	agentStopped := end.Status == 0 && end.Reason == "" || end.Reason == protocol.Blocked || end.Reason == protocol.Question
	_, exceeded := s.BudgetExceeded(obs.Clock)
	canResume := s.HasAdapter && s.history.hasSession && s.Restart != config.RestartNever && !exceeded
	if end.Op != End || !agentStopped || !canResume || !s.takeNewInput(obs) {
		return end
	}
	return Decision{Op: Restart, Cause: inputCause, Prompt: Prompt(InputPrompt)}
}
