package loop

import (
	"reflect"
	"syscall"
	"testing"
)

func TestStep(t *testing.T) {
	const hup, term, cont = syscall.SIGHUP, syscall.SIGTERM, syscall.SIGCONT
	for name, c := range map[string]struct {
		from    phase
		event   Event
		to      hostState
		effects []effect
	}{
		"exit":                         {running, AgentExited{3}, hostState{over, 3, 0}, nil},
		"exit when told to":            {leaving, AgentExited{0}, hostState{over, 0, 0}, nil},
		"killed":                       {running, AgentKilled{syscall.SIGKILL}, hostState{over, 137, 0}, []effect{signalJob(hup), signalJob(cont)}},
		"interrupt":                    {running, Signalled{syscall.SIGINT, false}, hostState{running, 0, syscall.SIGINT}, []effect{signalJob(syscall.SIGINT)}},
		"Ctrl-C":                       {running, Signalled{syscall.SIGINT, true}, hostState{running, 0, syscall.SIGINT}, nil},
		"user signal":                  {running, Signalled{syscall.SIGUSR1, false}, hostState{phase: running}, []effect{signalAgent(syscall.SIGUSR1)}},
		"terminate":                    {running, Signalled{term, false}, hostState{leaving, 0, term}, []effect{signalAgent(term), signalJob(cont), startGrace{}}},
		"terminate the group":          {running, Signalled{term, true}, hostState{leaving, 0, term}, []effect{signalJob(cont), startGrace{}}},
		"terminate again":              {leaving, Signalled{term, false}, hostState{leaving, 0, term}, []effect{signalAgent(term)}},
		"stop":                         {running, AgentStopped{syscall.SIGTSTP}, hostState{phase: suspended}, []effect{suspendUs(syscall.SIGTSTP)}},
		"stop while ending":            {leaving, AgentStopped{syscall.SIGSTOP}, hostState{phase: leaving}, []effect{signalJob(cont)}},
		"fg":                           {suspended, Signalled{cont, false}, hostState{phase: running}, []effect{signalJob(cont)}},
		"fg while ending":              {leaving, Signalled{cont, false}, hostState{phase: leaving}, []effect{signalJob(cont)}},
		"client lost":                  {suspended, ClientLost{}, hostState{leaving, 0, hup}, []effect{signalJob(hup), signalJob(cont), startGrace{}}},
		"dismissed":                    {running, dismissed{}, hostState{phase: leaving}, []effect{signalAgent(term), signalJob(cont), startGrace{}}},
		"stop during a wait":           {over, Signalled{term, false}, hostState{over, 0, term}, nil},
		"Ctrl-Z during a wait":         {over, Signalled{syscall.SIGTSTP, true}, hostState{phase: over}, []effect{suspendUs(syscall.SIGTSTP)}},
		"stop before the start":        {notStarted, Signalled{term, false}, hostState{notStarted, 0, term}, nil},
		"client lost before the start": {notStarted, ClientLost{}, hostState{notStarted, 0, hup}, nil},
		"fg before the start":          {notStarted, Signalled{cont, false}, hostState{}, nil},
		"late grace":                   {over, graceOver{}, hostState{phase: over}, nil},
		"grace over":                   {leaving, graceOver{}, hostState{phase: leaving}, []effect{signalJob(syscall.SIGKILL)}},
	} {
		if to, effects := step(hostState{phase: c.from}, c.event); to != c.to || !reflect.DeepEqual(effects, c.effects) {
			t.Errorf("%s: got %+v, %#v; want %+v, %#v", name, to, effects, c.to, c.effects)
		}
	}
}

func TestALateCtrlZDoesNotStopTheAgentAgainAfterFg(t *testing.T) {
	s, _ := step(hostState{phase: running}, AgentStopped{syscall.SIGTSTP})
	s, effects := step(s, Signalled{Signal: syscall.SIGTSTP})
	if len(effects) > 0 {
		t.Errorf("the signal that stopped the agent was passed on: %+v", effects)
	}
	s, _ = step(s, Signalled{syscall.SIGCONT, true})
	_, effects = step(s, Signalled{Signal: syscall.SIGTSTP})
	if len(effects) != 1 || effects[0] != signalJob(syscall.SIGTSTP) {
		t.Errorf("a new one had the effects %+v, want it passed on", effects)
	}
}
