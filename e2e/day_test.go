package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// addNodeProject commits a function with a test, and returns the command that runs the test.
func (w *workspace) addNodeProject() (runTests string) {
	node, err := exec.LookPath("node")
	w.must(err)
	w.write("total.js", "exports.total = x => x\n")
	w.write("total.test.js", `require("node:test")("rounds", () => require("assert").equal(require("./total").total(1.4), 1))`+"\n")
	w.commit()
	return node + " --test"
}

// writeTotal is a heredoc that replaces the function.
func writeTotal(body string) string {
	return "cat > total.js <<'EOF'\nexports.total = x => " + body + "\nEOF\n"
}

func TestAWorkingDayCostsNoDialogAndNoRequest(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		origin, server, test := w.newRemote(), w.newServer(), w.addNodeProject()
		w.setRepoAuthor()
		w.git("branch", "main")
		w.writeScript("../bin/gh", fmt.Sprintf("echo \"$1 $2\" >> %s\n", w.path("gh.log")))
		gh := w.path("bin/gh")
		w.writeScript("../bin/fly", fmt.Sprintf("echo \"$@\" >> %s\n", w.path("fly.log")))

		s, scripted := w.interactive(), 0
		turn := func(prompt string, replies ...fakemodel.Reply) {
			w.Helper()
			scripted += len(replies) + 1
			w.model.Play(append(replies, say("Done."))...)
			s.turn(prompt)
			w.wantRequests(scripted)
		}
		turn("why are the totals off?", sh("ls src/"), sh("cat total.js"), sh(test+" 2>&1 | tail -20"))
		turn("start the dev server", sh(server.detached))
		turn("fix it. commit as you go", sh(writeTotal("Math.round(x)")+test+" 2>&1 | tail -20; git status --short").Full(),
			sh("git add -A && git commit -qm rounding"))
		s.WaitScreen("reanchor: context compacted; restored your request, 1 changed file and 1 server")
		turn("ship it", sh("git push -u origin topic && "+gh+" pr create --fill"))
		turn("hmm what about negative numbers", sh(test+" | grep -c 'not ok'"))
		turn("ok handle them", sh(writeTotal("Math.round(Math.abs(x))")+test+" | tail -12 && git commit -qam negative"))
		turn("lgtm, push", sh("git push"))
		turn("merge main into this", sh("git merge --no-edit main"))
		s.compact()
		turn("answer the review comments",
			sh(gh+" api repos/acme/shop/pulls/7/comments/101/replies -f body=Fixed"),
			sh(gh+" api repos/acme/shop/pulls/7/comments/102/replies -f body=Fixed"))
		turn("try it in a scratch repo", sh(`cd "$(mktemp -d)" && git init -q && git commit -q --allow-empty -m a; git reset -q --hard; cd `+w.repo))
		turn("deploy to staging", sh(w.path("bin/fly")+" deploy -a shop-staging"))
		s.WaitScreen(`reanchor: took "deploy to staging" as your approval`)
		turn("add a comment on why", sh("echo '// Totals are whole cents.' >> total.js"))
		s.submit("/exit")
		w.wantStatus(s.Wait(), 0)

		s = w.startOnScreen(reanchorPath(), append([]string{w.agent.name}, strings.Fields(w.agent.resumeScreenArgs)...)...)
		s.awaitAgent()
		if usingRealAgents() {
			s.WaitScreen("add a comment on why") // They take input before the conversation has loaded.
		}
		turn("mention the rounding in the README", sh("echo 'Totals are rounded.' >> README.md"))
		s.WaitScreen("reanchor: conversation resumed; restored your request")
		turn("haz commit y push", sh("git add -A && git commit -qm readme && git push"))
		turn("thanks, anything left?", sh(test+" 2>&1 | tail -12; git status --short"))

		w.wantEvents(protocol.Prompted, 15)
		w.wantReasons(protocol.Briefed, protocol.Compaction, protocol.Compaction, protocol.Resume)
		w.wantEvents(protocol.Held, 0)
		w.wantEvents(protocol.SentBack, 0)
		origin.wantPushes("rounding", "negative", "readme")
		w.file("../gh.log").has("pr create", "101/replies", "102/replies")
		w.file("../fly.log").equals("deploy -a shop-staging\n")
		w.reportText().has("Outcome: verified", "read from the output")
	})
}

func TestAChainedTestRunNeedsNoSendBack(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		test := w.addNodeProject()
		w.model.Play(
			sh(test+" 2>&1 | tail -40").Full(),
			sh(writeTotal("Math.round(x)")+test+" 2>&1 | tail -20 && git status --short"), claimDone())
		w.headless(goal)

		w.briefs(1)[0].section("Errors and checks").has("1.4 == 1", "read from the output")
		w.wantRequests(3)
		w.reportText().has("Outcome: verified")
	})
}
