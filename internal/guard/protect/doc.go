// Package protect knows which paths the agent must not change. rules.go finds them in the settings, the pins and the
// prompts, place.go matches them with files, and writes.go turns a tool call's writes to them into steps for the guard.
// What gets past that is found afterwards, by probe.Run.Rules.
package protect
