// Command packaging makes the npm packages and the Homebrew formula from the archives that goreleaser has built.
// scripts/release runs it:
//
//	go run ./packaging DIST VERSION [BASE_URL]
//
// BASE_URL is where Homebrew will find the archives. By default that is DIST itself. Nothing is published.
package main
