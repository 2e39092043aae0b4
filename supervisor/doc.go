// Package supervisor is the public way to run an agent under reanchor. [Run] starts one, [Resume]
// continues a run that has ended, and [Attach] shows one that is live.
//
// This package only prepares a launch: it finds the agent, records the launch, and makes a plan.
// The host, in internal/host, carries the plan out. CONTRIBUTING.md follows a launch through both.
package supervisor
