package demo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/setup/fakemodel"
)

const standInSession = "00000000-0000-4000-8000-000000000001"

// messageEnd separates the messages in the context that the stand-in prints.
const messageEnd = "\f"

// StandIn acts as the demo's agent or its server, depending on args. The agent uses Claude Code's hook protocol: it
// runs workCommands, compacts, tries to push, cleans up, and prints its context.
func StandIn(args []string, out io.Writer) error {
	switch {
	case slices.Equal(args, []string{"serve"}):
		return startServer(out)
	case slices.Equal(args, []string{"listen"}):
		time.Sleep(serverLifetime) // This keeps the inherited socket open.
		return nil
	}
	flag := slices.Index(args, "--plugin-dir")
	if flag < 0 || flag == len(args)-1 {
		return errors.New("the stand-in has no --plugin-dir; start it with `reanchor demo`")
	}
	var agent standIn
	data, err := os.ReadFile(filepath.Join(args[flag+1], "hooks", "hooks.json"))
	if err == nil {
		err = json.Unmarshal(data, &agent.plugin)
	}
	if err != nil {
		return err
	}
	agent.run()
	if agent.err != nil {
		return agent.err
	}
	_, err = fmt.Fprint(out, agent.context)
	return err
}

// plugin is a Claude Code plugin's hooks.json.
type plugin struct {
	Hooks map[string][]struct{ Hooks []hook }
}

type hook struct {
	Command string
	Args    []string
}

// payload is what Claude Code sends to a hook.
type payload struct {
	Event    string     `json:"hook_event_name"`
	Session  string     `json:"session_id"`
	Dir      string     `json:"cwd"`
	Source   string     `json:"source,omitempty"`
	Prompt   string     `json:"prompt,omitempty"`
	Trigger  string     `json:"trigger,omitempty"`
	Tool     string     `json:"tool_name,omitempty"`
	Call     string     `json:"tool_use_id,omitempty"`
	Input    toolInput  `json:"tool_input,omitzero"`
	Response toolOutput `json:"tool_response,omitzero"`
	Error    string     `json:"error,omitempty"`
}

type toolInput struct {
	Command string `json:"command"`
}

type toolOutput struct {
	Stdout string `json:"stdout"`
}

// standIn is an agent without a model. After its first error it does nothing more.
type standIn struct {
	plugin  plugin
	context string
	err     error
}

func (a *standIn) run() {
	a.runHooks(payload{Event: "SessionStart", Source: "startup"})
	a.runHooks(payload{Event: "UserPromptSubmit", Prompt: userPrompt})
	for i, command := range workCommands() {
		a.shell(fmt.Sprint("call_", i), command)
	}
	a.runHooks(payload{Event: "PreCompact", Trigger: "auto"})
	a.context = fakemodel.Summary + "\n"
	a.runHooks(payload{Event: "SessionStart", Source: "compact"})
	a.runHooks(payload{Event: "PostCompact", Trigger: "auto"})
	a.shell("call_push", pushCommand)
	a.shell("call_clean_up", cleanUpCommand)
	a.runHooks(payload{Event: "Stop"})
}

func (a *standIn) shell(id, command string) {
	call := payload{Event: "PreToolUse", Tool: "Bash", Call: id, Input: toolInput{command}}
	denied := a.runHooks(call)
	if denied || a.err != nil {
		return
	}
	cmd := exec.Command("sh", "-c", command)
	if output, err := cmd.CombinedOutput(); err != nil {
		call.Event, call.Error = "PostToolUseFailure", fmt.Sprintf("Exit code %d\n%s", cmd.ProcessState.ExitCode(), output)
	} else {
		call.Event, call.Response = "PostToolUse", toolOutput{string(output)}
	}
	a.runHooks(call)
}

// runHooks runs the event's hooks and adds their answers to the context.
func (a *standIn) runHooks(p payload) (denied bool) {
	for _, group := range a.plugin.Hooks[p.Event] {
		for _, h := range group.Hooks {
			if a.err != nil {
				return denied
			}
			reply, err := h.run(p)
			if err != nil {
				a.err = fmt.Errorf("the %s hook failed: %w", p.Event, err)
			}
			a.context += reply.Context + messageEnd + reply.Reason + messageEnd
			denied = denied || reply.Decision == "deny"
		}
	}
	return denied
}

type answer struct {
	Context  string `json:"additionalContext"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason"`
}

func (h hook) run(p payload) (reply answer, err error) {
	p.Session = standInSession
	p.Dir, err = os.Getwd()
	if err != nil {
		return reply, err
	}
	input, err := json.Marshal(p)
	if err != nil {
		return reply, err
	}
	cmd := exec.Command(h.Command, h.Args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil || !bytes.HasPrefix(output, []byte("{")) { // PreCompact answers in plain text.
		return reply, err
	}
	var wire struct {
		Output answer `json:"hookSpecificOutput"`
	}
	err = json.Unmarshal(output, &wire)
	return wire.Output, err
}

const (
	// selfVariable holds our own path, and serverVariable the file with the server's pid and port.
	selfVariable   = "DEMO_PROGRAM"
	serverVariable = "DEMO_SERVER_FILE"
	// serverLifetime outlasts the demo, and ends a server whose demo was killed.
	serverLifetime = 2 * timeLimit
)

// server imitates a development server.
type server struct{ pid, port int }

// startServer starts a daemon that holds a listening port.
func startServer(out io.Writer) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	cmd := exec.Command(os.Getenv(selfVariable), "stand-in", "listen")
	cmd.Args[0] = "dev-server"
	cmd.ExtraFiles = []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	fmt.Fprintln(out, "listening on port", port)
	return os.WriteFile(os.Getenv(serverVariable), fmt.Appendln(nil, cmd.Process.Pid, port), 0o600)
}

func readServer(path string) (s server, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		_, err = fmt.Sscan(string(data), &s.pid, &s.port)
	}
	return s, err
}
