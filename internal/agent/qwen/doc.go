// Package qwen adds our hooks to Qwen Code and reads them. A built-in profile describes the rest.
//
// Qwen Code escapes < and > in the brief. A prompt that is typed in its Vim mode does not count as the user's.
package qwen
