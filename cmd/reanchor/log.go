package main

import (
	"bufio"
	"io"

	"github.com/spf13/cobra"

	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/protocol"
)

func logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log [RUN]",
		Short:   "Show a run's journal; with --json, one event a line",
		Example: "  reanchor log -f\n  reanchor log --output\n  reanchor log --json | jq 'select(.kind == \"reset\")'",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on until the run ends")
	output := cmd.Flags().Bool("output", false, "show what the agent of a detached run printed")
	cmd.MarkFlagsMutuallyExclusive("json", "output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := findRun(args)
		if err != nil {
			return err
		}
		drive := func(catchUp func() error) error { return catchUp() }
		if *follow {
			drive = run.Follow
		}
		if *output {
			return asFailure(report.PrintOutput(run, drive))
		}
		return asFailure(drive(journalPrinter(run, cmd.OutOrStdout(), *asJSON)))
	}
	return cmd
}

// logEntry is a line of `log --json`. Run and Seq together identify an event.
type logEntry struct {
	protocol.Event
	Run string `json:"run"`
	Seq int    `json:"seq"`
}

// journalPrinter returns a function that prints the events added since its last call.
func journalPrinter(run store.Run, to io.Writer, asJSON bool) func() error {
	out := bufio.NewWriter(to) // Flush returns the first error of any write.
	show := func(e protocol.Event) { _, _ = out.WriteString(report.LogLine(e)) }
	if asJSON {
		encoder, line := jsonEncoder(out), logEntry{Run: run.ID()}
		show = func(e protocol.Event) {
			line.Event, line.Seq = e, line.Seq+1
			_ = encoder.Encode(line)
		}
	}
	var offset int64
	return func() (err error) {
		offset, err = run.Journal().Read(offset, show)
		if err != nil {
			return err
		}
		return out.Flush()
	}
}
