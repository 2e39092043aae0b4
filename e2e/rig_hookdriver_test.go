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

// rpcSocketVariable names the socket on which the test binary, when started as claude, serves RPCAgent.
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

// RPCAgent is an agent that runs whatever the test sends it. net/rpc needs its types exported.
type RPCAgent struct{}

// RPCRequest is a shell script, or else the payload for a hook.
type RPCRequest struct {
	Script, Payload string
	// KillAfter is when the process gets SIGKILL, if at all.
	KillAfter time.Duration
}

type RPCResult struct {
	Status         int
	Stdout, Stderr string
}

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
	_ = cmd.Wait() // The exit status is enough.
	*result = RPCResult{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	return nil
}

// hookPayload is what Claude Code sends to a hook.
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

// hookDriver is a workspace whose claude is an RPCAgent, so that a test decides which hook runs when.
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
	d.mkdir("../bin")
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

// startApprovedRun starts a run, compacts it, and then approves pushing.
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

// finish makes the agent exit, checks that the run succeeds, and returns reanchor's messages.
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

// hook returns the answer of a hook, which must exit with status 0.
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

// wantGuarded checks that an ordinary command passes and a push is held.
func (d *hookDriver) wantGuarded() {
	d.Helper()
	d.hook(shellHook("ls")).lacks("permissionDecision")
	d.push().has(heldNotice, `"deny"`)
}

func (d *hookDriver) transcript() string { return d.path(d.session + ".jsonl") }

// launchOnTmpfs mounts a small file system as the state directory, runs script, and starts a run.
func (d *hookDriver) launchOnTmpfs(script string, flags ...string) {
	d.mkdir(d.state)
	const mount = `mount -t tmpfs -o size=256k,mode=700 none "$REANCHOR_STATE_DIR"`
	d.requireNamespace("-rm", "sh", "-c", mount)
	args := append([]string{"-rm", "sh", "-c", mount + " && " + script + ` && exec "$0" "$@"`, reanchorPath()}, flags...)
	d.wait = d.start("unshare", append(args, claude.headless(goal)...)...)
	d.connect()
}
