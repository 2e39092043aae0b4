// Package memory stores facts about a repository, each tied to the lines that it cites. The files are
// untrusted, so everything in them is treated as data.
//
// Confirming a fact proves that its lines are unchanged, not that its sentence is true. Line ends and trailing white
// space do not count as changes, and a rename that git sees is followed.
//
// The shared file is merged with git's union driver, so a merge can repeat a fact or bring back a forgotten one. The
// personal file is named after the repository's path, so it does not follow a move.
package memory
