// Package redact makes untrusted text safe for the model and the journal: it masks secrets, strips control
// sequences, and knows which files must not be shown.
//
// Strip before masking, as in Text(Plain(s)), because a colour code can split a token.
package redact
