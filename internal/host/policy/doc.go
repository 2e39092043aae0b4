// Package policy decides how a run is kept going: when to restart, wait, intervene or give up.
//
// It has no side effects. The host feeds the run's events to a State, asks it for a Decision, and
// carries that out. Start with State.Tick for a running agent, and State.Exited for one that ended.
package policy
