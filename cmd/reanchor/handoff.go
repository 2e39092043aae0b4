package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"reanchor/internal/agent/registry"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// draftView prints a draft, unless it has been written or already shown.
type draftView struct {
	handoff.Draft
	shown bool
}

func (v draftView) Text(time.Time) string {
	switch {
	case v.Written:
		return "Wrote " + redact.Line(v.Path) + "\n"
	case v.shown:
		return "Nothing was written.\n"
	}
	return redact.Text(redact.Plain(v.Content))
}

func handoffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "handoff [RUN | --lint [FILE]]",
		Short:   "Write " + handoff.Path + " for the next session or agent",
		Long:    "Writes " + handoff.Path + ", a summary of the work for the next session or agent.\nIt also works without a run.",
		Example: "  reanchor handoff\n  reanchor handoff --yes\n  reanchor handoff --lint\n  reanchor handoff --envelope",
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "write the draft without showing it first")
	lint := cmd.Flags().Bool("lint", false, "check the handoff (or FILE) for problems, and exit with 1 if it has errors")
	envelope := cmd.Flags().Bool("envelope", false, "print the files, assumptions and open decisions to pass to the next phase or a subagent")
	viewCommand(cmd, func(args []string) (view, error) {
		if *lint {
			return lintHandoff(firstArg(args))
		}
		run, err := loadRunOrDir(args)
		if err == nil && len(args) == 0 && run.Run != (store.Run{}) {
			run, err = inWorkingDir(run)
		}
		if err != nil {
			return nil, err
		}
		if *envelope {
			return handoff.EnvelopeOf(context.Background(), run), nil
		}
		asJSON, _ := cmd.Flags().GetBool("json")
		return writeHandoff(run, *yes || run.Config.Handoff.Mode == config.HandoffYolo, !asJSON && personAtTerminal())
	})
	cmd.MarkFlagsMutuallyExclusive("yes", "lint", "envelope")
	return cmd
}

// personAtTerminal is false under an agent, whose commands may have a terminal that nobody watches.
func personAtTerminal() bool {
	_, underAgent := store.CurrentLaunch()
	return !underAgent && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

func writeHandoff(run probe.Run, agreed, canAsk bool) (view, error) {
	draft, err := handoff.Compose(context.Background(), run)
	if err != nil {
		return nil, failure{err}
	}
	v := draftView{Draft: draft}
	if !agreed && canAsk {
		fmt.Print(v.Text(time.Now()))
		v.shown = true
	}
	warn(draft.Warnings...)
	if v.shown {
		agreed = fsutil.Confirm("\nWrite this to "+redact.Line(draft.Path)+"?", os.Stdin, os.Stdout)
	} else if !agreed {
		warn("this is a draft, and nothing was written; `reanchor handoff --yes` writes it to " + handoff.Path)
	}
	if agreed {
		if err := v.Write(); err != nil {
			return nil, failure{err}
		}
	} else if draft.SavedDraft != "" {
		warn("the draft from the end of the run is in " + draft.SavedDraft)
	}
	return v, nil
}

func lintHandoff(path string) (view, error) {
	run, err := loadWorkingDir()
	if err != nil {
		return nil, err
	}
	result, err := handoff.Lint(store.Worktree(run.Dir), path, int(run.Config.Handoff.MaxKeyFiles))
	switch {
	case err != nil:
		return nil, failure{err}
	case len(result.Findings) > 0:
		return result, exitStatus(1)
	}
	return result, nil
}

func noteCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:       "note " + strings.Join(protocol.NoteSorts(), "|") + " TEXT",
		Short:     "Save a note that later briefs and handoffs include",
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
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the note instead of saving it; an installed hook then reads it from the output")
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
