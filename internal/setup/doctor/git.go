package doctor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

const (
	gitCheck check = "git"
	// The newest thing that package repo gives git is --config-env.
	gitMajor, gitMinor = 2, 31
)

func checkGit(ctx context.Context, limit time.Duration) Finding {
	output, err := runHere(ctx, limit, "git", "version")
	var major, minor int
	_, unread := fmt.Sscanf(output, "git version %d.%d", &major, &minor)
	var f Finding
	switch {
	case errors.Is(err, exec.ErrNotFound):
		f = gitCheck.finding(Failed, "not on PATH, so no brief can show the diff")
	case err != nil:
		f = gitCheck.finding(Failed, "`git version` failed: %v", err).withOutput(output)
	case unread != nil:
		f = gitCheck.finding(Failed, "`git version` names no version").withOutput(output)
	case slices.Compare([]int{major, minor}, []int{gitMajor, gitMinor}) < 0:
		f = gitCheck.finding(Failed, "%s is too old", output)
	default:
		return gitCheck.finding(OK, "%s", output)
	}
	return f.withFix("Install git %d.%d or later, and put it first on PATH.", gitMajor, gitMinor)
}
