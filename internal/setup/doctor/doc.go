// Package doctor checks what reanchor depends on. It then gives each installed agent a trial: a short offline run
// against the scripted model, in a temporary home, that tests the hooks, a resume, the brief and the guard.
//
// The trial does not use the person's own settings, so only those that we know are checked. It does not try the
// interactive screen or the gate. Without a network namespace, as on macOS, only the temporary settings keep the
// agent offline, and a system-wide setting can override them.
package doctor
