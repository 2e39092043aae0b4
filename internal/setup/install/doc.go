// Package install puts reanchor's hooks in an agent's own settings, and removes them.
//
// An agent may have the hooks for the user or for single projects, but not both, because each event would be reported
// twice. A hook whose program is missing, as on a teammate's machine, does nothing. Installed hooks also do nothing
// in a session that reanchor started.
package install
