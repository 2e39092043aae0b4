package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/shim"
)

const installedCheck check = "installed"

// Options says what to examine.
type Options struct {
	// Self is the path of the reanchor program.
	Self string
	// Agent is a known agent's name. When it is empty, every installed one is examined.
	Agent string
	// Dir is where the project's configuration is looked for.
	Dir string
	// Limit is the time that each step may take.
	Limit time.Duration
}

// Examine runs every check, and shows each finding as it is made.
func Examine(ctx context.Context, o Options, show func(Finding)) Report {
	report := Report{OK: true, Checks: []Finding{}}
	tell := func(f Finding) {
		if ctx.Err() != nil {
			return // what an interruption broke is no finding
		}
		show(f)
		if f.Status != Running {
			report.Checks, report.OK = append(report.Checks, f), report.OK && f.Status != Failed
		}
	}
	git := checkGit(ctx, o.Limit)
	for _, f := range slices.Concat([]Finding{git, checkStateDir()}, checkConfig(o.Dir)) {
		tell(f)
	}
	checkAgents(ctx, o, git.Status == OK, tell)
	report.Interrupted = ctx.Err() != nil
	report.OK = report.OK && !report.Interrupted
	return report
}

func checkAgents(ctx context.Context, o Options, hasGit bool, tell func(Finding)) {
	names, found := registry.Names(), false
	if o.Agent != "" {
		names = []string{o.Agent}
	}
	for _, name := range names {
		tell := func(f Finding) {
			f.Agent = name
			tell(f)
		}
		program, err := shim.LookPath(name)
		found = found || err == nil
		switch {
		case errors.Is(err, shim.ErrOnlyShim):
			tell(installedCheck.finding(Failed, "%s %v", program, err).withFix("Install %s, or add its directory to PATH, after the shim's.", name))
		case err != nil && o.Agent != "":
			tell(installedCheck.finding(Failed, "not on PATH").withFix("Install %s, or add its directory to PATH. A shell alias does not count.", name))
		case err != nil:
			tell(installedCheck.finding(Skipped, "not on PATH"))
		case !hasGit:
			tell(installedCheck.finding(Skipped, "%s cannot be tried without a working git", program))
		default:
			runTrial(ctx, o, name, program, tell)
		}
	}
	if !found && o.Agent == "" {
		tell(check("agents").finding(Failed, "none is installed").withFix("Install one of %s, or add its directory to PATH.", strings.Join(names, ", ")))
	}
}
