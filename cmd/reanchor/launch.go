package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/supervisor"
)

// tryLaunch starts an agent if that is what the arguments ask for.
func tryLaunch(args []string) (status int, launched bool) {
	options, err := parseLaunch(args)
	switch {
	case errors.Is(err, errNoLaunch), errors.Is(err, pflag.ErrHelp):
		return 0, false
	case err != nil:
		flags := launchFlags()
		if slices.Contains(args, "run") {
			flags = runFlags()
		}
		printError(flagError(err, flags, "see `reanchor help --all` for reanchor's flags, and put the agent's flags after the agent's name"))
		return 125, true
	}
	return supervisor.Run(options), true
}

var errNoLaunch = errors.New("not a launch")

func parseLaunch(args []string) (options supervisor.Options, err error) {
	launches := func(word string) bool { return word == "run" || slices.Contains(registry.Names(), word) }
	rest, err := parseFlags(launchFlags(), args, &options)
	switch {
	case err != nil && slices.ContainsFunc(args, launches):
		return options, err
	case err != nil || len(rest) == 0 || !launches(rest[0]):
		return options, errNoLaunch
	case rest[0] == "run":
		options.Command, err = parseFlags(runFlags(), rest[1:], &options)
	default:
		options.Agent, options.Command = rest[0], rest
	}
	return options, err
}

// parseFlags moves the leading flags of args into options, and returns the rest.
func parseFlags(flags *pflag.FlagSet, args []string, options *supervisor.Options) ([]string, error) {
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		switch flag.Name {
		case "agent":
			options.Agent = value
		case "say":
			options.Messages = append(options.Messages, value)
		default:
			options.Flags = append(options.Flags, "--"+flag.Name+"="+value)
		}
		return flags.Set(flag.Name, value)
	})
	return flags.Args(), err
}

func launchFlags() *pflag.FlagSet { return config.Flags(new(config.Default())) }

func runFlags() *pflag.FlagSet {
	flags := launchFlags()
	flags.String("agent", "", "treat the command as the agent `NAME`")
	return flags
}

// agentCommands and runCommand exist only for the help. tryLaunch handles real launches before cobra runs.
func agentCommands() (commands []*cobra.Command) {
	for _, name := range registry.Names() {
		commands = append(commands, &cobra.Command{
			Use:     name + " [ARG...]",
			Short:   "Run " + name + ", passing it all arguments after its name",
			Example: "  reanchor --goal 'make the tests pass' " + name,
			Run:     showHelp,

			DisableFlagParsing: true,
		})
	}
	return commands
}

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run [flags] -- COMMAND [ARG...]",
		Short:   "Run any command, or a known agent under another name",
		Example: "  reanchor run -- aider\n  reanchor run --agent claude -- ~/bin/claude-nightly",
		Run:     showHelp,
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().AddFlagSet(runFlags())
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) { _ = cmd.Help() }

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [RUN] [flags] [-- ARG...]",
		Short: "Continue a run that has stopped",
		Long:  "Continues a run that has stopped, with its original flags and any that you add.",
		Example: "  reanchor resume --say 'use net/url'\n  reanchor resume nightly -d --timeout 2h\n" +
			"  reanchor resume --agent codex -- --sandbox workspace-write",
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
			return fmt.Errorf("%w; to send the agent a message, use --say", tooManyArgsError(cmd, names))
		}
		return exitStatus(supervisor.Resume(firstArg(names), options))
	}
	return cmd
}

func resumeFlags() *pflag.FlagSet {
	flags := launchFlags()
	flags.String("agent", "", "switch to the agent `NAME`; put its arguments after --")
	flags.StringArray("say", nil, "send the agent the message `TEXT`")
	return flags
}
