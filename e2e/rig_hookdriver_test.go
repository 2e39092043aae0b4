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
const rpcSocketVariable = "E2E_PUPPET_SOCKET"

func init() {
	socket := os.Getenv(rpcSocketVariable)
	if socket == "" || filepath.Base(os.Args[0]) != claude.name {
		return
	}
	conn, err := net.Dial("unix", socket)
	if err != nil || rpc.Register(RPCAgent{}) != nil {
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

// RPCResult is how an order ended.
type RPCResult struct {
	Status         int
	Stdout, Stderr string
}

// Do carries out an order.
func (RPCAgent) Do(order RPCRequest, result *RPCResult) error {
	cmd := exec.Command("/bin/sh", "-c", order.Script)
	if order.Script == "" {
		if !slices.Contains(os.Args, "--plugin-dir") {
			return nil // It was given no hooks.
		}
		cmd = exec.Command(reanchorPath(), "hook", claude.name)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(order.Payload), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	if order.KillAfter > 0 {
		defer time.AfterFunc(order.KillAfter, func() { _ = cmd.Process.Kill() }).Stop()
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
	t.Parallel()
	p := &hookDriver{workspace: serialWorkspace(t), session: "first"}
	self, err := os.Executable()
	p.must(err)
	p.must(os.Mkdir(p.path("bin"), 0o700))
	p.must(os.Symlink(self, p.path("bin/claude")))
	p.listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: p.path("orders")})
	p.must(err)
	p.Cleanup(func() { _ = p.listener.Close() })
	p.env = append(p.env, rpcSocketVariable+"="+p.path("orders"), binaryVariable+"="+reanchorPath(),
		"PATH="+p.path("bin")+":"+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0")
	return p
}

// launch runs reanchor with args, and connects to the agent that it starts.
func (p *hookDriver) launch(args ...string) {
	p.Helper()
	p.wait = p.start(reanchorPath(), args...)
	p.connect()
}

func (p *hookDriver) connect() {
	p.Helper()
	p.must(p.listener.SetDeadline(time.Now().Add(waitTimeout)))
	conn, err := p.listener.Accept()
	p.must(err)
	p.must(conn.SetDeadline(time.Now().Add(waitTimeout)))
	p.client = rpc.NewClient(conn)
}

// startApprovedRun starts a run that has the goal, and an approval to push that came after a reset.
func (p *hookDriver) startApprovedRun(flags ...string) {
	p.Helper()
	p.launch(append(flags, claude.headless(goal)...)...)
	p.compactAndApprove()
}

func (p *hookDriver) compactAndApprove() {
	p.Helper()
	p.hook(startHook("startup"))
	p.hook(promptHook(goal))
	p.compact().has(briefHeading, goal)
	p.approvePush()
}

func (p *hookDriver) approvePush() {
	p.Helper()
	p.hook(promptHook("approve push"))
	p.push().lacks(heldNotice)
}

// finish lets the agent exit, which must be how the run ends.
func (p *hookDriver) finish() namedText {
	p.Helper()
	p.tryHook(hookPayload{Event: "Stop"}, 0)
	p.must(p.client.Close())
	return p.expect("reanchor's messages", p.mustSucceed(p.wait()).stderr)
}

func (p *hookDriver) call(order RPCRequest) result {
	var r RPCResult
	if err := p.client.Call("RPCAgent.Do", order, &r); err != nil {
		return result{status: -1, stderr: "the agent is gone: " + err.Error()}
	}
	return result{r.Status, r.Stdout, r.Stderr}
}

func (p *hookDriver) shell(format string, args ...any) namedText {
	p.Helper()
	return p.expect("the script's output", p.mustSucceed(p.call(RPCRequest{Script: fmt.Sprintf(format, args...)})).stdout)
}

func (p *hookDriver) tryHook(call hookPayload, killAfter time.Duration) result {
	call.Session, call.Dir, call.Transcript = p.session, p.repo, p.transcript()
	payload, _ := json.Marshal(call) // Strings always encode.
	return p.call(RPCRequest{Payload: string(payload), KillAfter: killAfter})
}

// hook gives the answer of a hook, which has to let the agent go on.
func (p *hookDriver) hook(call hookPayload) namedText {
	p.Helper()
	return p.expect("the answer to "+cmp.Or(call.Input.Command, call.Event), p.mustSucceed(p.tryHook(call, 0)).stdout)
}

func (p *hookDriver) push() namedText {
	p.Helper()
	return p.hook(shellHook("git push origin topic"))
}

func (p *hookDriver) compact() namedText {
	p.Helper()
	p.hook(hookPayload{Event: "PreCompact"})
	answer := p.hook(startHook("compact"))
	p.hook(hookPayload{Event: "PostCompact"})
	return answer
}

// wantGuarded wants ordinary work to pass, and a push to be held.
func (p *hookDriver) wantGuarded() {
	p.Helper()
	p.hook(shellHook("ls")).lacks("permissionDecision")
	p.push().has(heldNotice, `"deny"`)
}

func (p *hookDriver) transcript() string { return p.path(p.session + ".jsonl") }

// launchOnTmpfs starts a run whose state directory is a small file system, after the script has run.
func (p *hookDriver) launchOnTmpfs(script string, flags ...string) {
	p.Helper()
	p.must(os.Mkdir(p.state, 0o700))
	const mount = `mount -t tmpfs -o size=256k,mode=700 none "$REANCHOR_STATE_DIR"`
	if _, err := exec.LookPath("unshare"); err != nil || p.run("unshare", "-rm", "sh", "-c", mount).status != 0 {
		p.Skip("needs a mount namespace")
	}
	args := append([]string{"-rm", "sh", "-c", mount + " && " + script + ` && exec "$0" "$@"`, reanchorPath()}, flags...)
	p.wait = p.start("unshare", append(args, claude.headless(goal)...)...)
	p.connect()
}
