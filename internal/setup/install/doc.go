// Package install puts reanchor's hooks in an agent's own settings, and takes them out again.
package install
