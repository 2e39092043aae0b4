// Package redact makes untrusted text safe for the model and the journal: it masks secrets, strips control
// sequences, and knows which files must not be shown.
//
// Strip before masking, as in Text(Plain(s)), because a colour code can split a token.
//
// The weaker a name is, the more its value must look like a secret. Any literal counts after "password", but only a
// generated one after "key". A token that has no prefix and stands alone is not recognised.
//
// # How much is masked
//
// The reference is Betterleaks 1.10.1 (https://github.com/betterleaks/betterleaks), whose generator has examples for
// 415 rules. An example counts as masked if no 12 characters in a row remain of the second half of the rule's match,
// or if a match of under 24 characters is wholly gone. Our rules were written with these examples in view, so expect
// less elsewhere.
//
//	examples masked                                       7,239 of 7,623
//	rules with every example masked                       374 of 415
//	rules whose token is also masked with no name nearby  138 of 207
//	distinct lines masked in 357 public agent sessions    116 of 1,069,247
//	distinct lines masked in 12 public source trees       790 of 512,730
//
// The last two are upper bounds on false masking, because they include the sample passwords of tests and documents.
//
// # Why the rules are our own
//
// A library would slow every tool call. By `valgrind --tool=callgrind` on Linux x86_64, merely linking Betterleaks
// costs 6.9 million instructions, and loading its rules to scan one command 204 million. Linking 84 detectors of
// Veles, from OSV-SCALIBR 0.5.3, costs 14.1 million. In the same measurement our whole hook took 4.6 million.
package redact
