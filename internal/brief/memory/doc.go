// Package memory stores facts about a repository, each tied to the lines that it cites. The files are
// untrusted, so everything in them is treated as data.
package memory
