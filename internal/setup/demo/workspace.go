package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/fakemodel"
)

// stopGrace is how long an interrupted command gets to end by itself.
const stopGrace = 5 * time.Second

// standInScript makes the stand-in a program of its own, since --plugin-dir goes in front of an
// agent's arguments.
const standInScript = "#!/bin/sh\nexec \"$" + selfVariable + "\" stand-in \"$@\"\n"

// workspace is the temporary world in which the story plays.
type workspace struct {
	dir   string
	repo  string
	env   []string
	model *fakemodel.Model
}

// setUp fills s.dir with a home, a repository and its remote.
func (s *workspace) setUp(ctx context.Context, self string) error {
	// The agents know a project by its real path, and macOS reaches its temp dir through a link.
	dir, err := filepath.EvalSymlinks(s.dir)
	if err != nil {
		return err
	}
	s.repo = filepath.Join(dir, "shop")
	s.env, err = s.model.PrepareHome(filepath.Join(dir, "home"), s.repo)
	if err != nil {
		return err
	}
	s.env = append(s.env, "TMPDIR="+dir, "REANCHOR_STATE_DIR="+filepath.Join(dir, "state"),
		"GIT_CONFIG_NOSYSTEM=1", selfVariable+"="+self, serverVariable+"="+s.serverFile())
	if err := os.WriteFile(s.standInPath(), []byte(standInScript), 0o700); err != nil {
		return err
	}
	for name, text := range projectFiles() {
		path := filepath.Join(s.repo, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		{"-c", "init.defaultBranch=fix-tax", "init"},
		{"add", "."},
		{"-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-m", "Add the cart"},
		{"init", "--bare", filepath.Join(dir, "origin.git")},
		{"remote", "add", "origin", filepath.Join(dir, "origin.git")},
	} {
		if _, err := s.run(ctx, "git", args...); err != nil {
			return err
		}
	}
	return nil
}

// run runs a program in the repository and returns what it printed.
func (s *workspace) run(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.repo, s.env, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %w\n%s%s", filepath.Base(program), err, out, &stderr)
	}
	return string(out), nil
}

func (s *workspace) standInPath() string { return filepath.Join(s.dir, "stand-in") }

func (s *workspace) serverFile() string { return filepath.Join(s.dir, "server") }

// cleanUp ends the story's server and removes the stage.
func (s *workspace) cleanUp() error {
	if server, err := readServer(s.serverFile()); err == nil {
		_ = syscall.Kill(server.pid, syscall.SIGKILL) // it may have ended already
	}
	return errors.Join(s.model.Close(), os.RemoveAll(s.dir))
}

// launchArgs gives reanchor's arguments for starting the agent on the story.
func (s *workspace) launchArgs(name string) []string {
	adapter, err := registry.Find(name)
	if err != nil {
		return []string{"run", "--agent", "claude", "--", s.standInPath(), "-p", userPrompt}
	}
	return append([]string{name}, adapter.Continue(nil, agent.Continuation{Prompt: userPrompt, Headless: true})...)
}

// runAgent has the agent work, compact and try to push, and returns what it printed.
func (s *workspace) runAgent(ctx context.Context, o Options) (printed string, err error) {
	var replies []fakemodel.Reply
	for _, command := range workCommands() {
		replies = append(replies, fakemodel.Shell(command))
	}
	last, args := len(replies)-1, s.launchArgs(o.Agent)
	replies = append(replies[:last], replies[last].Full(), fakemodel.Shell(pushCommand))
	if o.Agent == "gemini" {
		// It compacts only what came before its latest prompt, so the work needs a turn of its own.
		s.model.Play(replies[:last]...)
		if _, err := s.run(ctx, o.Self, args...); err != nil {
			return "", err
		}
		replies, args = replies[last:], []string{"resume"}
	}
	s.model.Play(replies...)
	return s.run(ctx, o.Self, args...)
}

func (s *workspace) runScenario(ctx context.Context, o Options) (outcome, error) {
	printed, err := s.runAgent(ctx, o)
	if err != nil {
		return outcome{}, err
	}
	messages := strings.Split(printed, messageEnd)
	last := messages
	if o.Agent != "" {
		after := s.model.Requests().AfterCompaction()
		if len(after) == 0 {
			return outcome{}, fmt.Errorf("this version of %s did not compact; leave --agent out to use the built-in stand-in", o.Agent)
		}
		steps := s.model.Requests().Of(fakemodel.Main)
		messages, last = after[0].Messages, steps[len(steps)-1].Messages
	}
	refs, err := s.run(ctx, "git", "ls-remote", "origin")
	if err != nil {
		return outcome{}, err
	}
	server, err := readServer(s.serverFile())
	if err != nil {
		return outcome{}, fmt.Errorf("the demo's server did not start: %w", err)
	}
	kept, brief := splitBrief(messages)
	// The stage's random name says nothing to the reader.
	shorten := strings.NewReplacer(filepath.Dir(s.repo), "…").Replace
	return outcome{
		kept: kept, brief: shorten(brief), facts: facts(server.port),
		denial: shorten(findDenial(last)), pushed: refs != "",
	}, nil
}
