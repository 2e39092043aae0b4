// Package risk classifies a file by its path: how much harm a mistake in it can do, and whether it is a test, a
// document or generated. Paths are relative to the repository's root and use slashes.
package risk
