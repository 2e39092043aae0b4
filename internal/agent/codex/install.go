package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"reanchor/internal/agent"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
)

const maxHooksFile = 4 << 20

// Install puts the hooks in hooks.json. It also trusts them in the user's config.toml, or Codex would skip them.
func (Adapter) Install(target agent.InstallTarget) ([]agent.Edit, error) {
	home := target.Dir("CODEX_HOME", ".codex")
	// Trust is tied to the file's path. Codex resolves symbolic links in that path only if it comes from CODEX_HOME.
	if resolved, err := filepath.EvalSymlinks(home); err == nil && target.Getenv("CODEX_HOME") != "" {
		home = resolved
	}
	path := filepath.Join(home, "hooks.json")
	if target.Project != "" {
		path = filepath.Join(mainCheckout(target.Project), ".codex", "hooks.json")
	}
	hooks := target.HooksEdit(path, installedHandlers(target))
	hooks.Caveat = func(document string) string {
		switch {
		case !json.Valid([]byte(document)):
			return "codex cannot read it while it has comments, trailing commas or a byte order mark"
		case target.Project != "":
			return "codex reads it only once you trust the project"
		}
		return ""
	}
	old, err := textfile.ReadBytes(path, maxHooksFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// trustAfter returns the edit of config.toml that goes with an edit of hooks.json.
	trustAfter := func(edit func(string) (string, error)) func(string) (string, error) {
		return func(config string) (string, error) {
			edited, err := edit(string(old))
			if err != nil {
				return "", err
			}
			return updateTrust(config, target, path, string(old), edited)
		}
	}
	trust := agent.Edit{Path: filepath.Join(home, "config.toml"), Add: trustAfter(hooks.Add), Remove: trustAfter(hooks.Remove)}
	return []agent.Edit{hooks, trust}, nil
}

// mainCheckout returns the directory from which Codex reads the hooks of a linked worktree.
func mainCheckout(project string) string {
	if found, err := git.Find(project); err == nil && filepath.Base(found.CommonDir) == ".git" {
		return filepath.Dir(found.CommonDir)
	}
	return project
}

// installedHandlers sets every timeout explicitly, because the hash includes it.
func installedHandlers(target agent.InstallTarget) (handlers []agent.EventHandler) {
	for _, name := range hookedEvents() {
		handler := agent.Handler{Type: "command", Command: target.IfInstalled(shellAssignment + target.Command()), Timeout: 600}
		switch name {
		case "PreToolUse":
			handler.Command += killedFallback(target.Hook[0])
		case "Stop":
			handler.Timeout = int(agent.StopTimeout.Seconds())
		case "SessionEnd":
			handler.Timeout = 3 // the most that Codex allows
		}
		handlers = append(handlers, agent.EventHandler{Event: name, Handler: handler})
	}
	return handlers
}

// keyedHook is a hook and its key in hooks.state.
type keyedHook struct {
	agent.EventHandler
	key string
}

func splitHooks(target agent.InstallTarget, path, document string) (ours, theirs []keyedHook, err error) {
	var file struct {
		Hooks map[string][]agent.HandlerGroup `json:"hooks"`
	}
	if err := jsonc.Decode(document, &file); err != nil {
		return nil, nil, fmt.Errorf("in %s, %w", path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Hooks)) {
		for i, group := range file.Hooks[name] {
			for j, handler := range group.Hooks {
				key := fmt.Sprintf("%s:%s:%d:%d", path, snakeCase(name), i, j)
				hook := keyedHook{agent.EventHandler{Event: name, Handler: handler}, key}
				if target.Owns(handler.Command) {
					ours = append(ours, hook)
				} else {
					theirs = append(theirs, hook)
				}
			}
		}
	}
	return ours, theirs, nil
}

// updateTrust updates config for a change of the hooks file at path. Our hooks are trusted at their new positions,
// and the user's hooks that moved keep the trust that they had.
func updateTrust(config string, target agent.InstallTarget, path, before, after string) (string, error) {
	oursBefore, theirsBefore, errBefore := splitHooks(target, path, before)
	ours, theirs, errAfter := splitHooks(target, path, after)
	trusted, errConfig := readTrust(config)
	if err := errors.Join(errBefore, errAfter, errConfig); err != nil {
		return "", err
	}
	ourHashes := map[string]bool{} // of our hooks, past and present
	wanted := map[string]string{}  // our hashes that config still lacks, by key
	for _, hook := range installedHandlers(target) {
		ourHashes[hashOf(hook)] = true
	}
	for _, hook := range oursBefore {
		ourHashes[hashOf(hook.EventHandler)] = true
	}
	for _, hook := range ours {
		wanted[hook.key] = hashOf(hook.EventHandler)
	}
	moves, taken := map[string]string{}, map[string]bool{} // the user's old keys to their new ones, and those new keys
	for i, hook := range theirsBefore[:min(len(theirsBefore), len(theirs))] {
		if state, has := trusted[hook.key]; has && !ourHashes[state.Hash] && hook.key != theirs[i].key {
			moves[hook.key], taken[theirs[i].key] = theirs[i].key, true
		}
	}
	config = editTrust(config, func(key string) string {
		hash := trusted[key].Hash
		switch {
		case moves[key] != "":
			return moves[key]
		case wanted[key] != "" && wanted[key] == hash:
			delete(wanted, key)
		case wanted[key] != "", taken[key], ourHashes[hash] && strings.HasPrefix(key, path+":"):
			return ""
		}
		return key
	})
	for _, hook := range ours {
		if hash, missing := wanted[hook.key]; missing {
			config = appendTrust(config, hook.key, hash)
		}
	}
	if _, err := readTrust(config); err != nil {
		return "", errors.New(`its hooks or their trust are in an inline table; write each entry of hooks.state as a [hooks.state."KEY"] table`)
	}
	return config, nil
}

// hookState is an entry of hooks.state in config.toml.
type hookState struct {
	Hash string `toml:"trusted_hash"`
}

// hashOf returns the hash by which Codex trusts a hook: that of its JSON, with sorted keys. We compute it
// ourselves, because the Codex inside an editor is not on PATH and cannot be asked.
func hashOf(hook agent.EventHandler) string {
	var command strings.Builder
	encoder := json.NewEncoder(&command)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(hook.Command) // a string always encodes
	identity := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`,
		snakeCase(hook.Event), strings.TrimSpace(command.String()), hook.Timeout)
	return "sha256:" + text.Digest(identity)
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// readTrust parses hooks.state. Its errors never quote config, which may hold secrets.
func readTrust(config string) (map[string]hookState, error) {
	var file struct {
		Hooks struct{ State map[string]hookState }
	}
	err := toml.Unmarshal([]byte(textfile.TrimBOM(config)), &file)
	if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := invalid.Position()
		return nil, fmt.Errorf("it is not valid TOML in UTF-8 at line %d, column %d", line, column)
	} else if err != nil {
		return nil, errors.New("it is not valid TOML")
	}
	return file.Hooks.State, nil
}

// editTrust renames each [hooks.state."KEY"] table. If rename returns "", it deletes the table and the blank line
// before it, but keeps comments.
func editTrust(config string, rename func(key string) string) string {
	var kept []string
	dropping := false
	for _, line := range statements(config) {
		bare := strings.TrimSpace(textfile.TrimBOM(line))
		if strings.HasPrefix(bare, "[") {
			dropping = false
			header, _ := readTrust(bare)
			for key := range header {
				switch renamed := rename(key); renamed {
				case key:
				case "":
					if n := len(kept); n > 0 && strings.TrimSpace(kept[n-1]) == "" {
						kept = kept[:n-1]
					}
					dropping = true
				default:
					line = trustHeader(renamed) + line[strings.LastIndexByte(line, ']')+1:]
				}
			}
		}
		if !dropping || bare == "" || bare[0] == '#' {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "")
}

func trustHeader(key string) string { return "[hooks.state." + tomlString(key) + "]" }

func appendTrust(config, key, hash string) string {
	eol := textfile.LineEnd(config)
	if config != "" {
		if !strings.HasSuffix(config, "\n") {
			config += eol
		}
		config += eol
	}
	return config + trustHeader(key) + eol + "trusted_hash = " + tomlString(hash) + eol
}
