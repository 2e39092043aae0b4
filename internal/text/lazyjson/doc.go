// Package lazyjson reads and writes a hook's JSON with the same results as encoding/json, in less time.
//
// Before its first use of a type, encoding/json prepares an encoder for every type that it can contain. A hook is a
// new process that meets few of those, and spent a seventh of its time on that. This package handles structs, slices,
// strings, integers and booleans as it meets them, and gives every other value to encoding/json. It also decodes an
// event several times faster, which matters when a whole journal is read.
package lazyjson
