// Package weakened is a command that runs the detector of weakened checks over the newest commits of a local git
// repository, one commit at a time, and prints what it finds. It runs nothing from that repository.
//
//	go run ./e2e/weakened [-n COMMITS] [-from REVISION] REPOSITORY
//
// # How often the detector is wrong
//
// It was run on the newest 300 commits, without merges, of nine public projects that were not used to tune it. Each
// flagged commit was read and model-labelled. A finding is true if a test, an assertion or a step was dropped or
// disabled while its code stayed, however good the reason. In doubt it is false.
//
//	project             commits                   flagged  false
//	gofiber/fiber       451c2fe14f to 59b0d12c84
//	spf13/viper         64661d4342 to 528f7416c4  7        4      (both Go projects)
//	encode/starlette    9ecdaa6745 to cb8f84f528
//	python-attrs/attrs  dbb25ce347 to c1dc5dcba1  7        6      (both Python projects)
//	koajs/koa           9c5c58b183 to e0ba8ef39d
//	pmndrs/zustand      d77974992a to f094eebe9b  10       5      (JavaScript and TypeScript)
//	seanmonstar/reqwest 7a5df21260 to 065a5ae520  3        1
//	stleary/JSON-java   ca88454f1c to da757c6656  9        3
//	sidekiq/sidekiq     f01b2c9a77 to 1bb4aa06e5  0        0
//
// The 19 false ones are 2.2% of the 856 commits that change a test file. Most removed a behaviour together with its
// tests, while every name that those tests used stayed in the code.
//
// To count misses, 30 unflagged commits of each project were altered at random. With one old test also deleted, 256
// of 270 were flagged, and with one assertion deleted, 246 of 269. Both were picked from those that the detector
// recognises. This command does not make these alterations.
package main
