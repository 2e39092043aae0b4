// Package fakemodel is a model that follows a script. It serves the providers' APIs on loopback, so
// that the real agents run offline with dummy keys, and it records what they send.
package fakemodel
