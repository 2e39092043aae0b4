// Package spawn starts our commands, so that they keep their exit status and do not outlive us.
//
// A host, or the first process of a container, reaps orphans. It cannot tell an orphan from our own command, so it
// would take the exit status of any command not started here.
//
// A process that is killed cannot end its commands, and macOS has no signal for a parent's death. So while [Watch] is
// in effect, a cleaner waits beside us, and is sent the list of our running commands whenever that changes. When its
// input ends and the list is not empty, it runs `reanchor host`, which ends them (process.EndAbandoned).
package spawn
