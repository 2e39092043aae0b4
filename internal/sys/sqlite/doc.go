// Package sqlite reads the rows of an SQLite database that another process may be writing.
//
// It follows https://www.sqlite.org/fileformat2.html, takes no lock and writes nothing, so it works in a sandbox. The
// SQLite libraries for Go without cgo add 4 MB or more to the binary and slow its start, which every tool call pays.
//
// Without a lock, a checkpoint can change pages under the reader. Expect an error then, and open the database again.
package sqlite
