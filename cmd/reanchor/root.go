package main

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// rootCommand builds the command tree. Commands that share a group in the help mostly share a file.
func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reanchor [flags] AGENT [ARG...]",
		Short: "Run a coding agent, and remind it of your work when it loses context",
		Long: `reanchor runs a coding agent, which works as usual. When the agent's context is compacted or its process
restarts, reanchor gives it your requests, the current diff and its running processes before it continues.`,
		Example:       "  reanchor claude\n  reanchor --pin 'never touch billing/' codex exec 'fix the flaky test'",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return flagError(err, cmd.Flags(), "see `"+cmd.CommandPath()+" --help`")
	})
	root.Flags().SortFlags = false
	root.Flags().AddFlagSet(launchFlags())
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Start an agent", append(agentCommands(), runCommand(), resumeCommand())...)
	group("Look at a run", statusCommand(), listCommand(), attachCommand(), briefCommand(), psCommand(), logCommand())
	group("Finish a run", waitCommand(), stopCommand(), checkCommand(), reportCommand())
	group("Recover and hand off work", recallCommand(), restoreCommand(), noteCommand(), handoffCommand(), memoryCommand())
	group("Answer and approve", sayCommand(), approveCommand(), revokeCommand(), explainCommand())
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
