// Package loop is the state machine of a launch.
package loop
