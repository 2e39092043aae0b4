// Command reanchor supervises a coding agent, and gives it the current state of its work whenever it has
// lost its context.
package main
