package loop

import "syscall"

// launchState is where a launch stands.
type launchState int

const (
	unchanged       launchState = iota // in a transition: stay in the same state
	notStarted                         // the agent's first or next process is being prepared
	running                            // the agent runs, and the policy is asked about it every few seconds
	suspended                          // the agent is stopped until the person's shell continues it
	stopping                           // the agent was told to end, and is killed after the grace period
	verifying                          // the agent has exited; the policy, --until and --verify judge its work
	backingOff                         // the pause before a restart, which is zero for a planned one
	waitingForLimit                    // the pause until a usage limit or an outage is over
	finishing                          // the handoff is written, and the notifiers are called
	ended
)

// hasAgent reports whether there is a process to signal. In the other states, the last agent's pid
// may already belong to another process.
func (s launchState) hasAgent() bool { return s == running || s == suspended || s == stopping }

// trigger is a kind of event, and selects a column of the table.
type trigger int

const (
	noEvent trigger = iota

	// Signals for the agent.
	sigTerm // also SIGHUP, and the loss of the client
	sigInt  // also SIGQUIT
	sigTstp
	sigCont
	otherSignal

	// The agent's process.
	agentStarted
	startFailed
	agentStopped
	agentExited
	agentKilled
	graceOver

	// The results of the worker.
	prepared
	stopDecided
	restartDecided
	limitReached
	waitOver
	endDecided
	finished

	triggerCount
)

// action is one step of a transition. machine.perform carries it out.
type action int

const (
	requestEnd     action = iota // cancel the worker's checks and waits; no agent starts after this
	forwardSignal                // pass the signal on, unless the agent has received it too
	startAgent                   // raises agentStarted or startFailed
	terminateAgent               // send SIGTERM
	hangUpJob                    // send SIGHUP, so that a killed wrapper such as npm's codex leaves no child running
	continueJob                  // send SIGCONT, because a stopped process cannot handle a signal
	killJob
	startGrace
	suspendHost // show the person's shell that the job has stopped
	noteExit    // keep the exit status, and take the terminal back
)

type actions []action

type transition struct {
	do   actions
	next launchState
}

// transitions says what each event does in each state. An event without a cell is ignored.
var transitions = [ended + 1][triggerCount]transition{
	notStarted: {
		sigTerm:      {actions{requestEnd}, finishing},
		sigInt:       {actions{requestEnd}, finishing},
		sigTstp:      {actions{suspendHost}, unchanged},
		prepared:     {actions{startAgent}, unchanged},
		agentStarted: {nil, running},
		startFailed:  {nil, finishing},
		endDecided:   {nil, finishing},
	},
	running: {
		sigTerm:      {actions{requestEnd, forwardSignal, continueJob, startGrace}, stopping},
		sigInt:       {actions{requestEnd, forwardSignal}, unchanged}, // The agent decides whether it ends.
		sigTstp:      {actions{forwardSignal}, unchanged},
		sigCont:      {actions{forwardSignal}, unchanged},
		otherSignal:  {actions{forwardSignal}, unchanged},
		stopDecided:  {actions{terminateAgent, continueJob, startGrace}, stopping},
		agentStopped: {actions{suspendHost}, suspended},
		agentExited:  {actions{noteExit}, verifying},
		agentKilled:  {actions{hangUpJob, continueJob, noteExit}, verifying},
	},
	// A SIGTSTP here is the one that stopped the agent. Passed on after `fg`, it would stop it again.
	suspended: {
		sigTerm:      {actions{requestEnd, forwardSignal, continueJob, startGrace}, stopping},
		sigInt:       {actions{requestEnd, forwardSignal}, unchanged},
		sigCont:      {actions{forwardSignal}, running},
		otherSignal:  {actions{forwardSignal}, unchanged},
		stopDecided:  {actions{terminateAgent, continueJob, startGrace}, stopping},
		agentStopped: {actions{suspendHost}, unchanged},
		agentExited:  {actions{noteExit}, verifying},
		agentKilled:  {actions{hangUpJob, continueJob, noteExit}, verifying},
	},
	stopping: {
		sigTerm:      {actions{requestEnd, forwardSignal}, unchanged},
		sigInt:       {actions{requestEnd, forwardSignal}, unchanged},
		sigTstp:      {actions{forwardSignal}, unchanged},
		sigCont:      {actions{forwardSignal}, unchanged},
		otherSignal:  {actions{forwardSignal}, unchanged},
		stopDecided:  {actions{terminateAgent}, unchanged},
		graceOver:    {actions{killJob}, unchanged},
		agentStopped: {actions{continueJob}, unchanged},
		agentExited:  {actions{noteExit}, verifying},
		agentKilled:  {actions{hangUpJob, continueJob, noteExit}, verifying},
	},
	// A signal to end cancels a running check, but the state stays until judgeExit returns. If that has
	// already chosen a restart, worker.wait sees the signal and ends the launch.
	verifying: {
		sigTerm:        {actions{requestEnd}, unchanged},
		sigInt:         {actions{requestEnd}, unchanged},
		sigTstp:        {actions{suspendHost}, unchanged},
		restartDecided: {nil, backingOff},
		limitReached:   {nil, waitingForLimit},
		endDecided:     {nil, finishing},
	},
	backingOff: {
		sigTerm:    {actions{requestEnd}, finishing},
		sigInt:     {actions{requestEnd}, finishing},
		sigTstp:    {actions{suspendHost}, unchanged},
		waitOver:   {nil, notStarted},
		endDecided: {nil, finishing},
	},
	waitingForLimit: {
		sigTerm:    {actions{requestEnd}, finishing},
		sigInt:     {actions{requestEnd}, finishing},
		sigTstp:    {actions{suspendHost}, unchanged},
		waitOver:   {nil, notStarted},
		endDecided: {nil, finishing},
	},
	finishing: {
		sigTerm:  {actions{requestEnd}, unchanged},
		sigInt:   {actions{requestEnd}, unchanged},
		sigTstp:  {actions{suspendHost}, unchanged},
		finished: {nil, ended},
	},
}

// Event is something that happened to a launch.
type Event interface{ trigger() trigger }

type (
	// Signalled is a signal that is meant for the agent.
	Signalled struct {
		Signal syscall.Signal
		// Delivered is set if the agent has received the signal too, as a member of our process group.
		Delivered bool
	}
	// ClientLost means that the process which holds the terminal is gone.
	ClientLost   struct{}
	AgentStopped struct{ Signal syscall.Signal }
	AgentExited  struct{ Status int }
	AgentKilled  struct{ Signal syscall.Signal }
)

func (t trigger) trigger() trigger    { return t }
func (ClientLost) trigger() trigger   { return sigTerm }
func (AgentStopped) trigger() trigger { return agentStopped }
func (AgentExited) trigger() trigger  { return agentExited }
func (AgentKilled) trigger() trigger  { return agentKilled }

func (e Signalled) trigger() trigger {
	switch e.Signal {
	case syscall.SIGTERM, syscall.SIGHUP:
		return sigTerm
	case syscall.SIGINT, syscall.SIGQUIT:
		return sigInt
	case syscall.SIGTSTP:
		return sigTstp
	case syscall.SIGCONT:
		return sigCont
	}
	return otherSignal
}

// signalOf returns the signal that an event stands for, or 0.
func signalOf(event Event) syscall.Signal {
	switch e := event.(type) {
	case Signalled:
		return e.Signal
	case AgentStopped:
		return e.Signal
	case AgentKilled:
		return e.Signal
	case ClientLost:
		return syscall.SIGHUP
	}
	return 0
}
