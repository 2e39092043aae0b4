package supervisor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text/redact"
)

// passThrough runs a command that gets no run and no hooks. If that may have a model do work, the person is told.
func (j *job) passThrough() (int, error) {
	if cause := j.invocation.HooksOff; cause != "" {
		loss := fmt.Sprintf("with `%s`, %s runs where reanchor cannot add hooks, so there is no brief, approval guard or completion gate", cause, j.launcher.Name())
		if j.restrictsAgent() {
			return 0, fmt.Errorf("%s. It was not started, because forbid or protect is set; remove `%s` or those settings", loss, cause)
		}
		host.Warn(loss)
	}
	if j.invocation.UsesOtherSessions && j.restrictsAgent() {
		host.Warn("this command is not supervised: unless reanchor started the session or its hooks are installed, " +
			"it has no brief, approval guard or completion gate")
	}
	return j.execAgent()
}

func (j *job) restrictsAgent() bool { return len(j.config.Forbid)+len(j.config.Protect) > 0 }

// helpShowsNoConversation looks up the arguments that we do not know in the agent's help. If that
// cannot be read, the command is supervised.
func (j *job) helpShowsNoConversation() bool {
	adapter, hasAdapter := j.launcher.(agent.Adapter)
	if !hasAdapter {
		return false
	}
	unrecognized := adapter.Unrecognized(j.args())
	if unrecognized.IsEmpty() {
		return false
	}
	word := unrecognized.NoConversation(adapter.Name(), j.readHelp(unrecognized.Command))
	if word != "" && j.restrictsAgent() {
		host.Warnf("reanchor does not know `%s` and runs it unsupervised: if it uses a model, there is no brief, approval guard or completion gate", word)
	}
	return word != ""
}

func (j *job) readHelp(subcommand string) string {
	defer spawn.Watch()()
	ctx, cancel := context.WithTimeout(context.Background(), host.SetupTimeout)
	defer cancel()
	if terminal.Is(os.Stderr) {
		defer host.AnnounceWait(ctx, j.launcher.Name()+" to print its help", 0)()
	}
	args := append(strings.Fields(subcommand), "--help")
	var help strings.Builder
	cmd := exec.CommandContext(ctx, j.program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = host.WithTrail(os.Environ(), args, j.program), &help, &help
	// The program may be a launcher, so its whole group is killed.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	_ = spawn.Run(cmd) // Whatever it printed is of use.
	return redact.Plain(help.String())
}
