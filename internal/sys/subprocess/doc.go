// Package subprocess runs a command that the person configured, such as --verify.
package subprocess
