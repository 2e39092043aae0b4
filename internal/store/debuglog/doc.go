// Package debuglog writes the log that REANCHOR_DEBUG switches on: one line for each launch and each hook, with what
// was decided and why. It is a file because agents hide what a hook prints, or show it to the model.
package debuglog
