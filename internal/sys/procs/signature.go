package procs

import (
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

// ProcessSignature is how an agent's processes can be told apart. Beyond this, an agent is taken to give each
// command a session of its own, and to keep MCP servers in its own.
type ProcessSignature struct {
	Program string
	// CommandVar is set for tool commands alone. HelperVar is set for hooks and other helpers,
	// and tells of one only where CommandVar is missing.
	CommandVar, HelperVar string
	// Strict is set when the agent's own child is a helper if it kept the launch's environment
	// but lacks CommandVar.
	Strict bool
	// Sandbox names the programs that stand between the agent and a command.
	Sandbox []string
	// Preamble is in the script of a shell that sets itself up and then evals the command.
	Preamble string
	// Before and After enclose the command in a script that has it inline.
	Before, After string
}

var learned []ProcessSignature

// Learn adds a signature for the calls that pass none.
//
// Deprecated: pass the signatures. Delete learned and orLearned with this function.
func Learn(s ProcessSignature) { learned = append(learned, s) }

func orLearned(signatures []ProcessSignature) []ProcessSignature {
	if len(signatures) == 0 {
		return learned
	}
	return signatures
}

// programName is the bare name in args[i], or nothing.
func programName(args []string, i int) string {
	if i >= len(args) {
		return ""
	}
	return filepath.Base(args[i])
}

// isAgent recognises an agent's binary, or an interpreter that runs its launcher.
func isAgent(args []string, signatures []ProcessSignature) bool {
	script := 1
	for script < len(args) && strings.HasPrefix(args[script], "--") { // the interpreter's own flags
		script++
	}
	return slices.ContainsFunc(signatures, func(h ProcessSignature) bool {
		return programName(args, 0) == h.Program || strings.TrimSuffix(programName(args, script), ".js") == h.Program
	})
}

func isSandbox(args []string, signatures []ProcessSignature) bool {
	return slices.ContainsFunc(signatures, func(h ProcessSignature) bool { return slices.Contains(h.Sandbox, programName(args, 0)) })
}

// commandLine words a process as the command that was asked for.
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
	if slices.ContainsFunc(signatures, func(h ProcessSignature) bool { return h.Preamble != "" && strings.Contains(script, h.Preamble) }) {
		if asked, ok := shell.Evaluated(script); ok {
			return asked
		}
	}
	for _, h := range signatures {
		_, rest, opened := strings.Cut(script, h.Before)
		if end := strings.LastIndex(rest, h.After); h.Before != "" && opened && end >= 0 {
			return rest[:end]
		}
	}
	return script
}
