package codex

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// Codex reads a profile only from its home. Ours is a link from there to the launch's directory, and no other session reads it.
const profilePrefix = "reanchor-launch-"

// addAsProfile returns the arguments that load our hooks as a profile. It stands in for the person's own, if they gave one.
func addAsProfile(ctx context.Context, setup agent.Setup) (args []string, err error) {
	line, table := syntax().Parse(setup.Args), hookTable{}
	table.addOurs(setup)
	ours, err := cachedHooks(ctx, setup, hookSource{config: strings.Join(table.assignments(), "\n")})
	if err != nil {
		return nil, err
	}
	args, theirs := slices.Clone(setup.Args), ""
	for _, flag := range slices.Backward(line.Uses("--profile")) {
		args = slices.Delete(args, flag.Index, flag.Index+len(flag.Words))
		theirs, err = readProfile(profilePath(setup.Env, flag.Value()))
		if err != nil {
			return nil, err
		}
	}
	name := profilePrefix + filepath.Base(setup.Scratch)
	link, file := profilePath(setup.Env, name), filepath.Join(setup.Scratch, "codex-profile.toml")
	for _, hook := range ours {
		_, position, _ := strings.Cut(hook.Key[strings.LastIndexByte(hook.Key, '/')+1:], ":")
		table.trust(listedHook{Key: link + ":" + position, Hash: hook.Hash})
	}
	if err := os.WriteFile(file, []byte(strings.Join(append(table.assignments(), theirs), "\n")), 0o600); err != nil {
		return nil, err
	}
	removeProfiles(setup.Env, "")
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), renameio.Symlink(file, link)); err != nil {
		return nil, err
	}
	ownArgs := []string{"--profile", name}
	if !isHeadless(line) && !line.Has("--no-daemon") {
		ownArgs = append(ownArgs, "--no-daemon") // The shared server would run our hooks outside the launch.
	}
	return append(ownArgs, args...), nil
}

func readProfile(path string) (string, error) {
	document, err := textfile.Read(path, maxHooksFile)
	if err == nil && readSettings(path).Hooks != nil {
		err = fmt.Errorf("%s has hooks, which codex would no longer trust in reanchor's copy of the file; move them to config.toml", path)
	}
	return document, err
}

// removeProfiles removes the profile of a launch, and those whose launches are gone.
func removeProfiles(env []string, launch string) {
	names, _ := fs.Glob(os.DirFS(homeDir(env)), profilePrefix+"*.config.toml")
	for _, name := range names {
		path := filepath.Join(homeDir(env), name)
		if target, err := os.Readlink(path); err == nil && (filepath.Dir(target) == launch || !fsutil.Exists(target)) {
			_ = os.Remove(path) // The next launch tries again.
		}
	}
}

func (Adapter) Close(exit agent.Exit) ([]protocol.Event, error) {
	removeProfiles(exit.Env, agent.Getenv(exit.Env, store.LaunchVariable))
	return nil, nil
}
