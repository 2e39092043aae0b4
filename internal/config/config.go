package config

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"reanchor/internal/sys/git"
	"reanchor/internal/text/redact"
)

// Config is every setting. A key has the same name in a file and in the journal.
//
// A project's file may set a key that has a `trust` tag only once the file is trusted, or to the
// tag's value, which is the safe one.
type Config struct {
	Name    string `yaml:"-" json:"-"`
	Goal    string `yaml:"-" json:"-"`
	Pins    List   `yaml:"pins" json:"-" trust:""`
	PTY     string `yaml:"pty" json:"pty" enum:"auto,always,never"`
	Exclude List   `yaml:"exclude" json:"exclude,omitempty"`
	Include List   `yaml:"include" json:"include,omitempty" trust:""`

	Unattended bool `yaml:"-" json:"unattended,omitempty"`
	Detach     bool `yaml:"-" json:"detach,omitempty"`
	// Continue takes up the latest run of this name or worktree, if that has not finished.
	Continue  bool   `yaml:"-" json:"-"`
	DetachKey string `yaml:"detach_key" json:"detach_key"`

	Restart     string    `yaml:"restart" json:"restart" enum:"auto,on-failure,never" trust:"never"`
	MaxRestarts Count     `yaml:"max_restarts" json:"max_restarts" trust:""`
	MaxWait     Duration  `yaml:"max_wait" json:"max_wait"`
	Stall       *Duration `yaml:"stall" json:"stall,omitempty"` // nil leaves it to whether the run is attended
	DialogWait  Duration  `yaml:"dialog_wait" json:"dialog_wait"`
	Linger      Duration  `yaml:"linger" json:"linger"`

	Until     string   `yaml:"until" json:"until,omitempty" trust:""`
	Fresh     bool     `yaml:"fresh" json:"fresh,omitempty" trust:"false"`
	MaxRounds Count    `yaml:"max_rounds" json:"max_rounds,omitempty" trust:""`
	Timeout   Duration `yaml:"timeout" json:"timeout,omitempty" trust:""`
	MaxTokens Count    `yaml:"max_tokens" json:"max_tokens,omitempty" trust:""`

	Tasks  string `yaml:"-" json:"tasks,omitempty"`
	Review bool   `yaml:"review" json:"review,omitempty" trust:"false"`
	// Planning are patterns of the project's planning documents, in place of the usual ones.
	Planning List    `yaml:"planning" json:"planning,omitempty"`
	Context  Context `yaml:"context" json:"context"`
	Handoff  Handoff `yaml:"handoff" json:"handoff"`

	Reap     bool     `yaml:"reap" json:"reap,omitempty" trust:"false"`
	Notify   List     `yaml:"notify" json:"notify,omitempty" trust:""`
	KeepRuns Count    `yaml:"keep_runs" json:"keep_runs" trust:""`
	KeepFor  Duration `yaml:"keep_for" json:"keep_for" trust:""`

	Guard  string `yaml:"guard" json:"guard" enum:"on,strict,off" trust:"strict"`
	Allow  Scopes `yaml:"allow" json:"allow,omitempty" trust:""`
	Forbid Scopes `yaml:"forbid" json:"forbid,omitempty"`
	Rules  Rules  `yaml:"rules" json:"rules,omitempty"`

	Gate          string        `yaml:"gate" json:"gate" enum:"on,strict,report,off" trust:"strict"`
	Verify        string        `yaml:"verify" json:"verify,omitempty" trust:""`
	VerifyTimeout Duration      `yaml:"verify_timeout" json:"verify_timeout"`
	Check         CheckSettings `yaml:"check" json:"check,omitzero"`
	Surfaces      []Surface     `yaml:"surfaces" json:"surfaces,omitempty"`
}

// Handoff is how `.context/handoff.md` is written.
type Handoff struct {
	Mode           string `yaml:"mode" json:"mode" enum:"ask,yolo"`
	AutoTrigger    bool   `yaml:"auto_trigger" json:"auto_trigger"`
	IncludeGitDiff bool   `yaml:"include_git_diff" json:"include_git_diff"`
	MaxKeyFiles    Count  `yaml:"max_key_files" json:"max_key_files"`
}

// Whether a handoff is shown before it is written.
const (
	HandoffAsk  = "ask"
	HandoffYolo = "yolo"
)

// The settings of the gate.
const (
	GateOn     = "on"
	GateStrict = "strict"
	GateReport = "report"
	GateOff    = "off"
)

// When an agent is restarted. Auto is on-failure for a known agent or one whose profile resumes it, and else never.
const (
	RestartAuto      = "auto"
	RestartOnFailure = "on-failure"
	RestartNever     = "never"
)

// Default is the configuration when nothing is set.
func Default() Config {
	return Config{
		PTY: "auto", Guard: GuardOn, Gate: GateOn, VerifyTimeout: Duration(10 * time.Minute), DetachKey: `ctrl-\`,
		Restart: RestartAuto, MaxRestarts: 5, MaxWait: Duration(6 * time.Hour), DialogWait: Duration(10 * time.Minute),
		Linger: Duration(time.Minute), KeepRuns: 200, KeepFor: Duration(30 * 24 * time.Hour),
		Context: Context{CheckpointAt: 70, ResetAt: 80, MaxStandingTokens: 10_000},
		Handoff: Handoff{Mode: HandoffAsk, AutoTrigger: true, IncludeGitDiff: true, MaxKeyFiles: 20},
	}
}

// Paths says which files of the repository at root must not be shown.
func (c Config) Paths(root string) redact.Paths { return redact.NewPaths(root, c.Exclude, c.Include) }

// Freeze gives the configuration as a launch keeps it.
func (c Config) Freeze() json.RawMessage {
	frozen, _ := json.Marshal(c) // Config holds nothing that cannot be encoded.
	return frozen
}

// Thaw reads a frozen configuration. Settings that are newer than it keep their defaults.
func Thaw(frozen json.RawMessage) (Config, error) {
	c := Default()
	if err := json.Unmarshal(frozen, &c); err != nil {
		return hideAllFiles(c), fmt.Errorf("cannot read the run's configuration: %w", err)
	}
	return c, nil
}

// PerCall is the part of a configuration that every tool call's hook needs. Decoding the whole
// would be a twentieth of such a hook's time.
type PerCall struct {
	Rules   Rules   `json:"rules"`
	Context Context `json:"context"`
}

// hideAllFiles stands in for a file that could not be read: it may have excluded anything.
func hideAllFiles(c Config) Config {
	c.Exclude = append(c.Exclude, "*")
	return c
}

// Hider says whether the contents of a path, absolute or from its directory, must not be shown.
type Hider func(path string) bool

// Hider is the test for paths as a command in dir names them.
func (c Config) Hider(dir string) Hider {
	root := dir
	if found, err := git.Find(dir); err == nil {
		root = found.Root
	}
	paths := c.Paths(root)
	return func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		relative, err := filepath.Rel(root, path)
		if err != nil || !filepath.IsLocal(relative) {
			return redact.Paths{}.Hidden(strings.TrimPrefix(path, "/"))
		}
		return paths.Hidden(relative)
	}
}

// Output is a command's output without what may have come out of a hidden file.
func (hidden Hider) Output(output, command string) string {
	isPunctuation := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"();|&<>=,:`, r) }
	for _, word := range strings.FieldsFunc(command, isPunctuation) {
		if hidden(word) {
			return "(not shown: the command names " + word + ", which is secret or excluded)"
		}
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		if path, isDiff := strings.CutPrefix(line, "+++ b/"); isDiff && hidden(path) {
			return "(not shown: it holds a diff of " + path + ", which is secret or excluded)"
		}
		if path, _, cites := strings.Cut(line, ":"); cites && !strings.Contains(path, " ") && hidden(path) {
			lines[i] = path + ": (not shown)"
		}
	}
	return strings.Join(lines, "\n")
}
