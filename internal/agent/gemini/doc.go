// Package gemini is the adapter for Gemini CLI. Our hooks are an extension in an overlay of the user's home. No
// hook reports a compaction or a failure, so both are inferred from requests, the transcript and error reports.
package gemini
