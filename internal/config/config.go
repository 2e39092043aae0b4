package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/sys/git"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// Config is every setting. A key has the same name in a file and in the journal.
//
// A project's file may set a key that has a `trust` tag only once the file is trusted, or to the
// tag's value, which is the safe one. The `items` tag of a list says how its items are read (see items.go).
type Config struct {
	Name    string `yaml:"-" json:"-"`
	Goal    string `yaml:"-" json:"-"`
	Pins    List   `yaml:"pins" json:"-" trust:"" items:"text"`
	PTY     string `yaml:"pty" json:"pty" enum:"auto,always,never"`
	Exclude List   `yaml:"exclude" json:"exclude,omitempty" items:"paths"`
	Include List   `yaml:"include" json:"include,omitempty" trust:"" items:"paths"`

	Unattended bool `yaml:"-" json:"unattended,omitempty"`
	Detach     bool `yaml:"-" json:"detach,omitempty"`
	// Continue resumes the latest run of this name or worktree, if that has not finished.
	Continue  bool   `yaml:"-" json:"-"`
	DetachKey string `yaml:"detach_key" json:"detach_key"`

	Restart     string    `yaml:"restart" json:"restart" enum:"auto,on-failure,never" trust:"never"`
	MaxRestarts Count     `yaml:"max_restarts" json:"max_restarts" trust:""`
	MaxWait     Duration  `yaml:"max_wait" json:"max_wait"`
	Stall       *Duration `yaml:"stall" json:"stall,omitempty"` // if nil, it depends on whether the run is attended
	DialogWait  Duration  `yaml:"dialog_wait" json:"dialog_wait"`
	Linger      Duration  `yaml:"linger" json:"linger"`

	Until     string   `yaml:"until" json:"until,omitempty" trust:""`
	Fresh     bool     `yaml:"fresh" json:"fresh,omitempty" trust:"false"`
	MaxRounds Count    `yaml:"max_rounds" json:"max_rounds,omitempty" trust:""`
	Timeout   Duration `yaml:"timeout" json:"timeout,omitempty" trust:""`
	MaxTokens Count    `yaml:"max_tokens" json:"max_tokens,omitempty" trust:""`

	Tasks     string `yaml:"-" json:"tasks,omitempty"`
	KeepGoing bool   `yaml:"-" json:"keep_going,omitempty"`
	Review    bool   `yaml:"review" json:"review,omitempty" trust:"false"`
	// Planning replaces the default patterns of planning documents.
	Planning List    `yaml:"planning" json:"planning,omitempty" items:"paths"`
	Context  Context `yaml:"context" json:"context"`
	Handoff  Handoff `yaml:"handoff" json:"handoff"`

	Reap     bool     `yaml:"reap" json:"reap,omitempty" trust:"false"`
	Notify   List     `yaml:"notify" json:"notify,omitempty" trust:"" items:"text"`
	KeepRuns Count    `yaml:"keep_runs" json:"keep_runs" trust:""`
	KeepFor  Duration `yaml:"keep_for" json:"keep_for" trust:""`

	Checkpoints      Switch           `yaml:"checkpoints" json:"checkpoints" trust:"on"`
	CheckpointLimits CheckpointLimits `yaml:"checkpoint_limits" json:"checkpoint_limits" trust:""`

	Guard   string `yaml:"guard" json:"guard" enum:"on,strict,off" trust:"strict"`
	Allow   Scopes `yaml:"allow" json:"allow,omitempty" trust:""`
	Forbid  Scopes `yaml:"forbid" json:"forbid,omitempty"`
	Protect List   `yaml:"protect" json:"protect,omitempty" items:"anywhere"`
	Rules   Rules  `yaml:"rules" json:"rules,omitempty"`

	Gate          string        `yaml:"gate" json:"gate" enum:"on,strict,report,off" trust:"strict"`
	Verify        string        `yaml:"verify" json:"verify,omitempty" trust:""`
	VerifyTimeout Duration      `yaml:"verify_timeout" json:"verify_timeout"`
	Check         CheckSettings `yaml:"check" json:"check,omitzero"`
	Surfaces      []Surface     `yaml:"surfaces" json:"surfaces,omitempty"`

	// Unreadable says why a file's `forbid` or `protect` is not known. No launch may start then, and a session that
	// has started anyway has every action held.
	Unreadable string `yaml:"-" json:"unreadable,omitempty"`
	// Root is the project whose file Load has read. Repositories are the others that the agent has worked in.
	Root         string       `yaml:"-" json:"root,omitempty"`
	Repositories []Repository `yaml:"-" json:"repositories,omitempty"`
	// A flag wins over those as it does over the project's file.
	GuardIsFromFlag bool `yaml:"-" json:"guard_is_from_flag,omitempty"`
	GateIsFromFlag  bool `yaml:"-" json:"gate_is_from_flag,omitempty"`
}

// CheckpointLimits bound the disk space of checkpoints. File is a size before compression, and the others after it.
type CheckpointLimits struct {
	File  Size `yaml:"file" json:"file"`
	Run   Size `yaml:"run" json:"run"`
	Store Size `yaml:"store" json:"store"`
}

// Handoff is how `.context/handoff.md` is written.
type Handoff struct {
	Mode           string `yaml:"mode" json:"mode" enum:"ask,yolo"`
	AutoTrigger    bool   `yaml:"auto_trigger" json:"auto_trigger"`
	IncludeGitDiff bool   `yaml:"include_git_diff" json:"include_git_diff"`
	MaxKeyFiles    Count  `yaml:"max_key_files" json:"max_key_files"`
}

// The values of the enumerated settings.
const (
	HandoffAsk  = "ask"
	HandoffYolo = "yolo"

	GuardOn     = "on"
	GuardStrict = "strict"
	GuardOff    = "off"

	GateOn     = "on"
	GateStrict = "strict"
	GateReport = "report"
	GateOff    = "off"

	RestartAuto      = "auto" // on-failure for an agent that can be resumed, and otherwise never
	RestartOnFailure = "on-failure"
	RestartNever     = "never"
)

func Default() Config {
	return Config{
		PTY: "auto", Guard: GuardOn, Gate: GateOn, VerifyTimeout: Duration(10 * time.Minute), DetachKey: `ctrl-\`,
		Restart: RestartAuto, MaxRestarts: 5, MaxWait: Duration(6 * time.Hour), DialogWait: Duration(10 * time.Minute),
		Linger: Duration(time.Minute), KeepRuns: 200, KeepFor: Duration(30 * 24 * time.Hour),
		Checkpoints: true, CheckpointLimits: CheckpointLimits{File: 100 << 20, Run: 2 << 30, Store: 10 << 30},
		Context: Context{CheckpointAt: 70, ResetAt: 80, MaxStandingTokens: 10_000},
		Handoff: Handoff{Mode: HandoffAsk, AutoTrigger: true, IncludeGitDiff: true, MaxKeyFiles: 20},
	}
}

// Paths returns the matcher for the files under root that must not be shown.
func (c Config) Paths(root string) redact.Paths {
	return git.PathsIn(root, c.Exclude, c.Include).Excluding(c.excludedByRepository(root))
}

// Freeze encodes the configuration for a launch to keep.
func (c Config) Freeze() json.RawMessage {
	frozen, _ := json.Marshal(c) // A Config always encodes.
	return frozen
}

// Thaw decodes the result of Freeze. Settings that it lacks keep their defaults.
func Thaw(frozen json.RawMessage) (Config, error) {
	c := Default()
	if err := json.Unmarshal(frozen, &c); err != nil {
		return hideAllFiles(c), fmt.Errorf("cannot read the run's configuration: %w", err)
	}
	return c, nil
}

// PerCall is the part of Config that every tool call needs. Decoding all of it would take 5% of the hook's
// time.
type PerCall struct {
	Rules      Rules   `json:"rules"`
	Context    Context `json:"context"`
	Unattended bool    `json:"unattended"`
}

// hideAllFiles is the fallback for an unreadable configuration, which may have excluded any file.
func hideAllFiles(c Config) Config {
	c.Exclude = append(c.Exclude, "*")
	return c
}

// Context is the budget of a conversation's context.
type Context struct {
	// Window is in tokens. It overrides what the agent reports or the model's name implies.
	Window            Count `yaml:"window" json:"window,omitempty"`
	CheckpointAt      Mark  `yaml:"checkpoint_at" json:"checkpoint_at"`
	ResetAt           Mark  `yaml:"reset_at" json:"reset_at"`
	MaxStandingTokens Count `yaml:"max_standing_tokens" json:"max_standing_tokens"`
}

const (
	PressureUnknown = "unknown"
	PressureLow     = "low"
	PressureMedium  = "medium"
	PressureHigh    = "high"
)

const mediumFrom Mark = 50

// Sized returns use with the configured window, if there is one.
func (c Context) Sized(use protocol.Tokens) protocol.Tokens {
	use.Window = cmp.Or(int64(c.Window), use.Window)
	return use
}

// Pressure is high from the checkpoint on, and medium from half the window.
func (c Context) Pressure(use protocol.Tokens) string {
	use = c.Sized(use)
	switch {
	case c.CheckpointAt.Reached(use) || c.ResetAt.Reached(use):
		return PressureHigh
	case use.Window == 0 || use.Context == 0:
		return PressureUnknown
	case mediumFrom.Reached(use):
		return PressureMedium
	}
	return PressureLow
}

// Mark is a level of context use: a percentage of the window up to 100, and above that a number of tokens. Zero
// is never reached.
type Mark int64

func (m Mark) Reached(use protocol.Tokens) bool {
	if m > 100 {
		return use.Context >= int64(m)
	}
	return m > 0 && use.Window > 0 && use.Context*100 >= use.Window*int64(m)
}

// UnmarshalText reads 70%, 70, 0.7, 150k or off.
func (m *Mark) UnmarshalText(text []byte) error {
	written, percent := strings.CutSuffix(strings.ToLower(strings.TrimSpace(string(text))), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(written), 64)
	hasPoint := strings.Contains(written, ".")
	isFraction := !percent && hasPoint && share >= 0.01 && share <= 1
	isPercentage := (percent || !hasPoint) && share >= 0 && share <= 100
	var tokens Count
	tokensErr := tokens.Set(written)
	switch {
	case written == "off" || written == "never":
		*m = 0
	case err == nil && isFraction:
		*m = Mark(share*100 + 0.5)
	case err == nil && isPercentage:
		*m = Mark(share + 0.5)
	case !percent && tokensErr == nil:
		*m = Mark(tokens)
	default:
		return fmt.Errorf("%s: give a percentage of the context window, such as 70%%, or a number of tokens, such as 150k", text)
	}
	return nil
}

// UnmarshalJSON reads a frozen value, which is a number.
func (m *Mark) UnmarshalJSON(data []byte) error { return m.UnmarshalText(data) }
