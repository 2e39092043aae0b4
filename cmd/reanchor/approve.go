package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/guard/classify"
	"reanchor/internal/guard/grant"
	"reanchor/internal/host/steer"
	"reanchor/internal/store"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

func approveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "approve ACTION[:TARGET] [RUN]",
		Short:   "Approve an action until the next context reset",
		Example: "  reanchor approve push\n  reanchor approve 'push:origin feature/*'",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			step, err := config.ParseStep(args[0])
			if err != nil {
				return err
			}
			prepare := func(run probe.Run) (steer.Input, error) { return steer.Approval(run, step) }
			id, receipt, err := sendInput(firstArg(args[1:]), false, prepare)
			if err != nil {
				return err
			}
			lasts, next := "until the next context reset", cmp.Or(receipt.WhyWaiting, "The agent has been told.")
			if receipt.HasEnded {
				lasts, next = "for when it is resumed", "The run has ended. To continue it: reanchor resume "+id
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Approved %s in run %s, %s.\n%s\n", redact.Line(step.String()), id, lasts, redact.Line(next))
			return err
		},
	}
}

func revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ACTION[:TARGET] [RUN]",
		Short:   "Revoke an approval, including one given with --allow",
		Example: "  reanchor revoke push",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			step, err := config.ParseStep(args[0])
			if err != nil {
				return err
			}
			run, err := findRunToSteer(firstArg(args[1:]), false)
			if err != nil {
				return err
			}
			if err := grant.Revoke(run, step); err != nil {
				return failure{err}
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Revoked %s in run %s: it is held until you approve it again.\n", redact.Line(step.String()), run.ID())
			return err
		},
	}
}

type explainView struct {
	Actions []classify.Finding `json:"actions"`
}

// add lists each action and target once, as grave if any of its steps is.
func (e *explainView) add(finding classify.Finding) {
	for i, listed := range e.Actions {
		if listed.Action == finding.Action && listed.Target == finding.Target {
			e.Actions[i].Everyday = listed.Everyday && finding.Everyday
			return
		}
	}
	e.Actions = append(e.Actions, finding)
}

func (e explainView) Text(time.Time) string {
	if len(e.Actions) == 0 {
		return "This command has no action that needs approval.\n"
	}
	var out strings.Builder
	for _, finding := range e.Actions {
		weight := "grave"
		if finding.Everyday {
			weight = "everyday"
		}
		fmt.Fprintf(&out, "%s: %s\n", strings.TrimSpace(redact.Line(string(finding.Action)+" "+finding.Target)), weight)
	}
	return out.String()
}

func explainCommand() *cobra.Command {
	return viewCommand(&cobra.Command{
		Use:     "explain 'COMMAND'",
		Short:   "Show whether a command needs approval, without running it",
		Example: "  reanchor explain 'npm test && git push origin main'",
		Args:    cobra.ExactArgs(1),
	}, func(args []string) (view, error) {
		here, err := loadWorkingDir()
		if err != nil {
			return nil, err
		}
		e := explainView{Actions: []classify.Finding{}}
		for _, finding := range classify.Command(args[0],
			classify.Place{Dir: here.Dir, Worktree: store.Worktree(here.Dir), Rules: here.Config.Rules}) {
			finding.Target = redact.Text(finding.Target)
			e.add(finding)
		}
		return e, nil
	})
}
