package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
)

func TestAnotherUserCannotReadOrAttach(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as a second user")
	}
	// The directory is open to all, so only what reanchor makes keeps the stranger out.
	dir, err := os.MkdirTemp("/tmp", "reanchor-test-")
	fixture.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	fixture.Must(t, os.Chmod(dir, 0o755))
	shell := func(script string, args ...string) *exec.Cmd {
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + dir, "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	program, err := exec.LookPath("reanchor")
	fixture.Must(t, err)
	fixture.Must(t, shell(`cp "$1" . && chmod 755 reanchor`, program).Run())
	if asOtherUser(shell("reanchor --help")).Run() != nil {
		t.Skip("there is no second user here")
	}

	owner := termtest.Start(t, shell(`umask 0; exec reanchor --unattended --name mine --goal PRIVATE run -- sh -c 'reanchor note next PRIVATE; echo ready; read _'`), 80, 24)
	owner.WaitOutput("ready")
	sockets, _ := filepath.Glob(dir + "/.local/state/reanchor/launches/*/attach.sock")
	if len(sockets) != 1 {
		t.Fatalf("sockets: %q", sockets)
	}
	out, _ := asOtherUser(shell(`grep -rI PRIVATE .; reanchor brief mine; reanchor log mine; test -w "$1" && echo PRIVATE socket`, sockets[0])).CombinedOutput()
	if strings.Contains(string(out), "PRIVATE") || !strings.Contains(string(out), "denied") {
		t.Errorf("the stranger got:\n%s", out)
	}
	if termtest.Start(t, asOtherUser(shell("exec reanchor attach mine")), 80, 24).Wait() == 0 {
		t.Error("the stranger attached")
	}
	owner.Send("\r")
	owner.Wait()
}

func asOtherUser(cmd *exec.Cmd) *exec.Cmd {
	const nobody = 65534
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}
