// Package profile describes, in a few lines of YAML, a command that has no adapter: how its
// compaction shows, how it is resumed, and how the brief gets in.
package profile
