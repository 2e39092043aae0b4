// Package rawjson finds values in JSON text without decoding the rest. Most of a transcript is long strings that
// nobody asks for, and encoding/json looks at each of their bytes twice.
//
// It checks that brackets and quotes balance, and not that a number or an escape is well formed.
package rawjson
