package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/internal/setup/audit"
	"reanchor/internal/setup/demo"
	"reanchor/internal/setup/doctor"
	"reanchor/internal/setup/install"
	"reanchor/internal/setup/project"
	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
)

func demoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch an agent lose its context and get it back",
		Long: `Watch an agent lose its context and get it back.

The demo runs in a temporary repository with a temporary home. It needs no key,
calls no model, and leaves nothing behind.`,
		Example: "  reanchor demo\n  reanchor demo --agent claude",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.Self, err = os.Executable()
			if err != nil {
				return err
			}
			options.Out = cmd.OutOrStdout()
			options.Color = color.For(os.Stdout)
			ctx, stop := interruptContext(cmd)
			defer stop()
			return demo.Run(ctx, options)
		},
	}
	cmd.Flags().StringVar(&options.Agent, "agent", "",
		"use the installed `AGENT` ("+strings.Join(registry.Names(), ", ")+") with a scripted model, instead of the built-in fake agent")
	return cmd
}

func demoAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "stand-in",
		Short:              "Play the demo's agent",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return demo.StandIn(args, cmd.OutOrStdout())
		},
	}
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [AGENT]",
		Short: "Test that reanchor works with your installed agents",
		Long: `Tests that the brief, the approval guard and resume work with your installed agents,
and checks git, the state directory and the configuration.

Each agent runs against a scripted model, in a temporary repository with a temporary
home. That needs no key, costs nothing, and leaves nothing behind.`,
		Example:   "  reanchor doctor\n  reanchor doctor codex --json",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: registry.Names(),
	}
	var options doctor.Options
	asJSON := jsonFlag(cmd)
	cmd.Flags().DurationVar(&options.Limit, "timeout", 2*time.Minute, "fail a step that takes longer than `DURATION`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			options.Agent = args[0]
			if _, err := findAgent(options.Agent); err != nil {
				return err
			}
		}
		if options.Limit <= 0 {
			return errors.New("--timeout must be greater than zero, such as 5m")
		}
		options.Self, err = os.Executable()
		if err != nil {
			return err
		}
		options.Dir, err = store.WorkingDir()
		if err != nil {
			return err
		}
		return runDoctor(cmd, options, *asJSON)
	}
	return cmd
}

func runDoctor(cmd *cobra.Command, options doctor.Options, asJSON bool) error {
	progress := os.Stdout
	if asJSON {
		progress = os.Stderr
	}
	printer := doctor.Printer{Out: progress, Live: color.Capable(progress), Color: color.For(progress)}
	if asJSON && !printer.Live {
		printer.Out = io.Discard
	}
	ctx, stop := interruptContext(cmd)
	defer stop()
	report := doctor.Run(ctx, options, printer.Show)
	printer.ShowSummary(report)
	if asJSON {
		if err := printJSON(cmd.OutOrStdout(), report); err != nil {
			return err
		}
	}
	switch {
	case report.Interrupted:
		return exitStatus(128 + syscall.SIGINT)
	case !report.OK:
		return exitStatus(1)
	}
	return nil
}

func doctorTrialCommand() *cobra.Command {
	return &cobra.Command{
		Use:    doctor.TrialCommand + " ORDER",
		Short:  "Try one agent for the doctor",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := interruptContext(cmd)
			defer stop()
			return doctor.TrialMain(ctx, args[0], cmd.OutOrStdout())
		},
	}
}

// interruptContext catches Ctrl-C, a closed terminal and `| head`, so that there is time to clean up.
func interruptContext(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
}

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Add a config file and agent instructions to this project",
		Long:    "Writes a commented .context/config.yaml, and adds instructions to AGENTS.md or CLAUDE.md that\ntell the agent how to check its work before it finishes.",
		Example: "  reanchor init\n  reanchor init --file GEMINI.md\n  reanchor init --remove",
		Args:    cobra.NoArgs,
	}
	show := cmd.Flags().Bool("print", false, "print the instructions and write nothing")
	remove := cmd.Flags().Bool("remove", false, "remove what init added")
	files := cmd.Flags().StringArray("file", nil, "add the instructions to `FILE` instead of the files that the agents read by default")
	cmd.MarkFlagsMutuallyExclusive("print", "remove")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		if *show {
			_, err := io.WriteString(out, project.Block())
			return err
		}
		dir, err := store.WorkingDir()
		if err != nil {
			return err
		}
		for i, file := range *files {
			(*files)[i], err = fsutil.ExpandHome(file)
			if err != nil {
				return err
			}
		}
		root, act := store.Worktree(dir), project.Init
		if *remove {
			act = project.Remove
		}
		changes, err := act(root, *files)
		for _, change := range changes {
			fmt.Fprintln(out, change.What, redact.Line(strings.TrimPrefix(change.Path, root+"/")))
		}
		if err != nil {
			return failure{err}
		}
		if len(changes) == 0 {
			fmt.Fprintln(out, "There is nothing to remove.")
		}
		return nil
	}
	return cmd
}

func installCommand() *cobra.Command {
	return settingsCommand(&cobra.Command{
		Use:     "install",
		Short:   "Add reanchor's hooks to an agent's own settings",
		Long:    "Adds reanchor's hooks to an agent's own settings. Use it for editors and apps that start the\nagent themselves.",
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
		Short:   "Remove reanchor's hooks from an agent's own settings",
		Example: "  reanchor uninstall claude\n  reanchor uninstall codex --project --yes",
	}, install.Target.Uninstall, "Removed the hooks from the settings of %s.\n", "These %s settings contain no reanchor hooks.\n")
}

func settingsCommand(cmd *cobra.Command, prepare func(install.Target) (install.Plan, error), done, unchanged string) *cobra.Command {
	for _, adapter := range registry.All() {
		if _, ok := adapter.(agent.Installer); ok {
			cmd.ValidArgs = append(cmd.ValidArgs, adapter.Name())
		}
	}
	cmd.Use += " " + strings.Join(cmd.ValidArgs, "|")
	project := cmd.Flags().Bool("project", false, "change this project's settings instead of your user settings")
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
		return install.Target{}, fmt.Errorf("%s has no settings file that hooks can be installed in; start it with `reanchor run`", name)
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

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show what each agent loads into its context at startup",
		Long:    "Shows what each agent loads into its context at startup, which references in those files are\nbroken, and which secret or generated files no ignore file covers.",
		Example: "  reanchor audit\n  reanchor audit --agent claude --json\n  reanchor audit --fix",
		Args:    cobra.NoArgs,
	}
	agent := cmd.Flags().String("agent", "", "audit only the agent `NAME`, even if this project does not use it")
	fix := cmd.Flags().Bool("fix", false, "add the uncovered paths to the agents' ignore files, after showing the change")
	yes := cmd.Flags().BoolP("yes", "y", false, "with --fix, write without asking")
	show := viewCommand(cmd, func([]string) (view, error) {
		options, err := auditOptions(*agent)
		if err != nil {
			return nil, err
		}
		report, err := audit.Run(options)
		if err != nil {
			return nil, err
		}
		if report.Over() {
			return report, exitStatus(1)
		}
		return report, nil
	}).RunE
	cmd.MarkFlagsMutuallyExclusive("fix", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *fix:
			return fixIgnoreFiles(*agent, *yes, cmd.OutOrStdout())
		case *yes:
			return errors.New("--yes works only with --fix")
		}
		return show(cmd, args)
	}
	return cmd
}

func auditOptions(agent string) (audit.Options, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return audit.Options{}, err
	}
	home, err := os.UserHomeDir()
	root := store.Worktree(dir)
	settings, warnings := config.Load(root)
	warn(warnings...)
	return audit.Options{Dir: dir, Root: root, Home: home, Getenv: os.Getenv, Config: settings, Agent: agent}, err
}

func fixIgnoreFiles(agent string, yes bool, out io.Writer) error {
	options, err := auditOptions(agent)
	if err != nil {
		return err
	}
	changes, stillOpen, err := audit.Fix(options)
	if errors.Is(err, audit.ErrUnknownAgent) {
		return err
	}
	if err == nil && len(changes) > 0 {
		err = fsutil.OfferChanges(changes, yes, os.Stdin, out)
	}
	if err != nil {
		return failure{err}
	}
	if len(changes) == 0 {
		fmt.Fprintln(out, "There is nothing to add.")
	} else {
		fmt.Fprintf(out, "Wrote %s.\n", text.Count(len(changes), "file"))
	}
	if len(stillOpen) > 0 {
		fmt.Fprintf(out, "No ignore file can be written for %s.\n", strings.Join(stillOpen, ", "))
	}
	return nil
}

func trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "trust",
		Short:   "Trust this project's config file until it changes",
		Long:    "Lets this project's config file run commands and loosen the approval guard. If the file\nchanges, you have to trust it again.",
		Example: "  reanchor trust\n  reanchor trust --remove",
		Args:    cobra.NoArgs,
	}
	remove := cmd.Flags().Bool("remove", false, "stop trusting the file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := store.RequirePerson(); err != nil {
			return failure{err}
		}
		dir, err := store.WorkingDir()
		if err != nil {
			return err
		}
		paths, found := config.Trustable(store.Worktree(dir)), false
		for _, path := range paths {
			if *remove {
				found, err = true, errors.Join(err, config.Distrust(path))
				continue
			}
			content, failed := config.Trust(path)
			if failed == nil {
				found = true
				fmt.Fprint(cmd.OutOrStdout(), redact.Plain(fmt.Sprintf("Trusted until it changes: %s\n\n%s\n", path, content)))
			} else if !errors.Is(failed, fs.ErrNotExist) {
				return failure{failed}
			}
		}
		if !found {
			return failure{fmt.Errorf("there is nothing to trust: %s does not exist", paths[0])}
		}
		return err
	}
	return cmd
}
