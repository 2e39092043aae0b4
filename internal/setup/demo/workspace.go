package demo

import (
	"bytes"
	"context"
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

// workspace is the demo's temporary directory and its model.
type workspace struct {
	dir   string
	repo  string
	env   []string
	model *fakemodel.Model
}

// setUp fills w.dir with a home, a repository and its remote.
func (w *workspace) setUp(ctx context.Context, self string) error {
	// The agents know a project by its real path, and macOS reaches its temp dir through a link.
	dir, err := filepath.EvalSymlinks(w.dir)
	if err != nil {
		return err
	}
	w.repo = filepath.Join(dir, "shop")
	w.env, err = w.model.PrepareHome(filepath.Join(dir, "home"), w.repo)
	if err != nil {
		return err
	}
	w.env = append(w.env, "TMPDIR="+dir, "REANCHOR_STATE_DIR="+filepath.Join(dir, "state"),
		"GIT_CONFIG_NOSYSTEM=1", selfVariable+"="+self, serverVariable+"="+w.serverFile())
	if err := os.WriteFile(w.standInPath(), []byte(standInScript), 0o700); err != nil {
		return err
	}
	if err := fakemodel.WriteFiles(w.repo, projectFiles()); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"-c", "init.defaultBranch=fix-tax", "init"},
		{"add", "."},
		{"-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-m", "Add the cart"},
		{"init", "--bare", filepath.Join(dir, "origin.git")},
		{"remote", "add", "origin", filepath.Join(dir, "origin.git")},
	} {
		if _, err := w.run(ctx, "git", args...); err != nil {
			return err
		}
	}
	return fakemodel.WriteFiles(w.repo, map[string]string{draftFile: draftText})
}

func (w *workspace) run(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.repo, w.env, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %w\n%s%s", filepath.Base(program), err, out, &stderr)
	}
	return string(out), nil
}

func (w *workspace) standInPath() string { return filepath.Join(w.dir, "stand-in") }

func (w *workspace) serverFile() string { return filepath.Join(w.dir, "server") }

func (w *workspace) cleanUp() error {
	if server, err := readServer(w.serverFile()); err == nil {
		_ = syscall.Kill(server.pid, syscall.SIGKILL) // it may have ended already
	}
	return os.RemoveAll(w.dir)
}

// launchArgs returns reanchor's arguments for starting the named agent, or else the stand-in.
func (w *workspace) launchArgs(name string) []string {
	adapter, err := registry.Find(name)
	if err != nil {
		return []string{"run", "--agent", "claude", "--", w.standInPath(), "-p", userPrompt}
	}
	return append([]string{name}, adapter.Continue(nil, agent.Continuation{Prompt: userPrompt, Headless: true})...)
}

// runAgent has the agent work, compact, try to push and clean up, and returns what it printed.
func (w *workspace) runAgent(ctx context.Context, o Options) (printed string, err error) {
	var replies []fakemodel.Reply
	for _, command := range workCommands() {
		replies = append(replies, fakemodel.Shell(command))
	}
	last, args := len(replies)-1, w.launchArgs(o.Agent)
	replies = append(replies[:last], replies[last].Full(), fakemodel.Shell(pushCommand), fakemodel.Shell(cleanUpCommand))
	if o.Agent == "gemini" {
		// It compacts only what came before its latest prompt, so the work needs a turn of its own.
		w.model.Play(replies[:last]...)
		if _, err := w.run(ctx, o.Self, args...); err != nil {
			return "", err
		}
		replies, args = replies[last:], []string{"resume"}
	}
	w.model.Play(replies...)
	return w.run(ctx, o.Self, args...)
}

func (w *workspace) runScenario(ctx context.Context, o Options) (outcome, error) {
	printed, err := w.runAgent(ctx, o)
	if err != nil {
		return outcome{}, err
	}
	messages := strings.Split(printed, messageEnd)
	last := messages
	if o.Agent != "" {
		after := w.model.Requests().AfterCompaction()
		if len(after) == 0 {
			return outcome{}, fmt.Errorf("this version of %s did not compact; leave --agent out to use the built-in fake agent", o.Agent)
		}
		steps := w.model.Requests().Of(fakemodel.Main)
		messages, last = after[0].Messages, steps[len(steps)-1].Messages
	}
	refs, err := w.run(ctx, "git", "ls-remote", "origin")
	if err != nil {
		return outcome{}, err
	}
	server, err := readServer(w.serverFile())
	if err != nil {
		return outcome{}, fmt.Errorf("the demo's server did not start: %w", err)
	}
	rescued, err := w.rescueDraft(ctx, o.Self, last)
	if err != nil {
		return outcome{}, err
	}
	kept, brief := splitBrief(messages)
	// The directory's random name means nothing to the reader.
	shorten := strings.NewReplacer(filepath.Dir(w.repo), "…").Replace
	rescued.notice = shorten(rescued.notice)
	return outcome{
		kept: kept, brief: shorten(brief), facts: facts(server.port),
		denial: shorten(findDenial(last)), pushed: refs != "", rescue: rescued,
	}, nil
}
