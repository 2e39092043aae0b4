package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent/registry"
	"reanchor/internal/host"
	"reanchor/internal/host/notify"
	"reanchor/internal/host/policy"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text"
)

// hasHooks reports whether the command is an agent to which we can add hooks.
func (j *job) hasHooks() bool {
	return !j.invocation.NoSessions || j.screen.Profile != nil && j.screen.Profile.Hooks != ""
}

func (j *job) hookedAgent() policy.HookedAgent {
	return policy.HookedAgent{
		Name:         cmp.Or(j.launcher.Name(), j.profileName, filepath.Base(j.command[0])),
		TypesBrief:   j.screen.Profile.TypesBrief() && j.config.PTY != "never",
		IsRestricted: j.hasHooks() && j.restrictsAgent(),
	}
}

// addHooks returns the plan with our hooks, or else with the cause that keeps them from running.
func (j *job) addHooks(ctx context.Context, plan host.Plan) host.Plan {
	if j.invocation.NoSessions {
		return j.checkCommand(ctx, plan)
	}
	if terminal.Is(os.Stderr) {
		done := host.AnnounceWait(ctx, j.launcher.Name()+" to accept reanchor's hooks", 0)
		defer done()
	}
	// They are added even if a flag turns them off, because they also keep Codex from its shared server.
	plan, err := plan.WithHooks(ctx, j.launcher, plan.Args, j.invocation.Headless)
	switch {
	case j.invocation.HooksOff != "":
		plan.HooksOff = j.invocation.HooksOff + " turns hooks off; remove that argument"
	case err != nil:
		plan.HooksOff = err.Error()
	default:
		plan.Agent = j.launcher.Name()
	}
	return plan
}

// checkCommand is addHooks for a command without an adapter. The host adds a profile's hooks at each start.
func (j *job) checkCommand(ctx context.Context, plan host.Plan) host.Plan {
	switch inner := innerAgent(j.args()); {
	case plan.HookedAgent.IsRestricted:
		trial, _ := plan.WithHooks(ctx, j.launcher, plan.Args, true) // It sets HooksOff instead of failing.
		plan.HooksOff = trial.HooksOff
	case j.hasHooks():
	case inner != "" && j.screen.Profile == nil:
		plan.HooksOff = fmt.Sprintf("hooks cannot be added when another command starts %s. Put `reanchor` and its flags "+
			"directly before `%[1]s`; if that runs in a container or on another machine, install reanchor there", inner)
	case j.restrictsAgent():
		plan.HooksOff = "reanchor cannot add hooks to it, so forbid is not enforced, and a change to a protected path is found only after it exits"
	}
	return plan
}

// innerAgent returns the agent that a command such as docker or ssh is told to start, or "".
func innerAgent(args []string) string {
	for _, program := range programsIn(args) {
		name, _, _ := strings.Cut(filepath.Base(program), "@")
		name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "-code"), "-cli"), "-ai") // npm's names
		if name == "reanchor" {
			return ""
		}
		if slices.Contains(registry.Names(), name) {
			return name
		}
	}
	return ""
}

// programsIn returns the arguments that may name a program, and the programs of those that are whole command lines.
func programsIn(args []string) (programs []string) {
	for i, arg := range args {
		// A shell's -c takes a program, and npx's -y takes nothing.
		isFlagsValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !text.InList(args[i-1], "-- -c -lc -ic -y --yes", ' ')
		isRelativePath := strings.Contains(arg, "/") && !text.HasAnyPrefix(arg, "/", "~", "@") && !strings.Contains(arg, "bin/")
		if strings.Contains(arg, " ") {
			commands, _ := shell.Expand(arg, shell.Command{}) // Other text has no commands.
			programs = append(programs, text.Map(commands, shell.Command.Program)...)
		} else if !isFlagsValue && !isRelativePath {
			programs = append(programs, arg)
		}
	}
	return programs
}

// refuse ends a launch before it has a host, so that the person hears of it at once, even with --detach.
func (j *job) refuse(plan host.Plan) error {
	end := plan.HookedAgent.WithoutHooks(plan.HooksOff)
	notice := notify.Event{Kind: notify.HooksOff, Text: end.Cause, Name: j.config.Name, Dir: j.dir, Exit: &end.Status}
	if j.launch != (store.Launch{}) {
		if run, err := j.launch.Run(); err == nil {
			notice.Run = run.ID()
			_ = run.Record(event.Ended(end.Status, end.Reason, end.Cause)) // The error has the cause too.
		}
		_ = os.Remove(string(inbox.Of(j.launch.ID())))
		j.launch.Remove()
	}
	return errors.Join(errors.New(end.Cause), notify.Send(context.Background(), j.config.Notify, notice))
}
