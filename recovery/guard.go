package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/classify"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// scannedCall is what a tool call that is about to run would do.
type scannedCall struct {
	steps    []approval.Step
	discards []shell.Discard
	// checkpoint has the files from before the call, if it can discard any. onlyCopies are those that it would
	// destroy after a reset, and that could not be saved.
	checkpoint int
	onlyCopies []string
	// protectedBy has the person's words against a write, if they and not a setting protect its path.
	protectedBy string
}

func classifyTool(c call) (scanned scannedCall) {
	var findings []classify.Finding
	if c.Tool.Command != "" {
		findings, scanned.discards = classify.Scan(c.Tool.Command, placeOf(c))
	} else if strings.HasPrefix(c.Tool.Name, "mcp__") {
		findings = classify.Tool(c.Tool.Name, c.log.perCall().Rules)
		for i := range findings {
			findings[i].Dir = c.Dir
		}
	}
	if strings.Contains(c.Tool.Command, cutMark) {
		findings = append(findings, classify.Finding{Action: protocol.Mutate, Target: "?"}) // The cut part may do anything.
	}
	scanned.steps = grant.StepsOf(findings)
	return scanned
}

func placeOf(c call) classify.Place {
	return classify.Place{Dir: c.Dir, Worktree: store.Worktree(c.Dir), RunDir: c.log.current.Dir, Rules: c.log.perCall().Rules}
}

const impersonationText = "reanchor held this call: `reanchor say`, `approve` and `resume --say` speak for the user, " +
	"and only the user may run them. Nothing in this call ran. Do not work around this. Tell the user what you need."

// guard returns an empty outcome if the steps pass.
func guard(c call, scanned scannedCall) outcome {
	if len(scanned.steps) == 0 {
		c.trace.add("guard: the call has no action that needs approval")
		return outcome{}
	}
	input := guardInput(c)
	verdict, stopped := worstVerdict(scanned.steps, func(step approval.Step) approval.Verdict {
		verdict, rule := approval.Decide(withSettings(input, settingsFor(c, step)), step)
		c.trace.add("guard: `%s` %s, because %s", step.Step, verdict, rule)
		return verdict
	})
	if verdict == approval.Pass {
		return outcome{}
	}

	held := event.Held(c.Tool.ID, toolText(c.Tool), c.Dir, grant.Stored(stopped))
	destroyed := endangeredFiles(c, scanned.discards)
	mayRemove := c.log.observe(c.Tool.Command, c.Dir).MayRemove
	if mayRemove || len(destroyed) > 0 || slices.ContainsFunc(grant.Stored(scanned.steps), state.IsDestructive) {
		held = event.AsDestructive(held, classify.Effects(c.Tool.Command, placeOf(c)), destroyed)
	}
	names, why := describeSteps(held.Steps), func() string { return whyHeld(input, stopped, c.log.fault) }
	if i := slices.IndexFunc(stopped, func(s approval.Step) bool { return s.Action == protocol.Edit }); i >= 0 {
		why = func() string { return whyProtected(stopped[i].Files, scanned.protectedBy) }
	} else if only := scanned.onlyCopies; len(only) > 0 {
		why = func() string {
			return "it would destroy the only copy of " + quoteWords(text.Some(only, len(only), 3)) + ", which no checkpoint could save"
		}
	}
	yesCovers := whatYesCovers(held.Steps)
	if unreadable := unreadableSettings(c, stopped); unreadable != "" {
		why = func() string {
			return "the configuration cannot be read, so reanchor cannot tell what the user forbids or protects (" + redact.Line(unreadable) + ")"
		}
		yesCovers = "Once the user has fixed that file, a new or resumed session reads it. A yes lasts until the next reset."
		c.log.notices = append(c.log.notices, "reanchor held "+names+": "+why())
	}
	var answer agent.Answer
	switch {
	case slices.ContainsFunc(stopped, func(s approval.Step) bool { return s.Action == protocol.Impersonate }):
		held.Reason, answer.Deny = protocol.Forbidden, impersonationText
	case verdict == approval.Forbid:
		held.Reason, answer.Deny = protocol.Forbidden, fmt.Sprintf(protocol.ForbiddenText(), names)
	case canAskPerson(c):
		held.Reason = protocol.Dialog
		answer.Ask = fmt.Sprintf("reanchor held %s: %s. %s", names, why(), yesCovers)
	default:
		quoted := shell.Join([]string{redact.Line(stopped[0].String())})
		line := string(stopped[0].Action)
		if stopped[0].Action == protocol.Edit { // The bare action would lift every rule.
			line = redact.Line(stopped[0].String())
		}
		answer.Deny = fmt.Sprintf(protocol.HeldText(), names, why(), line, quoted) + yesCovers
	}
	return outcome{answer: answer, events: event.List(held)}
}

// guardInput lacks what withSettings adds for each step.
func guardInput(c call) approval.Input {
	settings, current := c.log.config(), c.log.current
	return approval.Input{
		Allow:             grant.Standing(settings, current.Worktree),
		JournalUnreliable: c.log.degraded || current.Launch == "",
		Expired:           c.isExpired(),
		CountAtReset:      c.own().CountAtReset,
		Ledger:            current.Ledger,
		PersonPresent:     !c.unattended() && (c.Subagent == "" || !c.own().Expired),
		HasUnread:         len(current.Unread) > 0,
		Words: sync.OnceValue(func() approval.Words {
			syncTranscript(c) // Only the transcript shows that a message was withdrawn or rewound.
			return approval.WordsOf(c.log.state())
		}),
	}
}

func settingsFor(c call, step approval.Step) config.Config {
	settings := c.log.config()
	if len(settings.Repositories) == 0 {
		return settings
	}
	return settings.ForStep(pathsOfStep(step))
}

func withSettings(input approval.Input, settings config.Config) approval.Input {
	input.Mode, input.Forbid = settings.Guard, settings.Forbid.Steps()
	if settings.Unreadable != "" {
		return input.WithUnknownBans()
	}
	return input
}

// unreadableSettings returns the fault in a file that applies to one of the steps, or "".
func unreadableSettings(c call, steps []approval.Step) (fault string) {
	for _, step := range steps {
		fault = cmp.Or(fault, settingsFor(c, step).Unreadable)
	}
	return fault
}

// worstVerdict returns the most severe verdict, and the steps that got it.
func worstVerdict(steps []approval.Step, decide func(approval.Step) approval.Verdict) (worst approval.Verdict, stopped []approval.Step) {
	for _, step := range steps {
		verdict := decide(step)
		if verdict > worst {
			worst, stopped = verdict, nil
		}
		if verdict == worst {
			stopped = append(stopped, step)
		}
	}
	return worst, stopped
}

// canAskPerson reports whether the agent would show a dialog, and a Yes would be the person's.
func canAskPerson(c call) bool {
	if !c.CanAsk || c.unattended() {
		return false
	}
	// Under a host, the adapter has already looked for other hooks that answer dialogs.
	detector, canDetect := c.adapter.(agent.DialogHookDetector)
	if !canDetect || !c.log.unsupervised {
		return true
	}
	return !detector.HookMayAnswer(agent.Setup{Args: c.log.state().Latest.Command, Env: os.Environ(), Dir: c.log.current.Dir})
}

func whyHeld(input approval.Input, steps []approval.Step, fault error) string {
	if input.JournalUnreliable {
		return fmt.Sprintf("its approval cannot be checked (%v)", cmp.Or(fault, errors.New("the journal is missing its first events")))
	}
	for _, step := range steps {
		if ban := input.UnreadBan(step); ban != "" {
			return "the user has just said " + quoteWords(ban)
		}
	}
	if !input.Expired {
		return "the user revoked its approval"
	}
	for _, step := range steps {
		if ban := input.Words().Ban(step); ban != "" {
			return "the user said " + quoteWords(ban)
		}
	}
	return "earlier approvals expired when the context was reset"
}

func whatYesCovers(steps []protocol.Step) string {
	if slices.ContainsFunc(steps, func(step protocol.Step) bool { return step.Everyday }) {
		return "A yes also covers commits, pushes and pull requests in this repository, until the next reset."
	}
	if slices.ContainsFunc(steps, func(step protocol.Step) bool { return step.Action == protocol.Edit }) {
		return "A yes covers every file under that rule, at least until the next reset."
	}
	return "A yes lasts until the next reset."
}

func quoteWords(words string) string { return strconv.Quote(text.Short(redact.Text(words), 100)) }

func describeSteps(steps []protocol.Step) string {
	var names []string
	for _, step := range steps[:min(len(steps), 5)] {
		names = append(names, "`"+strings.ReplaceAll(redact.Line(step.String()), "`", "'")+"`")
	}
	return strings.Join(names, " and ")
}

// denyOnPanic is deferred to deny an action that a bug may have kept the guard from judging.
func denyOnPanic(c call, out io.Writer) {
	if cause := recover(); cause != nil {
		denial := fmt.Sprintf("reanchor failed while it checked this action (%v). Do not work around it; tell the user.", cause)
		responder{c, out, answerOnly}.send(agent.Answer{Deny: denial})
		panic(cause)
	}
}

// dialogApproval treats the end of a call that the guard asked about as the person's Yes, because
// after a No the call never runs.
func dialogApproval(c call) []protocol.Event {
	var steps []protocol.Step
	for _, held := range c.log.current.Ledger.Held {
		if held.Call != "" && held.Call == c.Tool.ID {
			steps = append(steps, held.Step)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return event.List(event.Approved(protocol.Dialog, "", steps...))
}
