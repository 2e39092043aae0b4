// Package text has small helpers to shorten, format and hash strings.
package text
