// Package qwen adds our hooks to Qwen Code and reads them. A built-in profile describes the rest.
package qwen
