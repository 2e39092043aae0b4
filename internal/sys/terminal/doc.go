// Package terminal opens PTYs and relays them to the person's terminal. It tracks the terminal's settings and
// the modes that escape sequences switch on, so that it can restore both.
package terminal
