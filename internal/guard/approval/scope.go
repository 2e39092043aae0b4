package approval

import (
	"slices"
	"strings"

	"reanchor/protocol"
)

// Covers says whether a grant reaches a step. Without a target it reaches every step of its action.
// With one, it reaches neither another repository, nor a target that is known only at run time,
// nor a forced or deleting push unless it says so.
func Covers(grant, step protocol.Step) bool {
	if grant.Action != step.Action || grant.Target == "" {
		return grant.Action == step.Action
	}
	want, wantMarks := splitTarget(grant.Target)
	got, gotMarks := splitTarget(step.Target)
	return (grant.Repo == "" || grant.Repo == step.Repo) && matchesTarget(want, got, false) &&
		!slices.ContainsFunc(gotMarks, func(mark string) bool { return !slices.Contains(wantMarks, mark) })
}

// forbids says whether a ban reaches a step. Where Covers is in doubt it says no; bars says yes.
func forbids(ban, step protocol.Step) bool {
	want, wantMarks := splitTarget(ban.Target)
	got, gotMarks := splitTarget(step.Target)
	return ban.Action == step.Action && matchesTarget(want, got, true) &&
		!slices.ContainsFunc(wantMarks, func(mark string) bool { return !slices.Contains(gotMarks, mark) })
}

// splitTarget parts a target's words from its marks, such as "(force)".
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

// glob knows only "*", which crosses slashes as it does in git's own patterns for refs.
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
