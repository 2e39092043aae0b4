package codex

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"reanchor/internal/agent"
)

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
	identity := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`,
		snakeCase(hook.Event), strings.TrimSpace(command.String()), hook.Timeout)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(identity))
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
	err := toml.Unmarshal([]byte(strings.TrimPrefix(config, "\ufeff")), &file)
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
		bare := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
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
	eol := "\n"
	if strings.Contains(config, "\r\n") {
		eol = "\r\n"
	}
	if config != "" {
		if !strings.HasSuffix(config, "\n") {
			config += eol
		}
		config += eol
	}
	return config + trustHeader(key) + eol + "trusted_hash = " + tomlString(hash) + eol
}
