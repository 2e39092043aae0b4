package procs

import (
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

// ProcessSignature describes how to recognize an agent's processes. Every agent is assumed to run each command in
// a new session, and MCP servers in the agent's session.
type ProcessSignature struct {
	Program string
	// CommandVar is set only for tool commands. HelperVar marks a hook or other helper, unless CommandVar is also
	// set.
	CommandVar, HelperVar string
	// Strict means that a direct child with the launch's environment but no CommandVar is a helper.
	Strict bool
	// Sandbox names the programs through which the agent starts a command.
	Sandbox []string
	// Preamble is in the script of a shell that sets itself up and then evals the command.
	Preamble string
	// Before and After enclose the command in a script that has it inline.
	Before, After string
}

func programName(args []string, i int) string {
	if i >= len(args) {
		return ""
	}
	return filepath.Base(args[i])
}

// isAgent recognizes an agent's binary, or an interpreter that runs its launcher.
func isAgent(args []string, signatures []ProcessSignature) bool {
	script := 1
	for script < len(args) && strings.HasPrefix(args[script], "--") { // the interpreter's own flags
		script++
	}
	return slices.ContainsFunc(signatures, func(s ProcessSignature) bool {
		return programName(args, 0) == s.Program || strings.TrimSuffix(programName(args, script), ".js") == s.Program
	})
}

func isSandbox(args []string, signatures []ProcessSignature) bool {
	return slices.ContainsFunc(signatures, func(s ProcessSignature) bool { return slices.Contains(s.Sandbox, programName(args, 0)) })
}

// commandLine returns the command that was asked for, without the agent's shell set-up.
func commandLine(name string, args []string, signatures []ProcessSignature) string {
	switch len(args) {
	case 0:
		return name
	case 1:
		return args[0] // often a title that the process gave itself
	}
	script, ok := shell.Script(args)
	if !ok {
		return shell.Join(args)
	}
	if slices.ContainsFunc(signatures, func(s ProcessSignature) bool { return s.Preamble != "" && strings.Contains(script, s.Preamble) }) {
		if asked, ok := shell.Evaluated(script); ok {
			return asked
		}
	}
	for _, s := range signatures {
		_, rest, opened := strings.Cut(script, s.Before)
		if end := strings.LastIndex(rest, s.After); s.Before != "" && opened && end >= 0 {
			return rest[:end]
		}
	}
	return script
}
