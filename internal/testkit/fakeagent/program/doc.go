// Package program is the fake agent's executable, which fakeagent.Install builds.
package main
