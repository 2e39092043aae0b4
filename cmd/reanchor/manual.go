//go:build manual

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// With the tag "manual" the program only writes its man pages and completions, in the directory
// that its argument names. The tag keeps a Markdown renderer out of every hook's start.
func init() {
	if err := writeManual(os.Args[len(os.Args)-1]); err != nil {
		printError(err)
		os.Exit(1)
	}
	os.Exit(0)
}

func writeManual(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	root := rootCommand()
	root.DisableAutoGenTag = true
	asMarkdown(root)
	return errors.Join(
		os.MkdirAll(man, 0o755),
		os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Source: "reanchor " + os.Getenv("VERSION"), Manual: "reanchor manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "reanchor.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_reanchor")),
		root.GenFishCompletionFile(filepath.Join(completions, "reanchor.fish"), true),
	)
}

// asMarkdown escapes the help texts, which are plain, where the renderer would drop a character.
func asMarkdown(command *cobra.Command) {
	command.Long = strings.NewReplacer("<", `\<`, "*", `\*`).Replace(command.Long)
	for _, sub := range command.Commands() {
		asMarkdown(sub)
	}
}
