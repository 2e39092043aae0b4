package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reanchor/supervisor"
)

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume [RUN] [flags] [-- ARG...]",
		Short:   "Take up a run that is not live, with the flags that it had and any that you add",
		Example: "  reanchor resume\n  reanchor resume nightly -d --timeout 2h\n  reanchor resume --agent codex -- --sandbox workspace-write",
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().AddFlagSet(resumeFlags())
	// The flags are passed on unparsed, to override the run's own. Cobra parses them only for completion.
	cmd.DisableFlagParsing = !isCompletionRequest()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags := resumeFlags()
		flags.SetInterspersed(true)
		var options supervisor.Options
		names, err := parseFlags(flags, args, &options)
		if dash := flags.ArgsLenAtDash(); dash >= 0 {
			names, options.Command = names[:dash:dash], names[dash:]
		}
		switch {
		case errors.Is(err, pflag.ErrHelp):
			return cmd.Help()
		case err != nil:
			return cmd.FlagErrorFunc()(cmd, err)
		case len(names) > 1:
			return tooManyArgsError(cmd, names)
		}
		return exitStatus(supervisor.Resume(firstArg(names), options))
	}
	return cmd
}

func resumeFlags() *pflag.FlagSet {
	flags := launchFlags()
	flags.String("agent", "", "hand the work to the agent `NAME`, with the arguments after --")
	return flags
}
