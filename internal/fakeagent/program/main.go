package main

import (
	"os"

	"reanchor/internal/fakeagent"
)

func main() { os.Exit(fakeagent.Main(os.Args)) }
