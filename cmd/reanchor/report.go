package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/report"
)

// reportFlags are the flags of `reanchor report`.
type reportFlags struct {
	all, markdown, html bool
	since, output       string
}

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Show what a run really did, from git and the journal",
		Long: `The report starts with what needs your attention: questions and blockers, broken rules, lost work
and held actions. With --all it covers every run that is running or was active in the last day.`,
		Example: "  reanchor report --markdown | gh pr comment --body-file -\n  reanchor report --html -o night.html\n" +
			"  reanchor report --all\n  reanchor report --since 22:00 --html -o morning.html",
	}
	var f reportFlags
	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "report on all runs of the last day")
	flags.StringVar(&f.since, "since", "", "report on all runs that were active since `TIME`: 12h, 2d, 1w, 22:00, yesterday or a date")
	flags.BoolVar(&f.markdown, "markdown", false, "print Markdown")
	flags.BoolVar(&f.html, "html", false, "print a self-contained HTML page, with a chart and the diff")
	flags.VarP((*config.Path)(&f.output), "output", "o", "with --html, write the page to `FILE`")
	viewCommand(cmd, func(args []string) (view, error) {
		switch {
		case f.output != "" && !f.html:
			return nil, errors.New("--output works only with --html; add --html, or redirect the output")
		case !f.all && !flags.Changed("since"):
			return f.reportOne(args, cmd.OutOrStdout())
		case len(args) > 0:
			return nil, fmt.Errorf("--all and --since report on several runs, so they cannot be combined with the run name %q", args[0])
		case !flags.Changed("since"):
			return f.reportAll(time.Now().Add(-report.DefaultPeriod), cmd.OutOrStdout())
		}
		since, err := report.ParseSince(f.since, time.Now())
		if err != nil {
			return nil, err
		}
		return f.reportAll(since, cmd.OutOrStdout())
	})
	cmd.MarkFlagsMutuallyExclusive("json", "markdown", "html")
	return cmd
}

func (f reportFlags) reportOne(args []string, out io.Writer) (view, error) {
	run, err := loadRun(args)
	if err != nil {
		return nil, err
	}
	if f.html {
		page, err := report.Page(run, time.Now())
		if err != nil {
			return nil, failure{err}
		}
		return nil, writePage(page, f.output, out)
	}
	final, err := report.FinalWithHistory(run)
	if err != nil {
		return nil, failure{err}
	}
	if f.markdown {
		_, err = io.WriteString(out, final.Markdown(time.Now()))
		return nil, err
	}
	return final, nil
}

func (f reportFlags) reportAll(since time.Time, out io.Writer) (view, error) {
	entries, err := listRuns()
	if err != nil {
		return nil, err
	}
	if f.html {
		page, err := report.OverviewPage(entries, since, time.Now())
		if err != nil {
			return nil, failure{err}
		}
		return nil, writePage(page, f.output, out)
	}
	overview := report.OverviewOf(entries, since)
	if f.markdown {
		_, err = io.WriteString(out, overview.Markdown(time.Now()))
		return nil, err
	}
	return overview, nil
}

// writePage writes to the file at path, or to out if path is empty.
func writePage(page, path string, out io.Writer) error {
	if path == "" {
		_, err := io.WriteString(out, page)
		return err
	}
	// The page is owner-only, like the journal that it quotes.
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		return failure{fmt.Errorf("cannot write the HTML report: %w", err)}
	}
	return nil
}
