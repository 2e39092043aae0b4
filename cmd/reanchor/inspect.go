package main

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/brief"
	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/protocol"
	"reanchor/supervisor"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [RUN]",
		Short:   "Show the status of a run",
		Example: "  reanchor status\n  reanchor status --watch\n  reanchor status --line",
	}
	line := cmd.Flags().Bool("line", false, "print one short line for a status bar, or nothing if there is no run")
	live := cmd.Flags().BoolP("watch", "w", false, "watch the active runs (or RUN) until you press q; in a pipe, print each change until all have ended")
	viewCommand(cmd, func(args []string) (view, error) {
		if *live {
			return nil, watch(cmd, args)
		}
		run, err := loadRun(args)
		switch {
		case *line && err == nil:
			fmt.Fprintln(cmd.OutOrStdout(), report.StatusLine(run, time.Now()))
			return nil, nil
		case *line && len(args) == 0:
			return nil, nil
		case err != nil:
			return nil, err
		}
		return report.StatusOf(run), nil
	})
	cmd.MarkFlagsMutuallyExclusive("line", "json", "watch")
	return cmd
}

func watch(cmd *cobra.Command, args []string) error {
	ctx, stop := interruptContext(cmd)
	defer stop()
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return asFailure(report.Watch(ctx, stateDir))
	}
	run, err := findRun(args)
	if err != nil {
		return err
	}
	return asFailure(report.Watch(ctx, stateDir, run))
}

func listCommand() *cobra.Command {
	return viewCommand(&cobra.Command{
		Use:   "list",
		Short: "List the runs, the most recently active first",
		Long: `Shows each run's branch, its request, the outcome recorded when it ended, and anything that needs
your attention. A question mark marks a run that needs an answer.`,
		Example: "  reanchor list",
		Args:    cobra.NoArgs,
	}, func([]string) (view, error) {
		entries, err := listRuns()
		if err != nil {
			return nil, err
		}
		return report.ListOf(entries, time.Now()), nil
	})
}

func listRuns() ([]store.Entry, error) {
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return nil, err
	}
	entries, err := stateDir.List()
	return entries, asFailure(err)
}

func attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach [RUN]",
		Short: "Attach to a run that was started with -d or --unattended",
		Long: `Connects your terminal to an interactive agent, or follows the output of a headless one. To detach
and leave the run going, press Ctrl-\ (the detach_key setting), or Ctrl-C if the agent is headless.
If the run ends while you are attached, attach exits with the run's status.`,
		Example: "  reanchor -d --name night claude\n  reanchor attach night",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := supervisor.Attach(firstArg(args))
			if err != nil {
				return failure{err}
			}
			return exitStatus(status)
		},
	}
}

type briefView struct {
	brief.Facts
	Brief string `json:"text"`
}

func (v briefView) Text(time.Time) string { return v.Brief }

func briefCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "brief [RUN]",
		Short:   "Show the brief that the agent would get after a reset",
		Long:    "Shows the brief that the agent would get if its context were reset now. It also works without a run.",
		Example: "  reanchor brief --whole",
	}
	whole := cmd.Flags().Bool("whole", false, "print the full brief, without the size limit")
	return viewCommand(cmd, func(args []string) (view, error) {
		run, err := loadRunOrDir(args)
		if err != nil {
			return nil, err
		}
		facts := brief.Gather(run)
		if *whole {
			return briefView{facts, facts.Whole()}, nil
		}
		return briefView{facts, facts.Text()}, nil
	})
}

func psCommand() *cobra.Command {
	return viewCommand(&cobra.Command{
		Use:     "ps [RUN]",
		Short:   "List the running processes that a run's agent started",
		Example: "  reanchor ps --json",
	}, func(args []string) (view, error) {
		run, err := loadRun(args)
		if err != nil {
			return nil, err
		}
		return report.ProcessesOf(run), nil
	})
}

func logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log [RUN]",
		Short:   "Show a run's events (with --json, one per line)",
		Example: "  reanchor log -f\n  reanchor log --output\n  reanchor log --json | jq 'select(.kind == \"reset\")'",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing until the run ends")
	output := cmd.Flags().Bool("output", false, "show what the agent of a detached run printed")
	cmd.MarkFlagsMutuallyExclusive("json", "output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := findRun(args)
		if err != nil {
			return err
		}
		repeat := func(catchUp func() error) error { return catchUp() }
		if *follow {
			repeat = run.Follow
		}
		if *output {
			return asFailure(report.PrintOutput(run, repeat))
		}
		return asFailure(repeat(journalPrinter(run, cmd.OutOrStdout(), *asJSON)))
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
