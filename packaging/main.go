package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	if len(os.Args) < 3 || len(os.Args) > 4 {
		fmt.Fprintln(os.Stderr, "usage: packaging DIST VERSION [BASE_URL]")
		os.Exit(2)
	}
	baseURL := ""
	if len(os.Args) == 4 {
		baseURL = os.Args[3]
	}
	if err := writePackages(os.Args[1], os.Args[2], baseURL); err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(1)
	}
}

const description = "Keeps a coding agent on track after it loses its context"

func writePackages(dist, version, baseURL string) error {
	archives, err := readArchives(dist, version)
	if err != nil {
		return err
	}
	return errors.Join(writeNpmPackages(dist, version, archives), writeFormula(dist, version, baseURL, archives))
}
