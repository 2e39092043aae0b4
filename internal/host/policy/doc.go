// Package policy decides how a run is kept going: when to restart, wait, intervene or give up.
//
// It has no side effects. The host feeds the run's events to a State, asks it for a Decision, and
// carries that out. Start with State.Tick for a running agent, and State.Exited for one that ended.
//
// Usage limits and outages are recognised from hooks and the transcript, never from the screen. Waits go by the wall
// clock, so they end early if it is set forward, as after a sleep.
package policy
