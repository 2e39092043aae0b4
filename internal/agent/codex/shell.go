package codex

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/spawn"
)

// Codex runs each hook through the account's shell, and takes an answer only if the whole output is its JSON. So a
// start-up file that prints would void every answer. In a launch, those files are skipped for our hooks. Where that
// cannot be done, as for installed hooks, the answer takes a form that other output does not spoil.

// shellVariable gives our hook the shell that runs it, and marks its command line for the start-up files.
const (
	shellVariable   = "REANCHOR_HOOK_SHELL"
	shellAssignment = shellVariable + `="$0" `
)

const shellTimeout = 5 * time.Second

// skipStartupFiles returns the variables with which zsh and bash read the person's start-up file for every command but
// our hooks. The files that do so stay in the cache, because a process that inherits the variables may outlive the launch.
func skipStartupFiles(setup agent.Setup) (env []string) {
	// replace returns the path of a file that stands in for the original, or "" if there is no need for one.
	replace := func(original, name, commandVariable, restore string) string {
		const script = "case ${%s-} in\n*%s=*) ;;\n*) %s; . %s ;;\nesac\n"
		path := filepath.Join(setup.Cache, "codex-shell-"+digest(original, restore), name)
		if !filepath.IsAbs(original) || !fsutil.Exists(original) || strings.ContainsAny(path, "$`\\") { // Bash would expand those.
			return ""
		}
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil {
			err = renameio.WriteFile(path, fmt.Appendf(nil, script, commandVariable, shellVariable, restore, agent.ShellQuote(original)), 0o600)
		}
		if err != nil {
			return "" // The answers survive without it.
		}
		return path
	}
	dir, restore := agent.Getenv(setup.Env, "ZDOTDIR"), "unset ZDOTDIR"
	if dir != "" {
		restore = "ZDOTDIR=" + agent.ShellQuote(dir)
	}
	if path := replace(filepath.Join(cmp.Or(dir, agent.Getenv(setup.Env, "HOME")), ".zshenv"), ".zshenv", "ZSH_EXECUTION_STRING", restore); path != "" {
		env = append(env, "ZDOTDIR="+filepath.Dir(path))
	}
	original := agent.Getenv(setup.Env, "BASH_ENV")
	if path := replace(original, "bashenv", "BASH_EXECUTION_STRING", "BASH_ENV="+agent.ShellQuote(original)); path != "" {
		env = append(env, "BASH_ENV="+path)
	}
	return env
}

// ShellOutput returns what a shell prints by itself when Codex runs a hook through it.
func (Adapter) ShellOutput(ctx context.Context, shell string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, shellTimeout)
	defer cancel()
	const mark = "reanchor-hook-ran"
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, shell, "-c", shellAssignment+"echo "+mark)
	cmd.Stdout, cmd.WaitDelay = &out, pipeGrace
	err := spawn.Run(cmd)
	before, after, ran := strings.Cut(out.String(), mark+"\n")
	if !ran {
		err = cmp.Or(ctx.Err(), err, errors.New("it ended without running the command"))
	}
	return strings.TrimSpace(before + after), err
}

// Reply stops a call or sends the agent back by the exit status, which no output spoils. Only for a text does it ask
// whether the shell prints, because that costs a process.
func (a Adapter) Reply(ctx context.Context, hook agent.Hook, answer agent.Answer) agent.Reply {
	shell := os.Getenv(shellVariable)
	if shell == "" {
		return agent.Reply{Output: a.Encode(hook, answer)}
	}
	var printed string
	if answer.Context != "" && hook.CanInjectContext {
		printed, _ = a.ShellOutput(ctx, shell) // A shell that fails here has still run this hook.
	}
	return reply(hook, answer, printed)
}

func reply(hook agent.Hook, answer agent.Answer, printed string) agent.Reply {
	refusal := cmp.Or(answer.Deny, answer.Ask)
	switch {
	case hook.Point == agent.BeforeTool && refusal != "":
		return agent.Reply{Block: refusal}
	case hook.Point == agent.Stop && answer.SendBack != "":
		return agent.Reply{Block: answer.SendBack}
	case printed == "":
		return agent.Reply{Output: agent.EncodeAnswer(hook, answer)}
	case hook.Point == agent.AfterTool: // The model reads this in place of the call's result.
		result := string(hook.Tool.Output)
		_ = json.Unmarshal(hook.Tool.Output, &result) // A result that is not a string stays as it is.
		return agent.Reply{Block: strings.TrimSpace(result + "\n\n" + answer.Context)}
	case hook.Point == agent.BeforeTool, strings.ContainsAny(printed[:1], "{["): // Codex drops what looks like broken JSON.
		return agent.Reply{} // A brief or a message waits for the next hook.
	}
	return agent.Reply{Output: []byte("\n" + answer.Context + "\n")}
}
