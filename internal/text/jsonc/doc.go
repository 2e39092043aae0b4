// Package jsonc reads and edits settings in JSON, with or without comments and trailing commas. An
// edit only inserts text, so comments, key order, indentation and line ends stay as they are.
package jsonc
