package codex

import (
	"context"
	"errors"
	"fmt"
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

// AddHooks passes our hooks in -c flags or, if Codex refuses those, in a profile.
func (Adapter) AddHooks(ctx context.Context, setup agent.Setup) (agent.HookedCommand, error) {
	args, err := addAsFlags(ctx, setup)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		var profileErr error
		args, profileErr = addAsProfile(ctx, setup)
		if profileErr == nil {
			err = nil
		} else if profileErr.Error() != err.Error() {
			err = fmt.Errorf("with -c, %w; with a profile, %w", err, profileErr)
		}
	}
	if err != nil {
		return agent.HookedCommand{}, fmt.Errorf("cannot get codex to trust reanchor's hooks: %w; check that `codex app-server` starts, or upgrade codex", err)
	}
	return agent.HookedCommand{Args: args, Env: skipStartupFiles(setup)}, nil
}

func addAsFlags(ctx context.Context, setup agent.Setup) (args []string, err error) {
	table, rest := takeHookFlags(setup.Args)
	table.addOurs(setup)
	ours, err := cachedHooks(ctx, setup, hookSource{flags: table.flags()})
	for _, hook := range ours {
		table.trust(hook)
	}
	return append(table.flags(), rest...), err
}

func hookCommand(setup agent.Setup) string { return shellAssignment + agent.ShellQuote(setup.Hook...) }

// addOurs puts ours last, because trust in a hook is tied to its position. They have no matcher: Codex reads and
// searches through its shell, and its expressions have no look-ahead with which to leave out the few other tools.
func (t hookTable) addOurs(setup agent.Setup) {
	for _, event := range hookedEvents() {
		line := hookCommand(setup)
		if event == "PreToolUse" {
			line += killedFallback(setup.Hook[0])
		}
		fields := `type="command",command=` + tomlString(line)
		if event == "Stop" {
			fields += ",timeout=" + strconv.Itoa(int(agent.StopTimeout.Seconds()))
		}
		t[event] = append(t[event], "{hooks=[{"+fields+"}]}")
	}
}

// killedFallback is appended to the PreToolUse command, because Codex runs the tool if that hook dies. Status 2 is
// the hook's own denial.
func killedFallback(program string) string {
	return " || case $? in 2) exit 2 ;; *) " + agent.ShellQuote(program, "hook", agent.KilledHook) + " ;; esac"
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

func (t hookTable) flags() (flags []string) {
	for _, assignment := range t.assignments() {
		flags = append(flags, "-c", assignment)
	}
	return flags
}

// assignments are valid both as -c settings and as the first lines of a file.
func (t hookTable) assignments() (assignments []string) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		opening, closing := brackets(name)
		assignments = append(assignments, "hooks."+name+"="+opening+strings.Join(t[name], ",")+closing)
	}
	return assignments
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
