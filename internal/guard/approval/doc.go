// Package approval decides whether a step may go ahead. It has no side effects.
//
// decide.go has the rules, words.go finds what the person's messages still ask for or forbid, request.go says which
// steps such a request covers, and target.go which steps an explicit approval covers.
package approval
