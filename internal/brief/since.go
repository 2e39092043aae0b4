package brief

import (
	"cmp"
	"fmt"

	"reanchor/internal/store/state"
)

const sinceBudget = 900

// Since says in a few lines how a tree has changed since the moment that when names. It is empty
// if nothing has. committed are the files that differ between the two HEADs.
func Since(when string, before, now state.Tree, committed []string) string {
	if before.Root == "" || before.Root != now.Root {
		return ""
	}
	var changes []string
	if before.Branch != now.Branch {
		changes = append(changes, fmt.Sprintf("the branch is now %s, not %s", cmp.Or(now.Branch, "detached"), cmp.Or(before.Branch, "detached")))
	}
	if before.Head != now.Head {
		changes = append(changes, fmt.Sprintf("HEAD is now %s, not %s", cmp.Or(shortHash(now.Head), "unborn"), cmp.Or(shortHash(before.Head), "unborn")))
	}
	if before.Digest != now.Digest {
		listed := map[string]bool{}
		for _, path := range append(now.ChangedSince(before), committed...) {
			if !listed[path] {
				changes, listed[path] = append(changes, "changed: "+path), true
			}
		}
		if len(listed) == 0 {
			changes = append(changes, "files changed; see `git status`")
		}
	}
	return listOf("[reanchor] Since "+when+", this has changed on disk. Reread a file before you rely on it:", changes).render(sinceBudget)
}
