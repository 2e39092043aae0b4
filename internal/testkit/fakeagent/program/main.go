package main

import (
	"os"

	"reanchor/internal/testkit/fakeagent"
)

func main() { os.Exit(fakeagent.Main(os.Args)) }
