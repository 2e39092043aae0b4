// Package copilot adds our hooks to GitHub Copilot CLI and reads them. A built-in profile describes the rest.
package copilot
