package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/report"
	"reanchor/internal/work/probe"
)

type viewFunc func(now time.Time) string

func (w viewFunc) Text(now time.Time) string { return w(now) }

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report [RUN]",
		Short:   "Show what a run really did, from git and the journal",
		Example: "  reanchor report --markdown | gh pr comment --body-file -\n  reanchor report --html -o night.html",
	}
	markdown := cmd.Flags().Bool("markdown", false, "print Markdown")
	html := cmd.Flags().Bool("html", false, "print one self-contained page, with a chart and the diff")
	output := cmd.Flags().StringP("output", "o", "", "write the page of --html to `FILE`")
	viewCommand(cmd, func(args []string) (view, error) {
		if *output != "" && !*html {
			return nil, errors.New("--output is for the page: add --html, or redirect the output")
		}
		run, err := loadRun(args)
		if err != nil {
			return nil, err
		}
		if *html {
			return nil, writePage(run, *output, cmd.OutOrStdout())
		}
		final, err := report.FinalWithHistory(run)
		if err != nil {
			return nil, failure{err}
		}
		if *markdown {
			return viewFunc(final.Markdown), nil
		}
		return final, nil
	})
	cmd.MarkFlagsMutuallyExclusive("json", "markdown", "html")
	return cmd
}

// writePage writes to the file at path, or to out if path is empty.
func writePage(run probe.Run, path string, out io.Writer) error {
	page, err := report.Page(run, time.Now())
	if err != nil {
		return failure{err}
	}
	if path == "" {
		_, err = io.WriteString(out, page)
		return err
	}
	// The page is owner-only, like the journal that it quotes.
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		return failure{fmt.Errorf("cannot write the page: %w", err)}
	}
	return nil
}
