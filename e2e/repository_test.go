package e2e

import (
	"fmt"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestBriefSeparatesOwnChangesFromOthers(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.newRemote()
		w.git("push", "origin", "topic")
		for i := range 200 {
			w.write(fmt.Sprintf("billing/diary%d.txt", i), "A private line.\n")
		}
		w.write("../generate.sh", "echo 'a generated line' > zones.txt\n")
		personEdits := func() {
			fixture.AwaitFileClock(w.T)
			w.write("docs/rules.md", "Amounts are in euros.\n")
			w.write("diary.txt", "A private line.\n")
			fixture.AwaitFileClock(w.T)
		}
		w.model.Play(
			sh("cat docs/rules.md"),
			sh("echo 'an own line' >> app.txt && sh ../generate.sh"),
			compaction().Before(personEdits),
		)
		w.headless(goal)

		brief := w.briefs(1)[0]
		brief.section("Reopen").has("rules.md (changed by someone else since you read it)")
		brief.section("Repository").hasInOrder("pushed to origin/topic", "modified app.txt\n", "untracked zones.txt\n", "+an own line",
			"+a generated line", "docs/rules.md (changed by someone else)", "+Amounts are in euros.", "201 untracked files")
		brief.lacks("diary", "A private line.")
	})
}
