// Package doctor checks what reanchor depends on. It then gives each installed agent a trial: a short offline run
// against the scripted model, in a temporary home, that tests the hooks, a resume, the brief and the guard.
package doctor
