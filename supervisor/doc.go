// Package supervisor is the public way to run an agent under reanchor. [Run] starts one, [Resume]
// continues a run that has ended, and [Attach] shows one that is live.
//
// This package only prepares a launch: it finds the agent, records the launch, and makes a plan.
// The host, in internal/host, carries the plan out. CONTRIBUTING.md follows a launch through both.
//
// A shim on PATH that calls reanchor is skipped when the agent is looked up, together with any flags in it. A script
// that hides that call is recognised when it hands the arguments back, so it may add arguments only before the ones
// that it was given.
package supervisor
