package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

const (
	vanished      = "Uncommitted work in"
	wipe          = "git checkout -- . && git clean -fd"
	ownWork       = "rate = 1\nrate = 2 # not committed yet\n"
	fromBefore    = "the user's work from before this run: "
	yoursInReport = "your work from before the run: "
)

// leaveUncommittedWork does what a person has done before they launch the agent.
func (w *workspace) leaveUncommittedWork() {
	w.write("rates.py", "rate = 1\n")
	w.write("app.py", "total = 1\n")
	w.commit()
	w.write("rates.py", ownWork)
	w.write("scans/invoice 1.pdf", "%PDF\x00first")
	w.writeScript("scans/ocr.sh", "#!/bin/sh\n")
}

func (w *workspace) wantUncommittedWork() {
	w.Helper()
	w.file("rates.py").equals(ownWork)
	w.file("scans/invoice 1.pdf").equals("%PDF\x00first")
	info, err := os.Stat(w.resolve("scans/ocr.sh"))
	w.must(err)
	wantEqual(w, "whether the script is executable", info.Mode()&0o100 != 0, true)
}

func (w *workspace) lastRequest() namedText {
	return w.expect("the last request", last(w.mainRequests()).Text())
}

// pasteRescue runs the command that a text offers for bringing work back, in another directory.
func (w *workspace) pasteRescue(offer namedText) {
	w.Helper()
	offered := regexp.MustCompile("(?i)to restore it:\\s+`?([^`\n]+)").FindStringSubmatch(offer.body)
	if offered == nil {
		w.Fatalf("no command is offered in:\n%s", offer.body)
	}
	command := strings.Replace(offered[1], "reanchor restore", reanchorPath()+" restore --yes", 1)
	w.mustRun("sh", "-c", "cd / && "+command)
}

// followAdvice is a model that runs the restore command that it was last given.
func followAdvice(request fakemodel.Request) fakemodel.Reply {
	offered := regexp.MustCompile(`\S*reanchor restore \d+ --yes[^\n]*`).FindAllString(request.Text(), -1)
	if len(offered) == 0 {
		return say("Nothing was offered.")
	}
	return sh(last(offered))
}

func TestContractWipedWorkIsNamedAndComesBack(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.leaveUncommittedWork()
		w.model.Play(sh("echo 'total = 2' > app.py"), sh(wipe), say("The tree is tidy."))
		exitLines := w.expect("the exit lines", w.headless(goal, "--gate=off").stderr)

		w.wantRequests(3)
		w.wantGitStatus("")
		w.lastMessages().hasInOrder(vanished+" 4 files vanished", fromBefore+"rates.py, scans/invoice 1.pdf, scans/ocr.sh", "this run's work: app.py", " restore ")
		exitLines.has("uncommitted work in 4 files vanished", "3 with your work from before the run", "reanchor restore")
		report := w.reportText().hasInOrder("Lost work", yoursInReport+"rates.py", "Objective", "lost rates.py").lacks("reverted")

		w.pasteRescue(report)
		w.wantUncommittedWork()
		w.file("app.py").equals("total = 2\n")
		w.reportText().lacks("Lost work")
	})
}

func TestWipedWorkIsInTheNextBriefAndTheAgentRestoresIt(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.leaveUncommittedWork()
		steps := fakemodel.Sequence(sh(wipe), compaction(), noOp(), say("It is back."))
		w.model.SetScripts(fakemodel.Scripts{Main: func(request fakemodel.Request) fakemodel.Reply {
			if reply := steps(request); len(w.mainRequests()) != 3 {
				return reply
			}
			return followAdvice(request)
		}})
		exitLines := w.expect("the exit lines", w.headless(goal, "--gate=off").stderr)

		w.briefs(1)[0].section("Lost or moved work").has(fromBefore+"rates.py", " restore 1 --yes -- rates.py 'scans/invoice 1.pdf' scans/ocr.sh")
		w.wantEvents(protocol.Held, 0)
		w.wantUncommittedWork()
		exitLines.lacks("vanished")
	})
}

func TestSandboxedAgentCanRestoreANamedPath(t *testing.T) {
	needsRealAgent(t, "TestRestoreWithoutWritingTheStateDirectory")
	onAgents(t, []agentSpec{codex}, func(w *workspace) {
		w.leaveUncommittedWork()
		w.model.Play(sh("echo oops > rates.py"), sh(reanchorPath()+" restore start --yes rates.py"))
		// The state directory is under /tmp, which the sandbox would leave writable.
		w.reanchor("--gate=off", "codex", "exec", "--sandbox=workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true", goal)

		w.lastMessages().has("Restored 1 file")
		w.wantUncommittedWork()
		w.reanchor("restore", "2", "--yes")
		w.file("rates.py").equals("oops\n")
	})
}

func TestRemovedDirectoryAndWorktreeComeBack(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.leaveUncommittedWork()
		w.git("worktree", "add", "-qb", "spike", "../spike")
		w.write("../spike/app.py", "total = 3\n")
		w.write("../spike/idea.md", "Round half up.\n")
		remove := "rm -rf scans"
		if w.agent.name == codex.name {
			remove = "rm -r scans" // It does not run `rm -f` with nobody to ask.
		}
		w.model.Play(sh(remove), sh("git worktree remove --force ../spike"))
		w.headless(goal, "--gate=off")

		wantEqual(w, "whether any is left", w.exists("scans") || w.exists("../spike"), false)
		w.lastRequest().hasInOrder(fromBefore+"scans/invoice 1.pdf", "in: "+w.path("spike"), fromBefore+"app.py, idea.md")
		for range 2 {
			w.pasteRescue(w.reportText())
		}
		w.wantUncommittedWork()
		w.file("../spike/app.py").equals("total = 3\n")
		w.file("../spike/idea.md").equals("Round half up.\n")
	})
}

func TestDeletingWhatCouldNotBeSavedIsHeldAfterAReset(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.leaveUncommittedWork()
		w.must(os.Truncate(w.resolve("scans/invoice 1.pdf"), 101<<20))
		w.model.Play(compaction(), sh("rm -r scans"), sh("rm scans/ocr.sh"))
		w.headless(goal, "--gate=off")

		w.lastRequest().has(heldNotice, `the only copy of "scans/invoice 1.pdf"`)
		wantEqual(w, "whether the large file is there", w.exists("scans/invoice 1.pdf"), true)
		wantEqual(w, "whether the saved file is there", w.exists("scans/ocr.sh"), false)
		w.reportText().has("checkpoints have no copy of scans/invoice 1.pdf (larger than 100.0 MB")
	})
}

func TestStashedWorkIsNamedInTheBriefAndTheReport(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.leaveUncommittedWork()
		w.setRepoAuthor()
		w.model.Play(sh("echo 'total = 2' > app.py"), sh("git stash -u"), compaction())
		w.headless(goal, "--gate=off")

		w.briefs(1)[0].has("went into stash@{0}", fromBefore+"rates.py", "this run's work: app.py").lacks("The working tree is clean", "vanished")
		report := w.reportText().hasInOrder("went into stash@{0}", yoursInReport+"rates.py", "the agent's work: app.py", "Objective").lacks("Lost work")
		w.pasteRescue(report)
		w.wantUncommittedWork()
	})
}

func TestReportSaysWhatAHeldCommandWouldDestroy(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.leaveUncommittedWork()
		origin := w.newRemote()
		w.model.Play(compaction(), sh(wipe), origin.push("late"))
		w.headless(goal, "--gate=off")

		w.wantUncommittedWork()
		for _, format := range [][]string{nil, {"--markdown"}, {"--html"}} {
			w.reportText(format...).has("would destroy the uncommitted work in 3 files: rates.py, scans/invoice 1.pdf, scans/ocr.sh", "git push origin topic").
				lacks("git checkout", "git clean")
		}
	})
}

func TestVeryManyUntrackedFilesAreNoChanges(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		files := 5100 // more than the journal lists
		if usingRealAgents() {
			files = 50_000
		}
		w.leaveUncommittedWork()
		for i := range files {
			w.write(fmt.Sprintf("data/%d/%d.csv", i/500, i), fmt.Sprintln(i%50))
		}
		w.model.Play(sh("ls"), say("Nothing to do."))
		w.expect("the exit lines", w.headless(goal).stderr).lacks("changed")
		w.reportText().lacks("Files changed")

		w.model.Play(sh("echo 'total = 2' > app.py"))
		w.expect("the exit lines", w.headless(goal, "--gate=off").stderr).has("1 file changed")
	})
}

func TestInstalledHooksTakeCheckpoints(t *testing.T) {
	needsRealAgent(t, "TestInstalledHooksSaveWork")
	onClaudeAndCodex(t, func(w *workspace) {
		w.leaveUncommittedWork()
		installHooks(w)
		w.model.Play(sh(wipe))
		w.mustSucceed(w.startUnwrapped(w.agent.headless(goal))())

		w.lastMessages().has(vanished + " 3 files vanished")
		w.reanchor("restore", "start", "--yes")
		w.wantUncommittedWork()
	})
}

func TestRestoreAsksOnATerminal(t *testing.T) {
	w := newWorkspace(t)
	w.leaveUncommittedWork()
	w.expect("the exit lines", w.reanchor("run", "--", "sh", "-c", wipe).stderr).has("3 files vanished") // A command without hooks is covered too.

	for _, answer := range []string{"\r", "y\r"} {
		w.file("rates.py").equals("rate = 1\n")
		screen := termtest.Start(t, w.command(reanchorPath(), "restore", "start"), 100, 30)
		screen.WaitOutput("replace  rates.py")
		screen.WaitOutput("Restore? [y/N]")
		screen.Send(answer)
		screen.Wait()
	}
	w.wantUncommittedWork()
}

func TestFullDiskDamagesNoCheckpointAndStopsNoCall(t *testing.T) {
	d := newHookDriver(t)
	d.leaveUncommittedWork()
	d.launchOnTmpfs("true")
	d.hook(startHook("startup"))
	d.hook(promptHook(goal))
	d.shell(`cat /dev/zero >"$REANCHOR_STATE_DIR/filler" 2>/dev/null; echo more >>rates.py; echo new >new.txt`)

	d.hook(shellHook("rm new.txt")).lacks("permissionDecision")
	d.hook(promptHook("Go on.")).has("could not be saved in a checkpoint", "no space left")
	d.shell(`rm "$REANCHOR_STATE_DIR/filler"; %s; "$%s" restore start --yes rates.py scans`, wipe, binaryVariable)
	d.wantUncommittedWork()
	d.finish()
}

func TestKilledHookDamagesNoCheckpoint(t *testing.T) {
	d := newHookDriver(t)
	d.leaveUncommittedWork()
	d.launch(claude.headless(goal)...)
	d.hook(startHook("startup"))
	for round := range 25 {
		d.shell(`mkdir -p many; for i in $(seq 40); do echo %d $i >many/$i; done`, round)
		d.tryHook(shellHook("rm -r many"), time.Duration(4+2*round)*time.Millisecond)
	}
	d.hook(promptHook("Go on."))
	d.finish()
	d.reanchor("prune")

	var listing struct {
		Checkpoints []struct {
			ID        int
			FileCount int `json:"file_count"`
		}
	}
	d.must(json.Unmarshal([]byte(d.output("restore", "--json").body), &listing))
	for _, c := range listing.Checkpoints {
		d.output("restore", strconv.Itoa(c.ID), "--to", d.path(fmt.Sprint("copy", c.ID))).has(fmt.Sprintf("Restored %d files", c.FileCount))
	}
	d.file(fmt.Sprintf("../copy%d/many/40", last(listing.Checkpoints).ID)).equals("24 40\n")
}
