// Package opencode is the adapter for OpenCode.
//
// OpenCode has no command hooks and no transcript file. It loads plugin.js, which sends each event to our hook and
// applies the answer.
package opencode
