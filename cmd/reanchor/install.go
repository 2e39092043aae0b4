package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/install"
	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
)

func installCommand() *cobra.Command {
	return settingsCommand(&cobra.Command{
		Use:     "install",
		Short:   "Add the hooks to an agent's own settings, for editors and apps that cannot be wrapped",
		Example: "  reanchor install claude\n  reanchor install codex --project --yes",
	}, func(target install.Target) (install.Plan, error) {
		if program := target.Site.Hook[0]; install.IsTemporary(program) {
			printError(fmt.Errorf("the hooks will run %s, which looks temporary; install again once reanchor is on PATH", program))
		}
		return target.Install()
	}, "Installed. New sessions of %s have the hooks.\n", "The hooks for %s are installed and up to date.\n")
}

func uninstallCommand() *cobra.Command {
	return settingsCommand(&cobra.Command{
		Use:     "uninstall",
		Short:   "Take out what install added",
		Example: "  reanchor uninstall claude\n  reanchor uninstall codex --project --yes",
	}, install.Target.Uninstall, "Removed the hooks from the settings of %s.\n", "These settings of %s hold no hooks of reanchor's.\n")
}

func settingsCommand(cmd *cobra.Command, prepare func(install.Target) (install.Plan, error), done, unchanged string) *cobra.Command {
	for _, adapter := range registry.All() {
		if _, ok := adapter.(agent.Installer); ok {
			cmd.ValidArgs = append(cmd.ValidArgs, adapter.Name())
		}
	}
	cmd.Use += " " + strings.Join(cmd.ValidArgs, "|")
	project := cmd.Flags().Bool("project", false, "this project's settings, in place of the user's")
	yes := cmd.Flags().Bool("yes", false, "write without asking")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one agent: %s", strings.Join(cmd.ValidArgs, ", "))
		}
		target, err := installTarget(args[0], *project)
		if err != nil {
			return err
		}
		if err := store.RequirePerson(); err != nil {
			return failure{err}
		}
		plan, err := prepare(target)
		outcome := unchanged
		if err == nil && len(plan.Changes) > 0 {
			outcome, err = done, fsutil.OfferChanges(plan.Changes, *yes, os.Stdin, cmd.OutOrStdout())
		}
		if err == nil {
			err = plan.Finish()
		}
		if err != nil {
			return failure{err}
		}
		warn(plan.Caveats...)
		_, err = fmt.Fprintf(cmd.OutOrStdout(), outcome, target.Name)
		return err
	}
	return cmd
}

func installTarget(name string, inProject bool) (install.Target, error) {
	adapter, err := findAgent(name)
	if err != nil {
		return install.Target{}, err
	}
	installer, ok := adapter.(agent.Installer)
	if !ok {
		return install.Target{}, fmt.Errorf("%s has no settings that take hooks; start it with `reanchor run`", name)
	}
	self, errSelf := os.Executable()
	home, errHome := os.UserHomeDir()
	stateDir, errStore := store.DefaultStateDir()
	hook := []string{install.StablePath(self, os.Getenv("PATH")), "hook", name, "--installed"}
	site := agent.InstallTarget{Hook: hook, Home: home, Getenv: os.Getenv}
	if inProject {
		var dir string
		dir, err = store.WorkingDir()
		site.Project = store.Worktree(dir)
	}
	target := install.Target{Name: name, Installer: installer, Site: site, Receipts: stateDir.Installs()}
	return target, errors.Join(err, errSelf, errHome, errStore)
}
