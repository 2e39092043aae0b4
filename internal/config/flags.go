package config

import (
	"fmt"
	"io"
	"slices"
	"strings"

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
	flags.StringVar(&c.Tasks, "tasks", c.Tasks, "work through the Markdown checklist in `FILE`, one task a session")
	flags.BoolVar(&c.Review, "review", c.Review, "end with a fresh session that reviews the diff")
	flags.Var(&c.MaxRounds, "max-rounds", "end the run after `N` rounds of --until")
	flags.Var(&c.Timeout, "timeout", "end the run after `DURATION`")
	flags.Var(&c.MaxTokens, "max-tokens", "end the run once the model has spent `N` tokens, as in 500k or 2m")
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
