package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"reanchor/protocol"
)

// command prepares a program to run in the repository.
func (w *workspace) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*waitTimeout)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.repo, slices.Clone(w.env), waitTimeout
	return cmd
}

type result struct {
	status         int
	stdout, stderr string
}

// start starts a program without a terminal, and returns the function that waits for it.
func (w *workspace) start(name string, args ...string) (wait func() result) {
	w.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.command(name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	w.must(cmd.Start())
	return func() result {
		w.Helper()
		err := cmd.Wait()
		if cmd.ProcessState.Success() {
			w.must(err) // An error here means that a leftover process holds the output open.
		}
		return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (w *workspace) run(name string, args ...string) result {
	w.Helper()
	return w.start(name, args...)()
}

func (w *workspace) mustSucceed(r result) result {
	w.Helper()
	if r.status != 0 {
		w.Fatalf("exit status %d\nstdout: %s\nstderr: %s", r.status, r.stdout, r.stderr)
	}
	return r
}

func (w *workspace) mustRun(name string, args ...string) result {
	w.Helper()
	return w.mustSucceed(w.run(name, args...))
}

// reanchor runs reanchor, which must succeed.
func (w *workspace) reanchor(args ...string) result {
	w.Helper()
	return w.mustRun(reanchorPath(), args...)
}

// tryReanchor runs reanchor, which may fail.
func (w *workspace) tryReanchor(args ...string) result { return w.run(reanchorPath(), args...) }

// startHeadless starts the agent without a screen, under reanchor with the given flags.
func (w *workspace) startHeadless(prompt string, flags ...string) (wait func() result) {
	return w.start(reanchorPath(), append(flags, w.agent.headless(prompt)...)...)
}

// tryHeadless is like startHeadless, but waits for the run, which may fail.
func (w *workspace) tryHeadless(prompt string, flags ...string) result {
	return w.startHeadless(prompt, flags...)()
}

// headless is like tryHeadless, but the run must succeed.
func (w *workspace) headless(prompt string, flags ...string) result {
	w.Helper()
	return w.mustSucceed(w.tryHeadless(prompt, flags...))
}

// headlessWith is like headless, but the arguments are the agent's. Claude Code's list flags need the form
// --flag=value.
func (w *workspace) headlessWith(prompt string, args ...string) {
	w.Helper()
	w.reanchor(slices.Insert(w.agent.headless(prompt), 2, args...)...)
}

func (w *workspace) detach(args ...string) (id string) {
	w.Helper()
	started := w.reanchor(append([]string{"-d"}, args...)...)
	id = strings.TrimSuffix(started.stdout, "\n")
	if id != w.runIDs()[0] {
		w.Fatalf("-d printed %q", started.stdout)
	}
	return id
}

func (w *workspace) wantStatus(got, want int) {
	w.Helper()
	wantEqual(w, "exit status", got, want)
}

func (w *workspace) startUnwrapped(args []string) (wait func() result) {
	return w.start(filepath.Join(agentsDir(), args[0]), args[1:]...)
}

func (w *workspace) wantExit(r result, status int) namedText {
	w.Helper()
	if r.status != status {
		w.Fatalf("exit status = %d, want %d\n%s\n%s", r.status, status, r.stderr, w.tryReanchor("log").stdout)
	}
	return w.expect("standard error", r.stderr)
}

// notifications returns a flag that collects notifications, and a function that reads them.
func (w *workspace) notifications() (flag string, read func() namedText) {
	w.write("../notified", "")
	return "--notify=cat >> " + w.path("notified"), func() namedText { return w.file("../notified") }
}

// ownLines returns the lines of standard error that reanchor printed.
func (r result) ownLines() []string {
	return slices.DeleteFunc(strings.Split(r.stderr, "\n"), func(line string) bool { return !strings.HasPrefix(line, "reanchor:") })
}

const killedStatus = 128 + int(syscall.SIGKILL)

// killAgent kills the run's first agent. Under a launcher, the real program is killed first.
func (w *workspace) killAgent() {
	w.Helper()
	pids := []int{w.awaitEvent(protocol.AgentStarted, 1).Process.PID}
	if w.agent.hasLauncher {
		child, err := strconv.Atoi(strings.TrimSpace(w.mustRun("pgrep", "-P", strconv.Itoa(pids[0])).stdout))
		w.must(err)
		pids = []int{child, pids[0]}
	}
	killAll(pids)
}

// buildsDir is where reanchor keeps the copies of itself that hooks run.
func (w *workspace) buildsDir() string { return w.resolve("~/.local/share/reanchor/builds") }

// keptBinary returns the path of the copy that hooks will run.
func (w *workspace) keptBinary() string {
	w.mustRun("env", "REANCHOR_STATE_DIR="+w.path("other-state"), reanchorPath(), "run", "--", "true")
	return w.onlyMatch(w.buildsDir(), "*/reanchor")
}

// agentCommand returns the program with which the agent is told to run `note` and `recall`.
func (w *workspace) agentCommand() string { return w.resolve("~/.local/share/reanchor/reanchor") }

// beforePushPattern matches every agent's payload before a push.
const beforePushPattern = `"(PreToolUse|BeforeTool|tool\.before)".*git push`

// installDyingHook replaces the binary at hook with a script that kills itself if its payload matches a pattern in
// the returned file. A host that is already running is unaffected.
func (w *workspace) installDyingHook(hook string) (patterns string) {
	patterns = w.path("fatal-patterns")
	w.write(patterns, "")
	script := "#!/bin/sh\npayload=$(cat)\n" +
		"printf %s \"$payload\" | grep -qEf " + patterns + " && kill -9 $$\n" +
		"printf %s \"$payload\" | " + reanchorPath() + ` "$@"` + "\n"
	w.writeScript(hook+".new", script)
	w.must(os.Rename(hook+".new", hook))
	return patterns
}

// processesIn lists the processes whose working directory is under dir.
func processesIn(dir string) []int {
	if runtime.GOOS == "linux" {
		return slices.DeleteFunc(allProcesses(), func(pid int) bool { return !strings.HasPrefix(procLink(pid, "cwd")+"/", dir+"/") })
	}
	out, _ := exec.Command("lsof", "-t", "-a", "-d", "cwd", "+D", dir).Output() // It fails when there are none.
	var pids []int
	for field := range strings.FieldsSeq(string(out)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// procFile and procLink return "" for a process that has ended.
func procFile(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(data)
}

func procLink(pid int, name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name))
	return target
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc") // A partial list is enough.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func killAll(pids []int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just ended.
	}
}
