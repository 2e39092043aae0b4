// Package approval decides whether a step may go ahead. It has no side effects.
//
// decide.go has the rules, words.go says which steps the person's words cover, and target.go which steps an explicit
// approval covers.
package approval
