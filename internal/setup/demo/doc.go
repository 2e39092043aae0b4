// Package demo runs a scripted compaction under the real supervisor and hooks, and shows what the agent
// lost, the brief that restored it, and a push that is held. It needs no key and leaves nothing behind.
package demo
