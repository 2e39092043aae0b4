// Package policy decides how a run is kept going: when to restart, wait, step in or give up.
//
// It has no effects. The host feeds a Watch the run's events and the time, and carries out the
// orders that it gets back.
package policy
