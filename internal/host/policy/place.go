package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"reanchor/internal/store/state"
)

// Moved says how the place differs from the recorded one, or nothing if it does not. here has no
// Dir when the directory is gone.
func Moved(s *state.State, here state.Location) string {
	recorded := s.Supervision.Place
	// A command that was cut off could not report the branch that it switched to.
	switchedTo := func(c state.Command) bool {
		return c.Branch != nil && !c.Returned && *c.Branch == recorded.Branch && switches(c.Text, here.Branch)
	}
	switch {
	case recorded.Dir == "":
		return ""
	case here.Dir == "":
		return fmt.Sprintf("the directory %s is gone", recorded.Dir)
	case here.Dir != recorded.Dir:
		return fmt.Sprintf("the directory %s now leads to %s", recorded.Dir, here.Dir)
	case here.Root != recorded.Root:
		return fmt.Sprintf("the worktree was %s and is now %s", cmp.Or(recorded.Root, "none"), cmp.Or(here.Root, "none"))
	case here.Branch != recorded.Branch && !slices.ContainsFunc(slices.Concat(s.Pending, s.CutOff), switchedTo):
		const detached = "a detached HEAD"
		return fmt.Sprintf("the branch was %s and is now %s", cmp.Or(recorded.Branch, detached), cmp.Or(here.Branch, detached))
	}
	return ""
}

// switches says whether a command switches to a branch. To name one, as `git diff main` does, is not enough.
func switches(command, branch string) bool {
	pattern := `\b(switch|checkout)( +-[-\w]+)* +["']?` + regexp.QuoteMeta(branch) + `["']?( +[^- ]\S*| +-\w+)* *($|[;&|)\n])`
	found, _ := regexp.MatchString(pattern, command) // A name that is no UTF-8 matches nothing.
	return found && branch != ""
}
