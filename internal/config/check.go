package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/sys/git/risk"
)

// CheckSettings configure the completion check. The zero value has the defaults.
type CheckSettings struct {
	Ignore        ListOf[string]      `yaml:"ignore" json:"ignore,omitempty" items:"paths"` // globs of files that are listed but not judged
	Disable       ListOf[FindingKind] `yaml:"disable" json:"disable,omitempty"`
	Patterns      ListOf[Pattern]     `yaml:"patterns" json:"patterns,omitempty"`
	MaxFileSize   Size                `yaml:"max_file_size" json:"max_file_size,omitempty"`
	ScriptTimeout time.Duration       `yaml:"script_timeout" json:"script_timeout,omitempty"`
}

// Pattern is a project's own finding, which is matched against added lines.
type Pattern struct {
	Match    Regexp         `yaml:"match" json:"match"`
	Message  string         `yaml:"message" json:"message,omitempty"`
	Severity string         `yaml:"severity" json:"severity,omitempty" enum:"note,error"`
	Paths    ListOf[string] `yaml:"paths" json:"paths,omitempty" items:"paths"` // every file if empty
}

// Surface is a sensitive part of a project.
type Surface struct {
	Name   string         `yaml:"name" json:"name"`
	Paths  ListOf[string] `yaml:"paths" json:"paths" items:"paths"`
	Risk   risk.Level     `yaml:"risk" json:"risk,omitempty"`     // if unset, the words of each path decide
	Reopen ListOf[string] `yaml:"reopen" json:"reopen,omitempty"` // documents and skills
	Check  string         `yaml:"check" json:"check,omitempty"`   // proposed, never run
}

func RiskSurfaces(surfaces []Surface) []risk.Surface {
	var ranked []risk.Surface
	for _, s := range surfaces {
		ranked = append(ranked, risk.Surface{Name: s.Name, Paths: s.Paths, Level: s.Risk})
	}
	return ranked
}

// ListOf is a setting that each configuration file adds to.
type ListOf[T any] []T

// FindingKind names a built-in finding that can be disabled.
type FindingKind string

func FindingKinds() []string {
	return append([]string{FindingConflict, FindingSecret, FindingLarge, FindingDebug, FindingTodo}, WeakeningKinds()...)
}

// WeakeningKinds returns the kinds of finding which mean that a check was weakened.
func WeakeningKinds() []string {
	return []string{FindingDeletedTest, FindingSkippedTest, FindingRemovedAssertion, FindingNarrowedCheck}
}

func (k *FindingKind) UnmarshalText(text []byte) error {
	kinds := FindingKinds()
	name := strings.ReplaceAll(strings.ToLower(string(text)), "_", "-")
	if !slices.Contains(kinds, name) {
		return fmt.Errorf("unknown kind of finding %q: use one of %s", text, strings.Join(kinds, ", "))
	}
	*k = FindingKind(name)
	return nil
}

// Regexp is a regular expression in Go's syntax, checked when it is decoded.
type Regexp string

func (r *Regexp) UnmarshalText(text []byte) error {
	*r = Regexp(text)
	_, err := regexp.Compile(string(text))
	return err
}

// Size is a number of bytes, written as in 500KB or 5MB.
type Size int64

func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	written := strings.ToUpper(strings.ReplaceAll(node.Value, " ", ""))
	number := strings.TrimRight(written, "KMGIB")
	shifts := map[string]int{"": 0, "B": 0, "K": 10, "KB": 10, "KIB": 10, "M": 20, "MB": 20, "MIB": 20, "G": 30, "GB": 30, "GIB": 30}
	shift, known := shifts[written[len(number):]]
	n, err := strconv.ParseFloat(number, 64)
	n *= float64(int64(1) << shift)
	if err != nil || !known || n < 1 || n > 1<<60 {
		return errors.New("give a size such as 500KB or 5MB")
	}
	*s = Size(n)
	return nil
}

func (s Size) String() string {
	switch {
	case s >= 1<<30:
		return fmt.Sprintf("%.1f GB", float64(s)/(1<<30))
	case s >= 1<<20:
		return fmt.Sprintf("%.1f MB", float64(s)/(1<<20))
	case s >= 1<<10:
		return fmt.Sprintf("%.1f KB", float64(s)/(1<<10))
	}
	return fmt.Sprintf("%d bytes", int64(s))
}

func CheckScriptPath(root string) string { return filepath.Join(root, CheckScript) }

// CheckScript is the path of a repository's own completion check, from its root.
const CheckScript = "scripts/completion-check"

const (
	FindingConflict    = "conflict"
	FindingSecret      = "secret"
	FindingLarge       = "large"
	FindingDebug       = "debug"
	FindingTodo        = "todo"
	FindingDeletedTest = "deleted-test"
	FindingSkippedTest = "skipped-test"

	FindingRemovedAssertion = "removed-assertion"
	FindingNarrowedCheck    = "narrowed-check"
)
