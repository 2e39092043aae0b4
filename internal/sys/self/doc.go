// Package self deals with reanchor's own executable. It keeps a copy of the running build, because a run may
// outlast an upgrade, move or deletion of the original. It also skips shims: scripts or links on PATH that have an
// agent's name but lead back to reanchor.
package self
