package doctor

import (
	"context"
	"os"
	"runtime"
	"strconv"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const settingsCheck, shellCheck check = "settings", "shell"

// checkOwnSetup looks at the person's real settings and shell, which the trial's temporary home does not have.
func checkOwnSetup(ctx context.Context, o Options, name string, emit func(Finding)) {
	adapter, _ := registry.Find(name) // The name is from the registry.
	if reader, ok := adapter.(agent.HookSettingsReader); ok {
		emit(judgeSettings(reader.CheckHookSettings(agent.Setup{Env: os.Environ(), Dir: o.Dir})))
	}
	if runner, ok := adapter.(agent.ShellHookRunner); ok {
		shell := accountShell(ctx, o)
		printed, err := runner.ShellOutput(ctx, shell)
		emit(judgeShell(name, shell, printed, err))
	}
}

func judgeSettings(err error) Finding {
	if err != nil {
		return settingsCheck.finding(Failed, "there is no brief, approval guard or completion gate here").withFix("%v.", err)
	}
	return settingsCheck.finding(OK, "none of your settings turns reanchor's hooks off")
}

func judgeShell(name, shell, printed string, err error) Finding {
	printed = text.Short(redact.Text(redact.Line(printed)), 200)
	switch {
	case err != nil:
		return shellCheck.finding(Failed, "%s runs reanchor's hooks through %s, which cannot run a command: %v", name, shell, err).withOutput(printed).
			withFix("Make `%s -c true` work: look at its start-up files, and at the account's shell.", shell)
	case printed != "":
		return shellCheck.finding(Warning, "%s prints whenever it starts, and %s runs hooks through it", shell, name).withOutput(printed).
			withFix("Move the command that prints from ~/.zshenv or $BASH_ENV to ~/.zshrc or ~/.bashrc. " +
				"The hooks still work, unless an older release installed them.")
	}
	return shellCheck.finding(OK, "%s prints nothing as it starts", shell)
}

// accountShell returns the shell of the user database, which $SHELL need not be.
func accountShell(ctx context.Context, o Options) string {
	command := []string{"getent", "passwd", strconv.Itoa(os.Getuid())}
	if runtime.GOOS == "darwin" {
		command = []string{"id", "-P"}
	}
	entry, err := runInOwnEnv(ctx, o.Limit, command[0], command[1:]...)
	if shell := entry[strings.LastIndexByte(entry, ':')+1:]; err == nil && shell != "" {
		return shell
	}
	return "/bin/sh"
}
