package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// Edits says whether commands change the files that a check looks at.
type Edits int

const (
	NoEdits      Edits = iota
	UnknownEdits       // a program that we do not know
	KnownEdits         // a write, a formatter, or git changing the worktree
)

const (
	readOnlyPrograms = "cd pushd popd set unset echo printf true false : exit sleep wait pwd ls tree cat head tail less nl wc stat " +
		"file du df date sort uniq cut tr jq awk sed tee column basename dirname printenv ps kill mkdir read gh"
	readOnlyGitVerbs = "status diff log show add commit push fetch tag branch remote rev-parse rev-list ls-files grep blame describe shortlog " +
		"cat-file ls-tree ls-remote merge-base show-ref for-each-ref reflog config"
	formatters = "fmt format fix gofmt goimports gofumpt prettier black isort rustfmt clang-format shfmt"
)

func editsOf(commands []Command, check Command) (edits Edits) {
	for _, c := range commands {
		edits = max(edits, c.edits(check))
	}
	return edits
}

func (c Command) edits(check Command) Edits {
	for _, file := range filesWritten(c) {
		isLog := file.Text == check.outFile || c.Program() == "tee" && c.pipeIn != 0 && c.Input == "" || filepath.Ext(file.Text) == ".log"
		isTemporary := filepath.Dir(file.Text) == "/tmp" && c.Dir != "/tmp" || strings.HasPrefix(file.Text, "/dev/")
		isCache := InList(filepath.Base(file.Text), "__pycache__ .pytest_cache .mypy_cache .ruff_cache")
		if !isLog && !isTemporary && !isCache {
			return KnownEdits
		}
	}
	if len(c.Args) == 0 {
		return NoEdits
	}
	onlyLists := InList(c.Program(), "gofmt goimports gofumpt shfmt") && !HasAnyArg(c.Args, "-w")
	switch program := c.Program(); {
	case program == "git":
		verb, args := gitOptions(c).Subcommand()
		if InList(verb, readOnlyGitVerbs) || isProbe(c) || InList(verb, "stash worktree") && HasAnyArg(args, "list show") {
			return NoEdits
		}
		return KnownEdits
	case program == "gh" && HasAnyArg(c.Args, "checkout merge sync download clone"),
		program == "find" && HasAnyArg(c.Args, "-delete -exec -execdir"), program == "awk" && HasAnyArg(c.Args, "inplace"):
		return KnownEdits
	case program == "awk" && slices.ContainsFunc(c.Args, awkMayWrite):
		return UnknownEdits
	case InList(program, readOnlyPrograms), InList(program, "find rm"), isProbe(c), onlyLists:
		return NoEdits // What rm and sed change was looked at above.
	case slices.ContainsFunc(c.Args[:min(len(c.Args), 3)], isFormatterName), HasAnyArg(c.Args, "--fix --write"):
		return KnownEdits
	case isCheck(c):
		return NoEdits
	}
	return UnknownEdits
}

func isFormatterName(w Word) bool { return InList(filepath.Base(w.Text), formatters) }

// awkMayWrite reports whether a script redirects what it prints, or runs a command.
func awkMayWrite(script Word) bool {
	statements := strings.FieldsFunc(script.Text, func(r rune) bool { return strings.ContainsRune(";{}\n", r) })
	return slices.ContainsFunc(statements, func(statement string) bool {
		_, printed, _ := strings.Cut(statement, "print")
		parts := strings.Split(printed, `"`) // Every second part is in a string.
		for i := 0; i < len(parts); i += 2 {
			if strings.ContainsAny(parts[i], ">|") {
				return true
			}
		}
		return strings.Contains(statement, "system(")
	})
}
