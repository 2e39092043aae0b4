package checkoutput

import (
	"slices"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
)

// maxWholeOutput is the size from which an agent may have cut the middle out of a command's output.
const maxWholeOutput = 8 << 10

// CountTests is like TestsRun, but returns nil unless the count is that of all the check's tests.
func CountTests(facts shell.Facts, output string) *int {
	// These pick their tests by what has failed or changed, so each run has another count.
	if text.ContainsAny(facts.Key, "--lf", "--last-failed", "--sw", "--stepwise", "--testmon", "hanged", "affected", "ailures", "--next-failure") {
		return nil
	}
	isFiltered := func(c shell.Check) bool { return !c.Proven }
	isSum := len(facts.Checks) > 1 || text.ContainsAny(output, "test result:", "--- PASS", "--- FAIL")
	count, known := TestsRun(output)
	if !known || isSum && (len(output) > maxWholeOutput || slices.ContainsFunc(facts.Checks, isFiltered)) {
		return nil
	}
	return &count
}
