// Package argv splits an agent's arguments into subcommand, flags and operands, in the same way as
// the agent's own parser. Each adapter describes its command line in a Syntax.
//
// Parsing never fails, and every flag keeps the words that it was written with. An adapter can
// therefore pass on the flags of a newer release that it does not know. What such a release
// does with an unknown word is looked up in its help.
package argv
