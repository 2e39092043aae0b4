package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"reanchor/internal/agent/registry"
)

// reexecIfLinked turns `claude ARG...`, where claude is a link to us, into `reanchor claude ARG...`.
// It starts us anew, because hooks and process lists go by our own path.
func reexecIfLinked() {
	name := filepath.Base(os.Args[0])
	if name == "reanchor" || !slices.Contains(registry.Names(), name) {
		return
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err == nil && filepath.Base(self) == name {
		return // a copy, whose hooks come by this name too
	}
	if err == nil {
		err = syscall.Exec(self, append([]string{self, name}, os.Args[1:]...), os.Environ())
	}
	printError(fmt.Errorf("cannot follow the link %s: %w; use `reanchor %s`", os.Args[0], err, name))
	os.Exit(125)
}
