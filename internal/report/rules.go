package report

import (
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// whatComesFirst returns the clauses that lead the reason for an outcome, whatever else is wrong.
func (f Final) whatComesFirst() (clauses []string) {
	if f.Blocked != "" {
		clauses = append(clauses, blockedText(f.Blocked))
	}
	if broken := probe.BrokenFiles(f.Rules); len(broken) > 0 {
		clauses = append(clauses, probe.DescribeBroken(broken))
	}
	if len(f.Weakened) > 0 {
		clauses = append(clauses, probe.DescribeWeakened(f.Weakened))
	}
	return clauses
}

func blockedText(blocker string) string {
	if blocker == "" {
		return ""
	}
	return "the agent is blocked: " + strings.TrimSuffix(text.Short(redact.Line(blocker), 300), ".")
}

// withWhatComesFirst lowers an outcome for a blocker, a broken rule or a weakened check.
func (f Final) withWhatComesFirst(outcome, why string) (string, string) {
	clauses, isBroken := f.whatComesFirst(), len(probe.BrokenFiles(f.Rules)) > 0
	if len(clauses) == 0 {
		return outcome, why
	}
	ending := f.Run.Ending.Reason
	isRepeated := ending == protocol.Blocked || ending == protocol.Rejected && isBroken
	if outcome == Incomplete && !isRepeated {
		clauses = append(clauses, why)
	}
	if outcome == Incomplete || f.Blocked != "" || isBroken {
		return Incomplete, strings.Join(clauses, "; ")
	}
	return Unverified, strings.Join(clauses, "; ")
}

func (f Final) brokenLines() (lines []line) {
	for _, rule := range f.Rules {
		if len(rule.Broken) == 0 {
			continue
		}
		lines = append(lines, single(ruleName(rule))...)
		for _, file := range rule.Broken {
			lines = append(lines, indent(single("changed: "+file.Path+file.Detail()))...)
		}
		for _, arguments := range probe.RestoreArguments(rule.Broken, "--run", f.Run.ID) {
			lines = append(lines, indent(suggest("to restore it", "reanchor restore "+shell.Join(arguments)))...)
		}
	}
	return lines
}

func ruleName(rule probe.Rule) string {
	if rule.Words == "" {
		return rule.Name()
	}
	return rule.Name() + ", because you said " + strconv.Quote(rule.Words)
}

// ruleLines lists every protected path with its verdict, and every pin that protects none.
func (f Final) ruleLines() (lines []string) {
	const maxNamed = 5
	for _, rule := range f.Rules {
		line := "kept: " + ruleName(rule)
		if len(rule.Broken) > 0 {
			line = "broken: " + ruleName(rule)
		} else if len(rule.Unsure) > 0 {
			line = "not known: " + ruleName(rule) + "; changed by you or by a process of the run: " + text.Some(rule.Unsure, len(rule.Unsure), maxNamed)
		} else if rule.Unknown != "" {
			line = "not known: " + ruleName(rule) + "; writes were blocked, but changes cannot be detected: " + rule.Unknown
		}
		if len(rule.Approved) > 0 {
			line += "; changed with your approval: " + text.Some(rule.Approved, len(rule.Approved), maxNamed)
		}
		if len(rule.ByOthers) > 0 {
			line += "; changed outside the agent's tool calls: " + text.Some(rule.ByOthers, len(rule.ByOthers), maxNamed)
		}
		lines = append(lines, line)
	}
	for _, pin := range f.Pins {
		if !slices.ContainsFunc(f.Rules, func(rule probe.Rule) bool { return rule.Words == pin }) {
			lines = append(lines, "repeated in each brief, but not enforced: "+strconv.Quote(pin))
		}
	}
	return text.Map(lines, redact.Line)
}
