package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/guard/classify"
	"reanchor/internal/store"
	"reanchor/internal/text/redact"
)

type explainView struct {
	Actions []classify.Finding `json:"actions"`
}

func (e explainView) Text(time.Time) string {
	if len(e.Actions) == 0 {
		return "No action that needs approval.\n"
	}
	var out strings.Builder
	for _, finding := range e.Actions {
		out.WriteString(strings.TrimSpace(redact.Line(string(finding.Action)+" "+finding.Target)) + "\n")
	}
	return out.String()
}

func explainCommand() *cobra.Command {
	return viewCommand(&cobra.Command{
		Use:     "explain 'COMMAND'",
		Short:   "Show which actions the guard finds in a command, without running it",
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
			e.Actions = append(e.Actions, finding)
		}
		return e, nil
	})
}
