package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"reanchor/protocol"
)

func TestNpmLauncherPassesOnItsInputAndTheStatus(t *testing.T) {
	w := newWorkspace(t)
	launcher := npmLauncher(w)
	w.setEnv("dir=mine", "version=mine") // The launcher has variables with these names.
	w.writeScript("../agent", `#!/bin/sh
		printf '[%s]' "$@" "$dir" "$version" "$(cat)"; echo third >&3; echo second >&2; exit 7`)
	out := w.run("sh", "-c", `echo piped | "$0" run -- ../agent 'a  b' '' '*' 3>../third`, launcher)
	w.wantExit(out, 7).has("second")
	w.expect("stdout", out.stdout).equals("[a  b][][*][mine][mine][piped]")
	w.file("../third").equals("third\n")

	w.wantExit(w.run(launcher, "run", "--restart=never", "--", "sh", "-c", "kill -KILL $$"), killedStatus)
}

// startThroughLauncher starts an agent that runs setup and then waits. It returns the launcher's process.
func startThroughLauncher(w *workspace, setup string) (process *os.Process, wait func() syscall.WaitStatus) {
	cmd := w.command(npmLauncher(w), "run", "--restart=never", "--", "sh", "-c", setup+"; echo ready >../ready; sleep 600 & wait")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	w.must(cmd.Start())
	w.awaitFile("../ready")
	return cmd.Process, func() syscall.WaitStatus {
		_ = cmd.Wait() // The status tells more.
		status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
		return status
	}
}

func TestSignalsToTheNpmLauncherReachTheAgent(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{
		"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "QUIT": syscall.SIGQUIT, "USR1": syscall.SIGUSR1,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			process, wait := startThroughLauncher(w, "trap 'echo "+name+" >>../got; kill $!; exit 9' "+name)
			w.must(process.Signal(signal))
			w.wantStatus(wait().ExitStatus(), 9)
			w.file("../got").equals(name + "\n")
		})
	}
}

func TestKillingTheNpmLauncherLeavesNoProcess(t *testing.T) {
	w := newWorkspace(t)
	process, wait := startThroughLauncher(w, "true")
	w.must(process.Kill())
	wantEqual(w, "the signal", wait().Signal(), syscall.SIGKILL)
	w.eventually("the agent to end", func() bool { return len(processesIn(w.repo)) == 0 })
}

func TestNpmLauncherPassesOnCtrlCOnceAndTheWindowSize(t *testing.T) {
	w := newWorkspace(t)
	w.write("../agent.js", `
		let interrupts = 0
		process.on("SIGINT", () => console.log("interrupt " + ++interrupts))
		process.stdout.on("resize", () => console.log("size " + process.stdout.columns + "x" + process.stdout.rows))
		process.stdin.on("data", () => process.exit(40 + interrupts))
		console.log("ready")`)
	s := w.startOnScreen(npmLauncher(w), "run", "--restart=never", "--", "node", w.path("agent.js"))
	s.WaitOutput("ready")
	s.Send("\x03")
	s.WaitOutput("interrupt 1")
	s.Resize(91, 33)
	s.WaitOutput("size 91x33")
	s.Send("\r")
	w.wantStatus(s.Wait(), 41)
}

func TestNpmLauncherSuspendsAndResumes(t *testing.T) {
	w := agentWorkspace(t, claude)
	w.setEnv("LAUNCHER=" + npmLauncher(w))
	suspendAndForeground(w, `"$LAUNCHER"`)
}

func TestNpmLauncherDetachesAndAttaches(t *testing.T) {
	w := newWorkspace(t)
	launcher := npmLauncher(w)
	started := w.mustRun(launcher, "-d", "--pty=always", "run", "--restart=never", "--", "sh", "-c", "read -r line; exit $line")
	wantSlice(w, "the runs", w.runIDs(), strings.TrimSpace(started.stdout))
	w.awaitEvent(protocol.AgentStarted, 1)

	s := w.newScreen()
	before := s.Termios()
	s.Start(w.command(launcher, "attach"))
	w.eventually("attach to take the terminal", func() bool { return s.Termios() != before })
	s.Send("5\r")
	w.wantStatus(s.Wait(), 5)
}
