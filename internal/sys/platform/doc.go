// Package platform says which of the two builds this is.
//
// The Linux build uses what only Linux has, such as a subreaper and /proc/self/exe. The portable build does without, and
// is the one for macOS. The build tag "portable" selects it on Linux, so that tests there run the code that macOS uses.
package platform
