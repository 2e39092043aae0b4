// Package redact makes outside text fit for the model and the journal: it masks
// secrets, strips control sequences, and knows which files must not be shown.
//
// Strip before masking, as in Text(Plain(s)): a colour code can split a token.
package redact
