// Package install puts reanchor's hooks in an agent's own settings, and removes them.
package install
