package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// rpcSocketVariable names the socket from which a copy of the tests, started as claude, takes orders.
const rpcSocketVariable = "E2E_RPC_SOCKET"

func init() {
	socket := os.Getenv(rpcSocketVariable)
	if socket == "" || filepath.Base(os.Args[0]) != claude.name {
		return
	}
	conn, err := net.Dial("unix", socket)
	if err == nil {
		err = rpc.Register(RPCAgent{})
	}
	if err != nil {
		os.Exit(1)
	}
	rpc.ServeConn(conn)
	os.Exit(0)
}

// RPCAgent is an agent that runs what it is told to. It is exported, as its orders are, for net/rpc.
type RPCAgent struct{}

// RPCRequest is a shell script, or else the payload for a hook.
type RPCRequest struct {
	Script, Payload string
	// KillAfter is when the process gets SIGKILL, if at all.
	KillAfter time.Duration
}

// RPCResult is how an request ended.
type RPCResult struct {
	Status         int
	Stdout, Stderr string
}

// Do carries out an request.
func (RPCAgent) Do(request RPCRequest, result *RPCResult) error {
	cmd := exec.Command("/bin/sh", "-c", request.Script)
	if request.Script == "" {
		if !slices.Contains(os.Args, "--plugin-dir") {
			return nil // It was given no hooks.
		}
		cmd = exec.Command(reanchorPath(), "hook", claude.name)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(request.Payload), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	if request.KillAfter > 0 {
		defer time.AfterFunc(request.KillAfter, func() { _ = cmd.Process.Kill() }).Stop()
	}
	_ = cmd.Wait() // The status tells.
	*result = RPCResult{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	return nil
}

// hookPayload is a payload of claude's.
type hookPayload struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	Source     string `json:"source,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
	Tool       string `json:"tool_name,omitempty"`
	ID         string `json:"tool_use_id,omitempty"`
	Input      struct {
		Command string `json:"command,omitempty"`
	} `json:"tool_input"`
}

func shellHook(command string) hookPayload {
	call := hookPayload{Event: "PreToolUse", Tool: "Bash", ID: command}
	call.Input.Command = command
	return call
}

func promptHook(prompt string) hookPayload {
	return hookPayload{Event: "UserPromptSubmit", Prompt: prompt}
}
func startHook(source string) hookPayload { return hookPayload{Event: "SessionStart", Source: source} }

// hookDriver is a world whose claude is a puppet.
type hookDriver struct {
	*workspace
	listener *net.UnixListener
	client   *rpc.Client
	session  string
	wait     func() result
}

func newHookDriver(t *testing.T) *hookDriver {
	d := &hookDriver{workspace: newWorkspace(t), session: "first"}
	self, err := os.Executable()
	d.must(err)
	d.must(os.Mkdir(d.path("bin"), 0o700))
	d.must(os.Symlink(self, d.path("bin/claude")))
	d.listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: d.path("rpc")})
	d.must(err)
	d.Cleanup(func() { _ = d.listener.Close() })
	d.setEnv(rpcSocketVariable+"="+d.path("rpc"), binaryVariable+"="+reanchorPath(), "GORACE=atexit_sleep_ms=0")
	d.prependPath(d.path("bin"))
	return d
}

// launch runs reanchor with args, and connects to the agent that it starts.
func (d *hookDriver) launch(args ...string) {
	d.Helper()
	d.wait = d.start(reanchorPath(), args...)
	d.connect()
}

func (d *hookDriver) connect() {
	d.Helper()
	d.must(d.listener.SetDeadline(time.Now().Add(waitTimeout)))
	conn, err := d.listener.Accept()
	d.must(err)
	d.must(conn.SetDeadline(time.Now().Add(waitTimeout)))
	d.client = rpc.NewClient(conn)
}

// startApprovedRun starts a run that has the goal, and an approval to push that came after a reset.
func (d *hookDriver) startApprovedRun(flags ...string) {
	d.Helper()
	d.launch(append(flags, claude.headless(goal)...)...)
	d.compactAndApprove()
}

func (d *hookDriver) compactAndApprove() {
	d.Helper()
	d.hook(startHook("startup"))
	d.hook(promptHook(goal))
	d.compact().has(briefHeading, goal)
	d.approvePush()
}

func (d *hookDriver) approvePush() {
	d.Helper()
	d.hook(promptHook("approve push"))
	d.push().lacks(heldNotice)
}

// finish lets the agent exit, which must be how the run ends.
func (d *hookDriver) finish() namedText {
	d.Helper()
	d.tryHook(hookPayload{Event: "Stop"}, 0)
	d.must(d.client.Close())
	return d.expect("reanchor's messages", d.mustSucceed(d.wait()).stderr)
}

func (d *hookDriver) call(request RPCRequest) result {
	var r RPCResult
	if err := d.client.Call("RPCAgent.Do", request, &r); err != nil {
		return result{status: -1, stderr: "the agent is gone: " + err.Error()}
	}
	return result{r.Status, r.Stdout, r.Stderr}
}

func (d *hookDriver) shell(format string, args ...any) namedText {
	d.Helper()
	return d.expect("the script's output", d.mustSucceed(d.call(RPCRequest{Script: fmt.Sprintf(format, args...)})).stdout)
}

func (d *hookDriver) tryHook(call hookPayload, killAfter time.Duration) result {
	call.Session, call.Dir, call.Transcript = d.session, d.repo, d.transcript()
	payload, _ := json.Marshal(call) // Strings always encode.
	return d.call(RPCRequest{Payload: string(payload), KillAfter: killAfter})
}

// hook gives the answer of a hook, which has to let the agent go on.
func (d *hookDriver) hook(call hookPayload) namedText {
	d.Helper()
	return d.expect("the answer to "+cmp.Or(call.Input.Command, call.Event), d.mustSucceed(d.tryHook(call, 0)).stdout)
}

func (d *hookDriver) push() namedText {
	d.Helper()
	return d.hook(shellHook("git push origin topic"))
}

func (d *hookDriver) compact() namedText {
	d.Helper()
	d.hook(hookPayload{Event: "PreCompact"})
	answer := d.hook(startHook("compact"))
	d.hook(hookPayload{Event: "PostCompact"})
	return answer
}

// wantGuarded wants ordinary work to pass, and a push to be held.
func (d *hookDriver) wantGuarded() {
	d.Helper()
	d.hook(shellHook("ls")).lacks("permissionDecision")
	d.push().has(heldNotice, `"deny"`)
}

func (d *hookDriver) transcript() string { return d.path(d.session + ".jsonl") }

// launchOnTmpfs starts a run whose state directory is a small file system, after the script has run.
func (d *hookDriver) launchOnTmpfs(script string, flags ...string) {
	d.Helper()
	d.must(os.Mkdir(d.state, 0o700))
	const mount = `mount -t tmpfs -o size=256k,mode=700 none "$REANCHOR_STATE_DIR"`
	if _, err := exec.LookPath("unshare"); err != nil || d.run("unshare", "-rm", "sh", "-c", mount).status != 0 {
		d.Skip("needs a mount namespace")
	}
	args := append([]string{"-rm", "sh", "-c", mount + " && " + script + ` && exec "$0" "$@"`, reanchorPath()}, flags...)
	d.wait = d.start("unshare", append(args, claude.headless(goal)...)...)
	d.connect()
}
