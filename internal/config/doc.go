// Package config gathers a run's settings: flags first, then the project's file, the user's file
// and the defaults.
//
// A bad value affects only its own key, unless ignoring it would lift a protection. The schema in docs has only the
// usual spellings, and does not check regular expressions or that a rule is complete.
package config
