// Package shim finds an agent's own program on a PATH where a script or a link of the same name
// leads back to reanchor. A plain one is known by reading it. Any other gives itself away by
// handing reanchor the very arguments that reanchor started it with.
package shim
