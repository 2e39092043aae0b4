package approval

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text/english"
	"reanchor/internal/text/ignore"
	"reanchor/protocol"
)

// CoversWithEveryday is like Covers, but a yes to one everyday step covers them all in its repository.
func CoversWithEveryday(grant, step protocol.Step) bool {
	return grant.Everyday && step.Everyday && grant.Repo == step.Repo || Covers(grant, step)
}

// Covers reports whether a grant applies to a step. A grant without a target covers every step of its action. One
// with a target never covers another repository or a target known only at run time, and covers a forced or
// deleting push only if it says so. A yes to an everyday step never covers a grave one.
func Covers(grant, step protocol.Step) bool {
	if grant.Everyday && !step.Everyday {
		return false
	}
	if grant.Action != step.Action || grant.Target == "" {
		return grant.Action == step.Action
	}
	if grant.Repo != "" && grant.Repo != step.Repo {
		return false
	}
	want, wantMarks := splitTarget(grant.Target)
	got, gotMarks := splitTarget(step.Target)
	return matchesTarget(want, got, false) && isSubset(gotMarks, wantMarks)
}

// CoversFile reports whether a grant allows a change to a protected file.
func CoversFile(grant protocol.Step, file string) bool {
	return grant.Action == protocol.Edit && (grant.Target == "" || ignore.MatchGlob(grant.Target, strings.TrimPrefix(file, "/")))
}

// forbids reports whether a ban applies to a step. Unlike Covers, it returns true for an unknown target.
func forbids(ban, step protocol.Step) bool {
	want, wantMarks := splitTarget(ban.Target)
	got, gotMarks := splitTarget(step.Target)
	return ban.Action == step.Action && matchesTarget(want, got, true) && isSubset(wantMarks, gotMarks)
}

func isSubset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(s string) bool { return !slices.Contains(whole, s) })
}

func splitTarget(target string) (words, marks []string) {
	for word := range strings.FieldsSeq(target) {
		switch word {
		case "(force)", "--force":
			marks = append(marks, "force")
		case "(delete)", "--delete":
			marks = append(marks, "delete")
		default:
			words = append(words, word)
		}
	}
	return words, marks
}

// matchesTarget matches the leading words of a target, so "origin" stands for every branch there.
func matchesTarget(patterns, words []string, ifUnknown bool) bool {
	for i, pattern := range patterns {
		switch {
		case i < len(words) && pattern == words[i], pattern == "*":
		case i >= len(words) || strings.Contains(words[i], "?") || words[i] == "--all" || words[i] == "--mirror":
			if !ifUnknown {
				return false
			}
		case !glob(pattern, words[i]):
			return false
		}
	}
	return true
}

// glob supports only "*", which matches slashes as in git's ref patterns.
func glob(pattern, s string) bool {
	pieces := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(s, pieces[0])
	if len(pieces) == 1 {
		return pattern == s
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, pieces[len(pieces)-1])
}

// Explicit returns the steps of a message's `approve ACTION[:TARGET]` lines.
func Explicit(message string) []protocol.Step {
	var steps []protocol.Step
	for _, line := range english.TypedLines(message) {
		verb, rest, _ := strings.Cut(strings.TrimPrefix(line, "reanchor "), " ")
		if !strings.EqualFold(verb, "approve") {
			continue
		}
		rest = strings.Trim(rest, `'" .!`)
		names := []string{rest}
		if !strings.Contains(rest, ":") {
			names = slices.DeleteFunc(strings.Fields(strings.ReplaceAll(rest, ",", " ")), func(name string) bool { return name == "and" })
		}
		var named []protocol.Step
		for _, name := range names {
			if step, err := config.ParseStep(name); err == nil {
				named = append(named, step)
			}
		}
		if len(named) == len(names) {
			steps = append(steps, named...)
		}
	}
	return steps
}
