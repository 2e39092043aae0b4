package codex

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/text"
)

const (
	// listTimeout allows for a first start on a busy machine; the answer usually takes under a second.
	listTimeout = 20 * time.Second
	// pipeGrace bounds the wait for a pipe that a stray child of Codex holds open.
	pipeGrace = time.Second
	// maxReplies is far more than the server prints before it lists the hooks.
	maxReplies = 16 << 20

	listID      = 2
	listRequest = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"reanchor","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[]}}
`
)

// listedHook is a hook as Codex's app server describes it.
type listedHook struct {
	Key     string `json:"key"`
	Hash    string `json:"currentHash"`
	Command string `json:"command"`
	Source  string `json:"source"`
}

// hookSource defines hooks, in flags or in the lines of a configuration file.
type hookSource struct {
	flags  []string
	config string
}

// listHooks asks Codex for the key and hash of each hook of ours in source.
func listHooks(ctx context.Context, setup agent.Setup, source hookSource) ([]listedHook, error) {
	listed, err := askAppServer(ctx, setup, source)
	if err != nil {
		return nil, err
	}
	ours := slices.DeleteFunc(listed, func(h listedHook) bool {
		return (h.Source == "sessionFlags") != (source.flags != nil) || !strings.HasPrefix(h.Command, hookCommand(setup)) || h.Hash == ""
	})
	if want := len(hookedEvents()); len(ours) < want {
		return nil, fmt.Errorf("it accepts only %d of the %d hooks, so it is too old or a policy turns hooks off", len(ours), want)
	}
	return ours, nil
}

// askAppServer runs the server in an empty home, without plugins or analytics. The user's files are untouched, and
// the answer depends only on the source.
func askAppServer(ctx context.Context, setup agent.Setup, source hookSource) ([]listedHook, error) {
	home, err := os.MkdirTemp(setup.Scratch, "codex-home-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(home) }()
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()

	const quiet = "features.plugins=false\nanalytics.enabled=false\n"
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(quiet+source.config), 0o600); err != nil {
		return nil, err
	}
	server := exec.CommandContext(ctx, setup.Program, append(slices.Clip(source.flags), "app-server")...)
	server.Dir = home
	server.Env = slices.Concat(setup.Env, []string{"CODEX_HOME=" + home})
	// The real server is a child of the npm launcher, so kill the whole group.
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	server.Cancel = func() error { return syscall.Kill(-server.Process.Pid, syscall.SIGKILL) }
	server.WaitDelay = pipeGrace
	var stderr bytes.Buffer
	server.Stderr = &stderr
	requests, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	wait, err := spawn.Start(server)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = replies.Close() })

	_, _ = io.WriteString(requests, listRequest) // If the server is gone, the read fails.
	hooks, err := readHookList(replies)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("its app server did not answer: %w", ctx.Err())
	}
	// Give the launcher time to exit by itself, so that it reaps its child.
	_ = requests.Close()
	defer time.AfterFunc(pipeGrace, cancel).Stop()
	_ = wait()
	if output := strings.TrimSpace(stderr.String()); err != nil && output != "" {
		err = fmt.Errorf("%w (it said %.400q)", err, output)
	}
	return hooks, err
}

func readHookList(replies io.Reader) ([]listedHook, error) {
	for line := range lines(io.LimitReader(replies, maxReplies)) {
		var reply struct {
			ID     int
			Error  *struct{ Message string }
			Result struct {
				Data []struct{ Hooks []listedHook }
			}
		}
		err := json.Unmarshal(line, &reply)
		switch {
		case err != nil: // A wrapper script may print other lines.
		case reply.Error != nil:
			return nil, fmt.Errorf("its app server refused to list hooks: %.200s", reply.Error.Message)
		case reply.ID == listID && len(reply.Result.Data) == 0:
			return nil, nil
		case reply.ID == listID:
			return reply.Result.Data[0].Hooks, nil
		}
	}
	return nil, errors.New("its app server ended without listing hooks")
}

// cacheLifetime limits how long an upgrade can go unnoticed behind a version manager's shim.
const cacheLifetime = 24 * time.Hour

type cacheEntry struct {
	// Checksum covers the program, the source and the hooks, so that a stale or damaged entry is a miss.
	Checksum string       `json:"seal"`
	Hooks    []listedHook `json:"hooks"`
}

// cachedHooks caches listHooks, which has to start Codex, for each binary and source.
func cachedHooks(ctx context.Context, setup agent.Setup, source hookSource) ([]listedHook, error) {
	identity, err := programIdentity(setup.Program)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(setup.Cache, "codex-hooks-"+digest(setup.Program, source)+".json")
	if entry := readCache(path); entry.Checksum == digest(identity, source, entry.Hooks) {
		return entry.Hooks, nil
	}
	hooks, err := listHooks(ctx, setup, source)
	if err != nil {
		return nil, err
	}
	// Without a cache the next launch is only slower.
	data, _ := json.Marshal(cacheEntry{digest(identity, source, hooks), hooks})
	if err := os.MkdirAll(setup.Cache, 0o700); err == nil {
		_ = renameio.WriteFile(path, data, 0o600)
	}
	return hooks, nil
}

func readCache(path string) cacheEntry {
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) > cacheLifetime {
		return cacheEntry{}
	}
	var entry cacheEntry
	data, _ := os.ReadFile(path) // An unreadable file fails to parse.
	if err := json.Unmarshal(data, &entry); err != nil {
		return cacheEntry{}
	}
	return entry
}

// programIdentity returns a digest that changes when Codex is upgraded. The npm launcher may be the same in two
// releases, so the digest includes its package.json.
func programIdentity(program string) (string, error) {
	path, err := filepath.EvalSymlinks(program)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	manifest, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "..", "package.json"))
	return digest(path, info.Size(), info.ModTime().UnixNano(), string(manifest)), nil
}

func digest(parts ...any) string {
	return text.Digest(fmt.Sprintf("%#v", parts))[:24]
}
