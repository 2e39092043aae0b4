// Package jsonc reads and edits JSON that may have comments and trailing commas. An edit keeps the comments,
// key order, indentation and line ends of the rest.
package jsonc
