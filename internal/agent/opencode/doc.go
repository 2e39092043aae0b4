// Package opencode is the adapter for OpenCode.
//
// OpenCode has no command hooks and no transcript file. It loads plugin.js, which sends each event to our hook and
// applies the answer.
//
// These limits come from OpenCode:
//   - It does not report a resume, so a session gets its brief with the first prompt.
//   - It has no stop hook. On the screen the gate sends a prompt, and under `run` the plugin keeps the process going.
//     A run that ends on a rejected permission cannot be sent back.
//   - Words that another plugin adds to a prompt, or types on the screen, look like the user's.
//   - It retries a failed request by itself, so our waits begin only when it gives up.
//   - Before it loads a plugin it installs an npm package, which takes over a minute to fail offline. So npm's
//     retries are turned off for that start, unless the user has set them.
//
// A remote workspace has not been tried.
package opencode
