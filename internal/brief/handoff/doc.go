// Package handoff carries work from one session to the next in `.context/handoff.md`.
//
// People edit the file too. Its last line holds a hash of each item that we wrote, so that any machine can tell ours
// from theirs. An item that they changed becomes theirs, and one that they deleted does not come back. Our decisions
// from earlier runs stay while the branch is the same and there is room.
//
// A Done item that names no file cites the change that is nearest in time, which is a guess. Tokens are estimated at
// four bytes each.
package handoff
