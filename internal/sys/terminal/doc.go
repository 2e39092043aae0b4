// Package terminal opens PTYs, and lends the person's terminal to a program so that it can be
// given back as it was: its settings, and the modes that escape sequences switched on.
package terminal
