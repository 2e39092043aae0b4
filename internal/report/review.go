package report

import (
	"cmp"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/text/redact"
)

// Review is what came of --review.
type Review struct {
	Finished bool `json:"finished"`
	// Findings are the reviewer's words, which nothing vouches for. One that was cut off has none.
	Findings string `json:"findings"`
	// ChangedTree is set if the files or HEAD changed during the review. Changed has the uncommitted ones.
	ChangedTree bool     `json:"changed_tree"`
	Changed     []string `json:"changed_files,omitempty"`
	// Stale is set if the files have changed since.
	Stale bool `json:"stale"`
}

func reviewOf(p state.Phases, digest string) *Review {
	if p.Review == nil {
		return nil
	}
	before, after := p.Review.Before, p.Review.After
	review := &Review{Finished: p.Review.Finished}
	if review.Finished {
		review.Findings, review.Stale = p.Review.Findings, after.Digest != digest
	}
	if p.Review.ChangedTree() {
		review.ChangedTree, review.Changed = true, after.ChangedSince(before)
	}
	return review
}

// warnings are our own words on a review.
func (r *Review) warnings() (lines []string) {
	if r == nil {
		return nil
	}
	if !r.Finished {
		lines = append(lines, "The review has not finished, so there are no findings.")
	}
	if r.ChangedTree {
		lines = append(lines, redact.Line("The reviewer changed the tree, though told not to: "+cmp.Or(strings.Join(r.Changed, ", "), "see `git log`")))
	}
	if r.Stale {
		lines = append(lines, "The files have changed since the review.")
	}
	return lines
}

func (r *Review) findings() string {
	if r == nil {
		return ""
	}
	return r.Findings
}
