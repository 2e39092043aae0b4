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
	flags.StringVar(&c.Name, "name", "", "give the run a `NAME` to use in other commands")
	flags.StringVar(&c.Goal, "goal", "", "set the objective to `TEXT`; every brief repeats it")
	flags.Var(&c.Pins, "pin", "add the rule `TEXT` to every brief (repeatable)")
	flags.Var(oneOf(&c.PTY, "auto", "always", "never"), "pty", "run the agent in its own pseudo-terminal; `WHEN` is auto, always or never")
	flags.BoolVar(&c.Unattended, "unattended", c.Unattended, "assume that nobody will answer questions, and keep running if the terminal closes")
	flags.BoolVarP(&c.Detach, "detach", "d", c.Detach, "start unattended in the background, and print the run's id")
	flags.BoolVar(&c.Continue, "continue", false, "resume the unfinished run with this --name or in this worktree, or else start a new run")
	flags.Var(&c.Allow, "allow", "approve `ACTION[:TARGET]` for the whole run (repeatable)")
	flags.Var(&c.Forbid, "forbid", "deny `ACTION[:TARGET]` for the whole run (repeatable)")
	flags.Var(&c.Protect, "protect", "keep the agent from changing the paths that match `GLOB` (repeatable)")
	flags.Var(oneOf(&c.Guard, GuardOn, GuardStrict, GuardOff), "guard",
		"set the approval guard to `MODE`: on, strict (only explicit approvals count) or off")
	flags.Var(oneOf(&c.Gate, GateOn, GateStrict, GateReport, GateOff), "gate",
		"check the work when the agent says that it is done; `MODE` is on, strict, report or off")
	flags.StringVar(&c.Verify, "verify", c.Verify, "require `COMMAND` to pass before the agent may finish")
	flags.Var(&c.VerifyTimeout, "verify-timeout", "stop the --verify command after `DURATION`")
	flags.Var(oneOf(&c.Restart, RestartAuto, RestartOnFailure, RestartNever), "restart",
		"set the restart `POLICY`: on-failure, never, or auto (on-failure if the agent can be resumed)")
	flags.Var(&c.MaxRestarts, "max-restarts", "give up after `N` restarts without progress")
	flags.Var(&c.MaxWait, "max-wait", "wait at most `DURATION` for a usage limit or an outage to end")
	flags.Func("stall", "interrupt or restart the agent after `DURATION` without progress; 0 disables this (default 30m when unattended)", func(value string) error {
		c.Stall = new(Duration)
		return c.Stall.Set(value)
	})
	flags.Var(&c.DialogWait, "dialog-wait", "decline a dialog that has blocked an unattended run for `DURATION`; 0 disables this")
	flags.StringVar(&c.Until, "until", c.Until, "keep the agent going until `COMMAND` passes")
	flags.BoolVar(&c.Fresh, "fresh", c.Fresh,
		"start a new session, with only the brief, for each round and whenever the context is nearly full")
	flags.Var((*Path)(&c.Tasks), "tasks", "work through the Markdown checklist in `FILE`, one session per task")
	flags.BoolVar(&c.KeepGoing, "keep-going", c.KeepGoing, "with --tasks, skip a blocked or failing task and try the next one")
	flags.BoolVar(&c.Review, "review", c.Review, "when the work is done, have a new session review the diff")
	flags.Var(&c.MaxRounds, "max-rounds", "end the run after `N` rounds of --until")
	flags.Var(&c.Timeout, "timeout", "end the run after `DURATION`")
	flags.Var(&c.MaxTokens, "max-tokens", "end the run once the model has used `N` tokens, such as 500k or 2m")
	flags.Var(&c.Checkpoints, "checkpoints", "save copies of uncommitted work for reanchor restore; `MODE` is on or off")
	flags.BoolVar(&c.Reap, "reap", c.Reap, "when the run ends, stop the processes that the agent left running")
	flags.Var(&c.Notify, "notify", "send notifications to `TARGET`: a command, a webhook URL or \"terminal\" (repeatable)")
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
	s, scale := strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(s, "_", ""), " ", "")), 1.0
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
		return errors.New("give a whole number, such as 5, 200000, 500k or 1.5m")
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
