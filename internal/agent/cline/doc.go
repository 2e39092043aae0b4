// Package cline adds a plugin to Cline that sends the events of package generic.
//
// Cline gives a hook three seconds. CLINE_DIR is a directory of links to ~/.cline, so a plugin or a top-level entry
// that is added during the session lands in our cache.
package cline
