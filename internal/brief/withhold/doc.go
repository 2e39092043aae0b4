// Package withhold removes what must not be shown from a transcript's entries: secrets, and the contents of excluded files.
package withhold
