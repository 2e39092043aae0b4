package fakeagent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/platform"
	"reanchor/internal/sys/procs"
)

// process is one start of the agent.
type process struct {
	name      string
	dialect   dialect
	signature procs.ProcessSignature
	hooks     hookTable
	dir       string
	onScreen  bool
	subagents sync.WaitGroup
}

// Main runs the agent that args[0] names, and returns its exit status.
func Main(args []string) int {
	name, args := filepath.Base(args[0]), args[1:]
	adapter, err := registry.Find(name)
	must(err)
	invocation := adapter.Inspect(args)
	switch {
	case name == "codex" && slices.Contains(args, "app-server"):
		listCodexHooks(args)
		return 0
	case invocation.Passthrough:
		fmt.Println("1.0.0, the fake", name)
		return 0
	}
	p := &process{name: name, dialect: dialects()[name], signature: adapter.ProcessSignature(), onScreen: !invocation.Headless}
	p.dir, err = os.Getwd()
	must(err)
	if invocation.HooksOff == "" {
		p.hooks = p.dialect.findHooks(args)
	}
	c := p.openConversation(args, invocation.Session)
	if p.onScreen {
		runScreen(c, cmp.Or(invocation.Prompt, openingPrompt()))
		return 0
	}
	return runHeadless(c, args, invocation.Prompt)
}

// openConversation starts the conversation that the arguments ask for.
func (p *process) openConversation(args []string, session string) *conversation {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	if has("--continue", "--last", "latest") {
		session = p.latestSession()
	}
	switch {
	case session == "":
		return p.newConversation().begin("startup")
	case has("--fork-session", "--fork", "fork"):
		fork := p.newConversation()
		fork.Messages, fork.forkedFrom = p.load(session).Messages, session
		return fork.begin("fork")
	}
	return p.load(session).begin("resume")
}

func runHeadless(c *conversation, args []string, prompt string) (status int) {
	result, err := c.submit(context.Background(), prompt)
	c.subagents.Wait()
	c.handle(event{kind: sessionEnded, text: "other"})
	if exit, ok := errors.AsType[exitStatus](err); ok {
		return int(exit)
	}
	if path := flagValues(args, "-o"); c.name == "codex" && path != nil {
		must(os.WriteFile(path[0], []byte(result), 0o600))
	}
	if slices.Contains(args, "json") || slices.Contains(args, "--json") {
		result = `{"result":` + agent.QuoteJSON(result) + `}`
	}
	fmt.Println(result)
	return 0
}

// exitStatus is the error of a turn that failed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// flagValues returns the word after each use of a flag.
func flagValues(args []string, flag string) (values []string) {
	for i := 1; i < len(args); i++ {
		if args[i-1] == flag {
			values = append(values, args[i])
		}
	}
	return values
}

// must stops the agent at an error, which is a mistake in the test.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Install builds the fake agent into dir, under the name of each agent.
func Install(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	program := filepath.Join(dir, "fake-agent")
	// Without the race detector, which would slow down every start.
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", platform.BuildFlag, "-o", program, "reanchor/internal/testkit/fakeagent/program")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the fake agent: %w\n%s", err, out)
	}
	for name := range dialects() {
		if err := os.Link(program, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// dataFile returns the path of one of the agent's own files.
func (p *process) dataFile(name string) string {
	path := homePath(".fake-" + p.name + "/projects/project/" + name)
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (p *process) newConversation() *conversation { return &conversation{process: p, Session: newID()} }

func (p *process) load(session string) *conversation {
	data, err := os.ReadFile(p.dataFile(session + ".json"))
	must(err)
	c := &conversation{process: p}
	must(json.Unmarshal(data, c))
	c.Messages = slices.DeleteFunc(c.Messages, func(m message) bool { return m.Unsaved })
	return c
}

func (p *process) latestSession() string {
	session, err := os.ReadFile(p.dataFile("latest"))
	must(err)
	return string(session)
}
