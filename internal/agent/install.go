package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/text/jsonc"
)

// Installer is an Adapter whose hooks can be installed in the agent's own settings.
type Installer interface {
	// Install returns the edits to make. It writes nothing.
	Install(target InstallTarget) ([]Edit, error)
}

// DialogHookDetector is an Adapter whose dialogs a hook of the user's can answer. AddHooks looks for such a hook
// itself, but a session with installed hooks never goes through AddHooks.
type DialogHookDetector interface {
	HookMayAnswer(setup Setup) bool
}

type InstallTarget struct {
	// Hook is the hook's command line. Only its first word differs from one install to the next.
	Hook []string
	// Project is the root of the project to install into, or "" to install for the user.
	Project string
	Home    string
	Getenv  func(name string) string
}

// Dir returns the directory that an environment variable names, or else the path inHome.
func (t InstallTarget) Dir(variable string, inHome ...string) string {
	dir, _ := filepath.Abs(cmp.Or(t.Getenv(variable), filepath.Join(t.Home, filepath.Join(inHome...))))
	return dir
}

func (t InstallTarget) Command() string { return ShellQuote(t.Hook[0]) + t.arguments() }

// IfInstalled makes a command do nothing if our program is missing, as on a teammate's machine. Otherwise the
// agent would show an error or block a tool.
func (t InstallTarget) IfInstalled(command string) string {
	return "test ! -x " + ShellQuote(t.Hook[0]) + " || " + command
}

// Owns reports whether command contains the Command of this install or an older one.
func (t InstallTarget) Owns(command string) bool { return strings.Contains(command, t.arguments()) }

func (t InstallTarget) arguments() string { return " " + strings.Join(t.Hook[1:], " ") }

// Edit adds our hooks to one file or removes them. A missing file is an empty document.
type Edit struct {
	Path string
	// Add replaces any older version of our hooks. Remove changes nothing but our hooks.
	Add, Remove func(document string) (string, error)
	// Private is set for a project's file that belongs to one person, and so is kept out of git.
	Private bool
	// Caveat, if set, returns a reason why the agent might not run the hooks in document, or "".
	Caveat func(document string) string
}

// Handler is a hook in the JSON that Claude Code, Codex and Gemini CLI share.
type Handler struct {
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty"`
	// OnFailure is only for Claude Code.
	OnFailure string `json:"onFailure,omitempty"`
}

// HandlerGroup is an element of an event's list.
type HandlerGroup struct {
	Matcher    string    `json:"matcher,omitempty"`
	Sequential bool      `json:"sequential,omitempty"`
	Hooks      []Handler `json:"hooks"`
}

// HooksFile is a file that holds hooks: the groups of each event.
type HooksFile struct {
	Hooks map[string][]HandlerGroup `json:"hooks"`
}

// NewHooksFile puts each handler in a group of its own.
func NewHooksFile(handlers []EventHandler) HooksFile {
	file := HooksFile{map[string][]HandlerGroup{}}
	for _, h := range handlers {
		file.Hooks[h.Event] = append(file.Hooks[h.Event], h.group())
	}
	return file
}

type EventHandler struct {
	Event string
	// Matcher selects the tools for which the hook runs. An empty one selects all.
	Matcher string
	// Sequential has Gemini CLI run the event's hooks one after another.
	Sequential bool
	Handler
}

func (h EventHandler) group() HandlerGroup {
	return HandlerGroup{h.Matcher, h.Sequential, []Handler{h.Handler}}
}

// MatcherExcept returns a JavaScript expression for every tool but those in a list. It names the exceptions, so that
// a tool which an agent adds later is guarded.
func MatcherExcept(tools string) string { return "^(?!(" + strings.ReplaceAll(tools, " ", "|") + ")$)" }

// HooksEdit returns an Edit that puts handlers after the user's own in the "hooks" object of a JSON file.
func (t InstallTarget) HooksEdit(path string, handlers []EventHandler) Edit {
	owned := func(h Handler) bool { return t.Owns(h.Command) }
	remove := func(document string) (_ string, count int, err error) {
		document, err = jsonc.Remove(document, []string{"hooks", jsonc.Any, jsonc.Any}, func(g HandlerGroup) bool {
			all := len(g.Hooks) > 0 && !slices.ContainsFunc(g.Hooks, func(h Handler) bool { return !owned(h) })
			if all {
				count++
			}
			return all
		})
		if err == nil { // The person may have put hooks of their own in our groups.
			document, err = jsonc.Remove(document, []string{"hooks", jsonc.Any, jsonc.Any, "hooks", jsonc.Any}, owned)
		}
		return document, count, err
	}
	add := func(document string) (_ string, err error) {
		for _, h := range handlers {
			document, err = jsonc.Append(document, []string{"hooks", h.Event}, h.group())
			if err != nil {
				break
			}
		}
		return document, err
	}
	return Edit{
		Path: path,
		Add: func(document string) (string, error) {
			without, count, err := remove(document)
			if err != nil {
				return "", err
			}
			// If our hooks are up to date, they stay where they are.
			if added, err := add(document); err != nil || added == document && count == len(handlers) {
				return added, err
			}
			return add(without)
		},
		Remove: func(document string) (string, error) {
			without, _, err := remove(document)
			return without, err
		},
	}
}
