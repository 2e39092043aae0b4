package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: scripts/replay FOLDER")
		os.Exit(2)
	}
	if err := replayFolder(os.Args[1], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(1)
	}
}

// replayFolder plays every .jsonl file under folder. It prints a line for each finding, and then the totals.
func replayFolder(folder string, out io.Writer) error {
	totals := tally{out: out, counts: map[string]map[string]int{}}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".jsonl" {
			return err
		}
		recorded, err := readSession(path)
		if err != nil {
			return err
		}
		if len(recorded.steps) == 0 {
			totals.skipped++
			return nil
		}
		events, compactions, err := play(recorded)
		if err != nil {
			return fmt.Errorf("cannot play %s: %w", path, err)
		}
		totals.addSession(entry.Name(), events)
		totals.addCompactions(compactions)
		return nil
	})
	if err != nil {
		return err
	}
	if totals.sessions == 0 {
		return errors.New(folder + " holds no .jsonl transcript of Claude Code or Codex")
	}
	totals.print()
	return nil
}
