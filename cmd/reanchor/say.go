package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reanchor/internal/host/steer"
	"reanchor/internal/store"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

func sayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "say TEXT...",
		Short: "Send a message to a run's agent, and wake it if it is idle",
		Long: `Sends a message, which counts as a prompt from you. A busy agent gets it with its next tool call.
If the run has ended, the agent gets it when the run is resumed.`,
		Example: "  reanchor say 'use net/url, not a regular expression'\n  reanchor say --run nightly --pin 'never touch billing/'",
		Args:    cobra.MinimumNArgs(1),
	}
	name := cmd.Flags().String("run", "", "send it to the run `RUN`")
	pin := cmd.Flags().Bool("pin", false, "make the message a rule that every later brief repeats")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		message := strings.Join(words, " ")
		if err := steer.CheckMessage(message); err != nil {
			return err
		}
		if *name == "" && len(words) > 1 && namesRun(words) {
			return fmt.Errorf("%q is the name of a run; pass it with --run, or put quotes around the whole message", words[0])
		}
		id, receipt, err := sendInput(*name, true, func(run probe.Run) (steer.Input, error) { return steer.Message(run, message, *pin) })
		if err != nil {
			return err
		}
		result := "Queued for run " + id + ". " + receipt.WhyWaiting
		if receipt.IsDelivered {
			result = "Delivered to run " + id + "."
		} else if receipt.HasEnded {
			result = "Queued for run " + id + ", which has ended. To deliver it: reanchor resume " + id
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), redact.Line(result))
		return err
	}
	return cmd
}

// namesRun reports whether the first word is a run's id, or its name before a message in quotes. Other commands take it there.
func namesRun(words []string) bool {
	run, err := findRun(words[:1])
	if err != nil {
		return false
	}
	return run.ID() == words[0] || len(words) == 2 && strings.Contains(words[1], " ") && !strings.HasPrefix(run.ID(), words[0])
}

func sendInput(name string, mustBeSure bool, prepare func(probe.Run) (steer.Input, error)) (id string, _ steer.Receipt, _ error) {
	if err := store.RequirePerson(); err != nil {
		return "", steer.Receipt{}, failure{err}
	}
	found, err := findRunToSteer(name, mustBeSure)
	if err != nil {
		return "", steer.Receipt{}, err
	}
	run, err := probe.OfRun(found)
	if err != nil {
		return "", steer.Receipt{}, failure{err}
	}
	in, err := prepare(run)
	if err != nil {
		return "", steer.Receipt{}, failure{err}
	}
	warn(in.Notices...)
	receipt, err := steer.Send(run, in)
	return found.ID(), receipt, asFailure(err)
}

// findRunToSteer prefers a live run of this worktree to a later one that has ended. Outside a repository, as after a
// login by ssh, it takes the only live run. With mustBeSure, it refuses to choose among several.
func findRunToSteer(name string, mustBeSure bool) (store.Run, error) {
	latest, err := findRun([]string{name})
	dir, dirErr := store.WorkingDir()
	stateDir, stateErr := store.DefaultStateDir()
	if _, underAgent := store.CurrentLaunch(); name != "" || underAgent || dirErr != nil || stateErr != nil {
		return latest, err
	}
	live, worktree := stateDir.LiveRuns(), store.Worktree(dir)
	if _, notInRepository := git.Find(dir); err == nil || notInRepository == nil {
		live = slices.DeleteFunc(live, func(e store.Entry) bool { return e.Worktree != worktree && e.Run != latest })
	}
	isLatestLive := slices.ContainsFunc(live, func(e store.Entry) bool { return e.Run == latest })
	switch {
	case len(live) == 1:
		return live[0].Run, nil
	case len(live) == 0, isLatestLive && !mustBeSure:
		return latest, err
	}
	ids := text.Map(live, func(e store.Entry) string { return strings.TrimSpace(e.ID() + " " + redact.Line(e.Name)) })
	return store.Run{}, failure{fmt.Errorf("several runs are active (%s); name the one that you mean", strings.Join(ids, ", "))}
}
