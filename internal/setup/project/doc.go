// Package project prepares a project for reanchor, and undoes that: a commented configuration, and
// a block of instructions in the files that the agents read.
package project
