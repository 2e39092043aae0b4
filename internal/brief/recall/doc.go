// Package recall searches what was said and done in a run. It reads the agents' own transcripts from their ends, and
// writes nothing.
//
// An entry passes three steps. filter rejects most entries while they are still JSON. Package withhold removes what must
// not be shown. Only then are the words matched, so that a search reveals nothing that its output would not.
//
// An excluded file is recognised by its name in a call or a line of output. Its content is not withheld where a
// program prints it without that name, or the agent repeats it. An agent may search only its own run, and a reviewer
// only its own conversation, but both can still read the transcripts as files.
package recall
