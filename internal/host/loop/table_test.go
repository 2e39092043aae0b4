package loop

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// callLog stands in for the agent's process and terminal, and notes what is done to them.
type callLog struct {
	AgentIO
	Processes
	calls []string
}

func (c *callLog) Signal(_ int, sig syscall.Signal)    { c.note("agent", sig) }
func (c *callLog) SignalJob(_ int, sig syscall.Signal) { c.note("job", sig) }
func (c *callLog) Suspend(sig syscall.Signal)          { c.note("suspend", sig) }
func (c *callLog) TakeForeground()                     {}

func (c *callLog) note(target string, sig syscall.Signal) {
	c.calls = append(c.calls, target+" "+strings.TrimPrefix(unix.SignalName(sig), "SIG"))
}

// apply handles one event, and returns the resulting status and a list of the effects.
func apply(from launchState, e Event) (snapshot, string) {
	log := &callLog{}
	m := machine{launch: &launch{System: System{Processes: log}, io: log, status: newSharedStatus()}}
	m.status.now.state = from
	m.handle(e)
	if m.grace != nil {
		log.calls = append(log.calls, "grace")
	}
	return m.status.get(), strings.Join(log.calls, ", ")
}

func TestTransitions(t *testing.T) {
	const hup, term, intr, tstp, cont = syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGCONT
	for name, c := range map[string]struct {
		from      launchState
		event     Event
		to        launchState
		status    int
		endSignal syscall.Signal
		effects   string
	}{
		"exit":                         {running, AgentExited{3}, verifying, 3, 0, ""},
		"exit when told to":            {stopping, AgentExited{0}, verifying, 0, 0, ""},
		"killed":                       {running, AgentKilled{syscall.SIGKILL}, verifying, 137, 0, "job HUP, job CONT"},
		"interrupt":                    {running, Signalled{intr, false}, running, 0, intr, "job INT"},
		"Ctrl-C":                       {running, Signalled{intr, true}, running, 0, intr, ""},
		"user signal":                  {running, Signalled{syscall.SIGUSR1, false}, running, 0, 0, "agent USR1"},
		"terminate":                    {running, Signalled{term, false}, stopping, 0, term, "agent TERM, job CONT, grace"},
		"terminate the group":          {running, Signalled{term, true}, stopping, 0, term, "job CONT, grace"},
		"terminate again":              {stopping, Signalled{term, false}, stopping, 0, term, "agent TERM"},
		"stop":                         {running, AgentStopped{tstp}, suspended, 0, 0, "suspend TSTP"},
		"stop while ending":            {stopping, AgentStopped{syscall.SIGSTOP}, stopping, 0, 0, "job CONT"},
		"Ctrl-Z":                       {running, Signalled{tstp, false}, running, 0, 0, "job TSTP"},
		"a late Ctrl-Z":                {suspended, Signalled{tstp, false}, suspended, 0, 0, ""},
		"fg":                           {suspended, Signalled{cont, false}, running, 0, 0, "job CONT"},
		"fg for the group":             {suspended, Signalled{cont, true}, running, 0, 0, ""},
		"fg while ending":              {stopping, Signalled{cont, false}, stopping, 0, 0, "job CONT"},
		"client lost":                  {suspended, ClientLost{}, stopping, 0, hup, "job HUP, job CONT, grace"},
		"the policy ends the agent":    {running, stopDecided, stopping, 0, 0, "agent TERM, job CONT, grace"},
		"terminate during a wait":      {waitingForLimit, Signalled{term, false}, finishing, 0, term, ""},
		"Ctrl-Z during a wait":         {backingOff, Signalled{tstp, true}, backingOff, 0, 0, "suspend TSTP"},
		"terminate before the start":   {notStarted, Signalled{term, false}, finishing, 0, term, ""},
		"client lost before the start": {notStarted, ClientLost{}, finishing, 0, hup, ""},
		"fg before the start":          {notStarted, Signalled{cont, false}, notStarted, 0, 0, ""},
		"prepared after a quit":        {finishing, prepared, finishing, 0, 0, ""},
		"late grace":                   {verifying, graceOver, verifying, 0, 0, ""},
		"grace over":                   {stopping, graceOver, stopping, 0, 0, "job KILL"},
	} {
		got, effects := apply(c.from, c.event)
		if want := (snapshot{state: c.to, exitStatus: c.status, endSignal: c.endSignal}); got != want || effects != c.effects {
			t.Errorf("%s: got %+v and %q, want %+v and %q", name, got, effects, want, c.effects)
		}
	}
}

func TestEveryStateAcceptsASignalToEndAndSignalsOnlyALiveAgent(t *testing.T) {
	signalsAgent := func(a action) bool {
		return slices.Contains(actions{forwardSignal, terminateAgent, hangUpJob, continueJob, killJob}, a)
	}
	for from := notStarted; from < ended; from++ {
		for trigger, cell := range transitions[from] {
			if asksForEnd := trigger == int(sigTerm) || trigger == int(sigInt); asksForEnd != slices.Contains(cell.do, requestEnd) {
				t.Errorf("state %d, trigger %d: got the actions %v, want requestEnd only for a signal to end", from, trigger, cell.do)
			}
			if !from.hasAgent() && slices.ContainsFunc(cell.do, signalsAgent) {
				t.Errorf("state %d, trigger %d: signals an agent that is gone", from, trigger)
			}
		}
	}
}
