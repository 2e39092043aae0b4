// Package handoff carries work from one session to the next in `.context/handoff.md`.
package handoff
