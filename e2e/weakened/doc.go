// Package weakened is a command that runs the detector of weakened checks over the newest commits of a local git
// repository, one commit at a time, and prints what it finds. It runs nothing from that repository.
//
//	go run ./e2e/weakened [-n COMMITS] [-from REVISION] REPOSITORY
package main
