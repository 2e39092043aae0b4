// Package screen reads an agent's terminal as a person does: what is drawn on it, whether a notice
// is new, and whether something is half typed.
package screen
