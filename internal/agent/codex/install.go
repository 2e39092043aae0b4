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

// maxHooksFile is the size past which hooks.json is refused.
const maxHooksFile = 4 << 20

// Install implements agent.Installer. The hooks go in hooks.json, and the trust in them, without
// which Codex skips them, in the user's config.toml.
func (Adapter) Install(target agent.InstallTarget) ([]agent.Edit, error) {
	home := target.Dir("CODEX_HOME", ".codex")
	// Trust is tied to the file's path, in which Codex resolves this variable's links and no others.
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
			return "codex reads it only without comments, trailing commas and a byte order mark"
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

// mainCheckout is where Codex takes the hooks of a linked worktree from.
func mainCheckout(project string) string {
	if found, err := git.Find(project); err == nil && filepath.Base(found.CommonDir) == ".git" {
		return filepath.Dir(found.CommonDir)
	}
	return project
}

// installedHandlers states every timeout, since a hash covers it.
func installedHandlers(target agent.InstallTarget) (handlers []agent.EventHandler) {
	for _, name := range hookedEvents() {
		handler := agent.Handler{Type: "command", Command: target.IfInstalled(target.Command()), Timeout: 600}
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

// keyedHook is a hook, with the key under which trust in it is kept.
type keyedHook struct {
	agent.EventHandler
	key string
}

// splitHooks parts the hooks in the document at path into ours and the user's.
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

// updateTrust makes config follow a change in the hooks file at path: ours are trusted where they now
// stand, and those of the user's that moved keep what trust they had.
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

// hashOf is what Codex trusts a hook by: the digest of its JSON, with sorted keys. It is worked
// out here because an editor's Codex is no program on PATH that could be asked.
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

// readTrust gives hooks.state. Its error never quotes config, which may hold secrets.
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

// editTrust gives each [hooks.state."KEY"] table the key that rename returns. For none, the table
// goes, with the blank line before it; comments stay.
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
