package agent

import (
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
)

// CallReporter is an Adapter whose hooks report every tool call. Only then can a change on disk be known to be
// someone else's.
type CallReporter interface {
	// MayWrite reports whether a call of the tool may change a file. It is true for a tool that is not known, and false
	// for one that starts a subagent, whose calls have hooks of their own.
	MayWrite(tool string) bool
	// UserHooks says when hooks other than ours run in a launch.
	UserHooks(setup Setup) UserHooks
}

// UserHooks says when the user's own hooks run. Such a hook may be a formatter, and nothing reports its end.
type UserHooks struct{ AroundCalls, AtStop bool }

const maxHookFile = 4 << 20

// FindUserHooks looks for the events in a launch's arguments and in the files that may define its hooks.
func FindUserHooks(setup Setup, files, callEvents, stopEvents []string) (found UserHooks) {
	documents := slices.Clone(setup.Args)
	for _, file := range files {
		if document, err := textfile.Read(AbsPath(setup.Dir, file), maxHookFile); err == nil {
			documents = append(documents, document)
		}
	}
	for _, document := range documents {
		found.AroundCalls = found.AroundCalls || hasUserHook(document, callEvents)
		found.AtStop = found.AtStop || hasUserHook(document, stopEvents)
	}
	return found
}

// hasUserHook can leave out our installed hooks only in JSON. In any other text, an event's name is enough.
func hasUserHook(document string, events []string) bool {
	if !text.ContainsAny(document, events...) {
		return false
	}
	var file HooksFile
	if err := jsonc.Decode(document, &file); err != nil {
		return true
	}
	isUsers := func(h Handler) bool { return !strings.Contains(h.Command, " --installed") }
	return slices.ContainsFunc(events, func(name string) bool {
		return slices.ContainsFunc(file.Hooks[name], func(g HandlerGroup) bool { return slices.ContainsFunc(g.Hooks, isUsers) })
	})
}
