// Package recall searches what was said and done in a run. It reads the agents' own transcripts from their ends, and
// writes nothing.
//
// An entry passes three steps. filter rejects most entries while they are still JSON. Package withhold removes what must
// not be shown. Only then are the words matched, so that a search reveals nothing that its output would not.
package recall
