// Package textfile reads files, and is the only package that knows about byte order marks (BOMs),
// UTF-16 and line ends.
//
// Use [Read] for any file that a person may have saved. To edit such a file in place, read it with
// [ReadBytes], change only the bytes that must change, and end new lines with [LineEnd].
package textfile
