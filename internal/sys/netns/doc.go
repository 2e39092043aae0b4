// Package netns starts a process that can reach nothing but its own loopback.
package netns
