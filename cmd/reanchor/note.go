package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/protocol"
)

func noteCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:       "note " + strings.Join(protocol.NoteSorts(), "|") + " TEXT",
		Short:     "Write down what a reset would lose; briefs and handoffs carry it",
		Example:   "  reanchor note decision 'keep amounts in cents: floats drift'\n  reanchor note next 'migrate the refunds table'",
		ValidArgs: protocol.NoteSorts(),
		Args:      cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			entry := inbox.Entry{Type: strings.ToLower(args[0]), Text: strings.Join(args[1:], " ")}
			if err := entry.Check(); err != nil {
				return err
			}
			if run, own, found := store.Enclosing(registry.Signatures()...); found && (run.Unsupervised || !own) {
				printOnly = true // Any inbox in the environment is another agent's.
			}
			if _, underAgent := store.CurrentLaunch(); !underAgent && !printOnly {
				return noteByPerson(entry)
			}
			if !printOnly {
				if err := inbox.Current().Add(entry); err == nil {
					return nil
				}
			}
			fmt.Fprintln(cmd.OutOrStdout(), entry.Echo()) // A hook picks it up from the command's output.
			return nil
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the note, for an installed hook to read from the output")
	cmd.Flags().SetInterspersed(false) // A note may well begin with a dash.
	return cmd
}

func noteByPerson(entry inbox.Entry) error {
	run, err := findRun(nil)
	if err != nil {
		return err
	}
	return run.Record(event.AsByPerson(entry.Event()))
}
