package codex

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/agent"
)

// stateKey is the entry of the hooks table that holds trust. The other entries are events.
const stateKey = "state"

func hookedEvents() []string {
	return []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "PostCompact",
		"PermissionRequest", "SubagentStart", "SubagentStop", "Stop", "SessionEnd",
	}
}

func (Adapter) AddHooks(ctx context.Context, setup agent.Setup) (agent.HookedCommand, error) {
	table, rest := takeHookFlags(setup.Args)
	command := agent.ShellQuote(setup.Hook...)
	for _, event := range hookedEvents() {
		line := command
		if event == "PreToolUse" {
			line += killedFallback(setup.Hook[0])
		}
		fields := `type="command",command=` + tomlString(line)
		if event == "Stop" {
			fields += ",timeout=" + strconv.Itoa(int(agent.StopTimeout.Seconds()))
		}
		// Ours go last, because trust in a hook is tied to its position.
		table[event] = append(table[event], "{hooks=[{"+fields+"}]}")
	}
	ours, err := cachedHooks(ctx, setup, table.flags(), command)
	if err != nil {
		return agent.HookedCommand{}, err
	}
	for _, hook := range ours {
		table.trust(hook)
	}
	return agent.HookedCommand{Args: append(table.flags(), rest...)}, nil
}

// killedFallback is appended to the PreToolUse command, because Codex runs the tool if that hook dies.
func killedFallback(program string) string {
	return " || " + agent.ShellQuote(program, "hook", agent.KilledHook)
}

// hookTable is the hooks table that -c flags build. It holds the elements of each entry as TOML text.
type hookTable map[string][]string

// takeHookFlags separates the user's -c flags for hooks from the other arguments. Codex keeps only the last flag
// for each key, so the user's hooks and ours must be merged.
func takeHookFlags(args []string) (table hookTable, rest []string) {
	table = hookTable{}
	next := 0
	for _, flag := range syntax().Parse(args).Uses("--config") {
		applied := table.set(cutAssignment(flag.Value()))
		if applied {
			rest = append(rest, args[next:flag.Index]...)
			next = flag.Index + len(flag.Words)
		}
	}
	return table, append(rest, args[next:]...)
}

// set applies a -c setting, and reports whether it belongs to the table.
func (t hookTable) set(key, value string) bool {
	if key == "hooks" && strings.HasPrefix(value, "{") {
		clear(t)
		for _, entry := range elements(value) {
			if dotted, ok := strings.CutPrefix(entry, stateKey+"."); ok {
				t[stateKey] = append(t[stateKey], dotted)
				continue
			}
			name, list := cutAssignment(entry)
			t[strings.Trim(name, `"'`)] = elements(list)
		}
		return true
	}
	name, ok := strings.CutPrefix(key, "hooks.")
	opening, closing := brackets(name)
	if !ok || strings.Contains(name, ".") || !strings.HasPrefix(value, opening) || !strings.HasSuffix(value, closing) {
		return false
	}
	t[name] = elements(value)
	return true
}

// trust also enables the hook, because switching it off in /hooks is saved for every later launch.
func (t hookTable) trust(hook listedHook) {
	// A second entry with this key would make the whole table invalid.
	others := slices.DeleteFunc(t[stateKey], func(entry string) bool {
		return strings.HasPrefix(strings.TrimLeft(entry, `"'`), hook.Key)
	})
	t[stateKey] = append(others, tomlString(hook.Key)+"={enabled=true,trusted_hash="+tomlString(hook.Hash)+"}")
}

func (t hookTable) flags() []string {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		opening, closing := brackets(name)
		flags = append(flags, "-c", "hooks."+name+"="+opening+strings.Join(t[name], ",")+closing)
	}
	return flags
}

func brackets(name string) (opening, closing string) {
	if name == stateKey {
		return "{", "}"
	}
	return "[", "]"
}

// elements splits an inline TOML array or table into the text of its elements. Keeping the text preserves the
// user's values, including fields that only a newer Codex knows.
func elements(value string) []string {
	var found []string
	var element strings.Builder
	depth := 0
	for value != "" {
		token := nextToken(value)
		value = value[len(token):]
		if token == "]" || token == "}" {
			depth--
		}
		switch {
		case token[0] == '#':
		case depth == 0, depth == 1 && token == ",":
			if text := strings.TrimSpace(element.String()); text != "" {
				found = append(found, text)
			}
			element.Reset()
		default:
			element.WriteString(token)
		}
		if token == "[" || token == "{" {
			depth++
		}
	}
	return found
}

// nextToken returns the string, the comment or else the byte that text starts with.
func nextToken(text string) string {
	if text[0] == '#' {
		comment, _, _ := strings.Cut(text, "\n")
		return comment
	}
	for _, delimiter := range []string{`"""`, `'''`, `"`, `'`} {
		if !strings.HasPrefix(text, delimiter) {
			continue
		}
		for i := len(delimiter); i < len(text); i++ {
			if text[i] == '\\' && delimiter[0] == '"' {
				i++
			} else if strings.HasPrefix(text[i:], delimiter) && !strings.HasPrefix(text[i+1:], delimiter) {
				return text[:i+len(delimiter)]
			}
		}
		return text
	}
	return text[:1]
}

func cutAssignment(text string) (key, value string) {
	key, value, _ = strings.Cut(text, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value)
}

// tomlString quotes text. JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
func tomlString(text string) string {
	return strings.ReplaceAll(agent.QuoteJSON(text), "\x7f", `\u007f`)
}

// statements splits TOML at the line ends that are outside any string or array.
func statements(config string) (found []string) {
	start, depth := 0, 0
	for at := 0; at < len(config); {
		token := nextToken(config[at:])
		at += len(token)
		switch token {
		case "[", "{":
			depth++
		case "]", "}":
			depth--
		}
		if token == "\n" && depth == 0 || at == len(config) {
			found, start = append(found, config[start:at]), at
		}
	}
	return found
}
