// Package approval decides whether a step may go ahead, and reads what a person's words approve.
// It has no effects.
package approval
