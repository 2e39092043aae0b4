package main

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reanchor [flags] AGENT [ARG...]",
		Short: "Keep a coding agent anchored to the truth on disk",
		Long: `reanchor runs a coding agent as you know it. Whenever the agent loses its context, reanchor
hands it your objective, a fresh diff and its live processes, before it goes on.`,
		Example:       "  reanchor claude\n  reanchor --pin 'never touch billing/' codex exec 'fix the flaky test'",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return flagError(err, command.Flags(), "see `"+command.CommandPath()+" --help`")
	})
	root.Flags().SortFlags = false
	root.Flags().AddFlagSet(launchFlags())
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Start an agent", append(agentCommands(), runCommand(), resumeCommand())...)
	group("Look at a run", statusCommand(), listCommand(), attachCommand(), briefCommand(), psCommand(), logCommand())
	group("Finish", waitCommand(), stopCommand(), checkCommand(), reportCommand())
	group("Carry the work on", noteCommand(), handoffCommand(), memoryCommand())
	group("Approve", approveCommand(), revokeCommand(), explainCommand())
	group("Set up", demoCommand(), doctorCommand(), initCommand(), installCommand(), uninstallCommand(), auditCommand(), trustCommand())
	group("Other", pruneCommand(), hookCommand())
	root.AddCommand(demoAgentCommand(), doctorTrialCommand())
	configureHelp(root, "Other")
	addUsageErrors(root)
	addCompletions(root)
	return root
}

// The linker sets these in a release.
var releaseVersion, releaseCommit string

// version falls back on the build information if this is not a release.
func version() string {
	var name, commit string
	if info, ok := debug.ReadBuildInfo(); ok {
		name = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				commit = setting.Value
			}
		}
	}
	return cmp.Or(releaseVersion, name, "(devel)") + ", commit " + cmp.Or(releaseCommit, commit, "unknown")
}
