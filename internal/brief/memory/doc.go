// Package memory keeps facts about a repository, each tied to the lines that it cites. The files
// may come from anywhere, so all that is read from them is data.
package memory
