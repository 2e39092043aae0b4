// Package loop is the state machine of a launch, from the agent's first start to the launch's end.
//
// Start with table.go, which lists the states and what each event does in each of them. One
// goroutine (machine.go) applies that table, and it starts the agent and passes signals to it. The
// slow work of a state, such as a check or a wait, runs beside it on the worker (worker.go), so a
// signal is handled at once in every state. Each piece of work ends by returning the next event.
//
// Package policy decides whether to restart, wait or give up. The observer gives it the facts, and
// the executor carries out its decisions. Time, processes and probes are reached only through
// System, so the tests in package supervisor run whole launches on a fake clock.
package loop
