package config

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/sys/fsutil"

	"github.com/spf13/pflag"
)

// Flags returns the launch flags, which write into c. Parsing stops at the first word that is not a flag.
func Flags(c *Config) *pflag.FlagSet {
	flags := pflag.NewFlagSet("reanchor", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.StringVar(&c.Name, "name", "", "call the run `NAME`")
	flags.StringVar(&c.Goal, "goal", "", "the objective, as `TEXT` that every brief carries")
	flags.Var(&c.Pins, "pin", "a rule, as `TEXT` that every brief carries (repeatable)")
	flags.Var(oneOf(&c.PTY, "auto", "always", "never"), "pty", "`WHEN` the agent gets a terminal of its own: auto, always or never")
	flags.BoolVar(&c.Unattended, "unattended", c.Unattended, "nobody is there to answer, and the run outlives its terminal")
	flags.BoolVarP(&c.Detach, "detach", "d", c.Detach, "start unattended in the background, and print the run's id")
	flags.BoolVar(&c.Continue, "continue", false, "resume the run of this --name or worktree if it is unfinished, else start one")
	flags.Var(&c.Allow, "allow", "approve `ACTION[:TARGET]` through every reset (repeatable)")
	flags.Var(&c.Forbid, "forbid", "deny `ACTION[:TARGET]` from the first turn (repeatable)")
	flags.Var(&c.Protect, "protect", "keep the agent from changing the paths that match `GLOB` (repeatable)")
	flags.Var(oneOf(&c.Guard, GuardOn, GuardStrict, GuardOff), "guard",
		"`MODE` of the approval guard: on, strict (only explicit approvals count) or off")
	flags.Var(oneOf(&c.Gate, GateOn, GateStrict, GateReport, GateOff), "gate", "`MODE` of the completion gate: on, strict, report or off")
	flags.StringVar(&c.Verify, "verify", c.Verify, "a `COMMAND` that must pass before the agent may stop")
	flags.Var(&c.VerifyTimeout, "verify-timeout", "end that command after `DURATION`")
	flags.Var(oneOf(&c.Restart, RestartAuto, RestartOnFailure, RestartNever), "restart",
		"`WHEN` to restart the agent: on-failure, never, or auto (on-failure for one that can be resumed)")
	flags.Var(&c.MaxRestarts, "max-restarts", "give up after `N` restarts without progress")
	flags.Var(&c.MaxWait, "max-wait", "wait no longer than `DURATION` for a usage limit or an outage")
	flags.Func("stall", "step in after `DURATION` without progress; 0 for never (default 30m when unattended)", func(value string) error {
		c.Stall = new(Duration)
		return c.Stall.Set(value)
	})
	flags.Var(&c.DialogWait, "dialog-wait", "decline a dialog that has blocked an unattended run for `DURATION`; 0 for never")
	flags.StringVar(&c.Until, "until", c.Until, "keep the agent going until `COMMAND` passes")
	flags.BoolVar(&c.Fresh, "fresh", c.Fresh,
		"give each round a new session with only the brief, and move to one before the context is full")
	flags.Var((*Path)(&c.Tasks), "tasks", "work through the Markdown checklist in `FILE`, one task a session")
	flags.BoolVar(&c.KeepGoing, "keep-going", c.KeepGoing, "put a blocked or failing task aside, and try the next")
	flags.BoolVar(&c.Review, "review", c.Review, "end with a fresh session that reviews the diff")
	flags.Var(&c.MaxRounds, "max-rounds", "end the run after `N` rounds of --until")
	flags.Var(&c.Timeout, "timeout", "end the run after `DURATION`")
	flags.Var(&c.MaxTokens, "max-tokens", "end the run once the model has spent `N` tokens, as in 500k or 2m")
	flags.Var(&c.Checkpoints, "checkpoints", "`MODE` of the saved copies of uncommitted work: on or off")
	flags.BoolVar(&c.Reap, "reap", c.Reap, "at the end, also end what the agent left running")
	flags.Var(&c.Notify, "notify", "tell of the run through a `COMMAND`, a webhook's URL or \"terminal\" (repeatable)")
	return flags
}

type choice struct {
	value *string
	words []string
}

func oneOf(value *string, words ...string) choice { return choice{value, words} }

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

// Words returns the choices, for shell completion.
func (c choice) Words() []string { return c.words }

func (c choice) Set(word string) error {
	word = strings.ToLower(word)
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// Switch is written as on or off, or in the other ways in which YAML files say that.
type Switch bool

func (s *Switch) Set(word string) error {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "on", "true", "yes":
		*s = true
	case "off", "false", "no":
		*s = false
	default:
		return errors.New("use on or off")
	}
	return nil
}

func (s *Switch) Type() string { return "string" }

// Words returns the choices, for shell completion.
func (s *Switch) Words() []string { return []string{"on", "off"} }

func (s Switch) String() string {
	if s {
		return "on"
	}
	return "off"
}

func (s *Switch) UnmarshalText(text []byte) error { return setFromText(s, text) }

func (s Switch) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Count is a whole number, written as in 5, 200_000, 200,000, 500k or 1.5m.
type Count int64

// maxCount keeps sums of counts far from overflow.
const maxCount = 1e15

func (n *Count) Set(s string) error {
	s, scale := strings.ToLower(strings.NewReplacer("_", "", " ", "").Replace(s)), 1.0
	if digits, found := strings.CutSuffix(s, "k"); found {
		s, scale = digits, 1e3
	} else if digits, found := strings.CutSuffix(s, "m"); found {
		s, scale = digits, 1e6
	} else if hasThousandsGroups(s) {
		s = strings.ReplaceAll(s, ",", "")
	}
	value, err := strconv.ParseFloat(s, 64)
	value *= scale
	inRange := value >= 0 && value <= maxCount          // false for NaN
	ambiguous := scale == 1 && strings.Contains(s, ".") // 200.000 may mean 200,000
	if err != nil || !inRange || ambiguous {
		return errors.New("give a whole number, as in 5, 200000, 500k or 1.5m")
	}
	*n = Count(value + 0.5)
	return nil
}

// hasThousandsGroups reports whether three characters follow each comma.
func hasThousandsGroups(s string) bool {
	for _, group := range strings.Split(s, ",")[1:] {
		if len(group) != 3 {
			return false
		}
	}
	return true
}

func (n *Count) Type() string { return "number" }

func (n Count) String() string { return strconv.FormatInt(int64(n), 10) }

func (n *Count) UnmarshalText(text []byte) error { return setFromText(n, text) }

// UnmarshalJSON reads a frozen value, which is a number.
func (n *Count) UnmarshalJSON(data []byte) error { return n.UnmarshalText(data) }

// List is a setting that each source adds to, so that a project cannot drop what the user listed.
type List []string

func (l *List) Set(item string) error {
	*l = append(*l, item)
	return nil
}

func (l *List) Type() string { return "string" }

func (l *List) String() string { return strings.Join(*l, ", ") }

// setFromText parses a value in a file as its flag would.
func setFromText(value pflag.Value, text []byte) error {
	if err := value.Set(string(text)); err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	return nil
}

// Path is a flag's value that names a file. A shell does not expand the ~ in --flag=~/file.
type Path string

func (p *Path) Set(written string) error {
	path, err := fsutil.ExpandHome(written)
	*p = Path(path)
	return err
}

func (p *Path) Type() string { return "string" }

func (p *Path) String() string { return string(*p) }
