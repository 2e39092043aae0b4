// Package doctor checks what reanchor depends on, and proves the whole chain on each installed
// agent: against the scripted model, with a temporary home, and offline.
package doctor
