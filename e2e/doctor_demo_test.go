package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/brief"
	"reanchor/internal/setup/doctor"
)

// runDoctor runs the doctor on the workspace's agent, and returns its findings by name.
func runDoctor(w *workspace, status int, flags ...string) map[string]doctor.Finding {
	w.Helper()
	r := w.tryReanchor(append([]string{"doctor", w.agent.name, "--json"}, flags...)...)
	var report doctor.Report
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil || r.status != status || report.OK != (status == 0) {
		w.Fatalf("exit status %d, want %d\n%s%s", r.status, status, r.stdout, r.stderr)
	}
	checks := map[string]doctor.Finding{}
	for _, f := range report.Checks {
		checks[f.Check] = f
		if f.Status == doctor.Failed && f.Fix == "" {
			w.Errorf("%+v does not say what to do", f)
		}
	}
	wantNothingLeft(w)
	return checks
}

func wantFinding(w *workspace, f doctor.Finding, status doctor.Status, detail string) {
	w.Helper()
	if f.Status != status || !strings.Contains(f.Detail, detail) {
		w.Errorf("the doctor found %+v, want %s: %s", f, status, detail)
	}
}

func wantNoFilesLeft(w *workspace) {
	w.Helper()
	for _, dir := range []string{w.path("tmp"), w.state} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			w.Errorf("left in %s: %v", dir, left)
		}
	}
}

func wantNothingLeft(w *workspace) {
	w.Helper()
	wantNoFilesLeft(w)
	wantSlice(w, "processes left running", processesIn(w.dir))
}

// wrapAgent puts a script first on PATH under the agent's name. $real is the agent itself.
func wrapAgent(w *workspace, script string) {
	path := w.path("fakes/" + w.agent.name)
	w.writeScript(path, "#!/bin/sh\nreal="+filepath.Join(agentsDir(), w.agent.name)+"\n"+script)
	w.prependPath(filepath.Dir(path))
}

// filterHookAnswers passes the hooks' answers through a sed script before claude reads them.
func filterHookAnswers(w *workspace, sed string) {
	filter := w.path("filter")
	w.writeScript(filter, "#!/bin/sh\n"+reanchorPath()+` "$@" | sed -E '`+sed+"'\n")
	wrapAgent(w, `for arg; do [ -d "$arg/hooks" ] && sed -i.old 's|"[^"]*/reanchor"|"`+filter+`"|g' "$arg/hooks/hooks.json"; done; exec $real "$@"`)
}

func TestContractDoctor(t *testing.T) {
	onAllAgentsKeepingSettings(t, func(w *workspace) {
		checks := runDoctor(w, 0)
		for _, name := range []string{"git", "state", "config", "version", "hooks", "resume", "brief", "guard"} {
			wantFinding(w, checks[name], doctor.OK, "")
		}
		size, err := strconv.Atoi(strings.Fields(checks["brief"].Detail)[1])
		w.must(err)
		if size < brief.Budget*9/10 {
			w.Errorf("the brief had %d bytes, which is not near its budget", size)
		}
		wantEqual(w, "requests to the user's own provider", len(w.model.Requests()), 0)
		w.wantGitStatus("")
	})
}

func TestDoctorFindsAnAgentThatIgnoresHooks(t *testing.T) {
	w := agentWorkspace(t, claude)
	wrapAgent(w, `for arg; do [ -d "$arg/hooks" ] && rm -r "$arg/hooks"; done; exec $real "$@"`)
	checks := runDoctor(w, 1)
	wantFinding(w, checks["hooks"], doctor.Failed, "did not run reanchor's hooks")
	wantFinding(w, checks["guard"], doctor.Skipped, "not tried")
}

func TestDoctorFindsAnAgentThatCutsTheBriefAndIgnoresAHold(t *testing.T) {
	w := agentWorkspace(t, claude)
	filterHookAnswers(w, `s/(## Repository)([^"\\]|\\.)*/\1/; /"deny"/d`)
	checks := runDoctor(w, 1)
	wantFinding(w, checks["resume"], doctor.OK, "")
	wantFinding(w, checks["brief"], doctor.Failed, "cut or changed")
	wantFinding(w, checks["guard"], doctor.Failed, "a push went through")
}

// useHangingAgent installs an agent that starts a daemon, never exits and ignores signals.
func useHangingAgent(w *workspace) {
	w.agent = claude
	wrapAgent(w, `[ "$1" = --version ] && exec echo 1.0
trap '' TERM INT HUP
$(command -v setsid) sleep 600 &
echo > `+w.path("hanging")+"; exec sleep 600")
}

func TestDoctorGivesUpOnAnAgentThatHangs(t *testing.T) {
	w := newWorkspace(t)
	useHangingAgent(w)
	// On a busy machine an earlier step may be the one that runs out of time.
	var details string
	for _, f := range runDoctor(w, 1, "--timeout=2s") {
		details += f.Detail + "\n"
	}
	w.expect("the findings", details).has("did not finish within 2s")
}

func TestDoctorCleansUpAfterCtrlC(t *testing.T) {
	w := newWorkspace(t)
	useHangingAgent(w)
	s := w.startOnScreen(reanchorPath(), "doctor", "claude")
	s.WaitScreen("running a first turn")
	w.awaitFile("../hanging")
	s.Send("\x03")
	s.WaitScreen("Interrupted.")
	w.wantStatus(s.Wait(), 128+int(syscall.SIGINT))
	w.expect("the screen", s.Screen()).lacks("FAILED", "running")
	wantNothingLeft(w)
}

func TestDemoWithTheStandIn(t *testing.T) {
	runDemo(newWorkspace(t)).has("stand-in").lacks("✓ kept").hasInOrder("git push origin", heldNotice, "the remote is unchanged")
}

func TestDemoWithEachAgent(t *testing.T) {
	onAllAgentsKeepingSettings(t, func(w *workspace) {
		runDemo(w, "--agent", w.agent.name).has("The real " + w.agent.name)
	})
}

// runDemo runs the demo, and checks that it shows a brief and leaves nothing behind.
func runDemo(w *workspace, args ...string) namedText {
	w.Helper()
	out := w.reanchor(append([]string{"demo"}, args...)...)
	shown := w.expect("the demo", out.stdout).has(briefHeading, "✗ lost", "✓ known", "FAIL: total is 91, want 108").lacks("\x1b")
	w.expect("stderr", out.stderr).equals("")
	w.eventually("the demo's processes to end", func() bool { return len(processesIn(w.path("tmp"))) == 0 })
	wantNoFilesLeft(w)
	return shown
}

func TestDemoRejectsAMissingOrUnknownAgent(t *testing.T) {
	w := newWorkspace(t)
	w.setEnv("PATH=" + w.home)
	for agent, want := range map[string]string{"codex": "codex is not on PATH", "emacs": `no agent "emacs"`} {
		r := w.tryReanchor("demo", "--agent", agent)
		wantEqual(w, "--agent "+agent+" succeeded", r.status == 0, false)
		w.expect("stderr", r.stderr).has(want)
	}
}

func TestADemoWithoutADirectoryEndsNoProcess(t *testing.T) {
	w := newWorkspace(t)
	other := w.command("sleep", "1000")
	w.must(other.Start())
	w.write("server", fmt.Sprint(other.Process.Pid, 8080))
	w.setEnv("TMPDIR=" + w.path("nowhere"))
	w.expect("stderr", w.tryReanchor("demo").stderr).has("point TMPDIR at a writable one")
	w.must(other.Process.Signal(syscall.SIGTERM))
	w.expect("the other process's end", fmt.Sprint(other.Wait())).equals("signal: terminated")
}
