package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"reanchor/internal/agent"
	"reanchor/internal/brief/recall"
	"reanchor/internal/store"
	"reanchor/internal/work/probe"
)

func recallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recall WORD...",
		Short: "Search everything that was said and done in a run",
		Long: `Searches the agents' own transcripts: prompts, messages, commands with their output, edits and
subagents' reports, across every compaction, restart and change of agent. A result must contain
all the words, ignoring case. Put quotes around a phrase. The newest results come first. An agent
can search only its own run.`,
		Example: "  reanchor recall migration failed\n  reanchor recall --kind person 'rate limit'\n  reanchor recall -- --force-with-lease\n" +
			"  reanchor recall --show 482915736 --page 2",
		Args: cobra.ArbitraryArgs,
	}
	run := cmd.Flags().String("run", "", "search `RUN` (default: the current run, or the latest one in this directory)")
	kind := cmd.Flags().String("kind", "", "search one `KIND` of entry: "+strings.Join(recall.Kinds(), ", "))
	show := cmd.Flags().String("show", "", "print entry `NUMBER` in full")
	page := cmd.Flags().Int("page", 1, "print page `N` of the results, or of the entry")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return flagError(err, cmd.Flags(), "put -- before a word that begins with a dash, or see `reanchor recall --help`")
	})
	return viewCommand(cmd, func(words []string) (view, error) {
		switch {
		case *page < 1:
			return nil, errors.New("--page must be 1 or more")
		case !cmd.Flags().Changed("show"):
			return searchHistory(*run, recall.Query{Words: words, Kind: agent.EntryKind(*kind), Page: *page})
		case len(words) > 0 || *kind != "":
			return nil, errors.New("--show takes one number, and no words or --kind; for a later page, add --page N")
		}
		return showEntry(*run, *show, *page)
	})
}

func searchHistory(run string, query recall.Query) (view, error) {
	if err := query.Check(); err != nil {
		return nil, err
	}
	history, err := openHistory(run)
	if err != nil {
		return nil, err
	}
	return history.Search(query), nil
}

func showEntry(run, given string, page int) (view, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(given, "#"))
	if err != nil {
		return nil, fmt.Errorf("--show takes the number of a result, not %q", given)
	}
	history, err := openHistory(run)
	if err != nil {
		return nil, err
	}
	shown, err := history.Show(number, page)
	if err != nil {
		return nil, failure{err}
	}
	return shown, nil
}

func openHistory(run string) (recall.History, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return recall.History{}, err
	}
	loaded, byAgent, err := probe.OfCaller(run, dir, "search")
	if err != nil {
		return recall.History{}, failure{err}
	}
	return recall.OfRun(loaded, byAgent), nil
}
