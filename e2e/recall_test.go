package e2e

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const recallHeading = "# reanchor recall"

func recall(words string) fakemodel.Reply { return sh(reanchorPath() + " recall " + words) }

// printBuildID prints build-4242, which is neither in the command nor in the last line, so no brief has it.
func printBuildID() fakemodel.Reply { return sh("expr 4200 + 42 | sed s/^/build-/; echo ok") }

// recalled returns what the model read of its latest search.
func (w *workspace) recalled() namedText {
	w.Helper()
	read := w.lastMessages().has(recallHeading).body
	return w.expect("what recall told the model", read[strings.LastIndex(read, recallHeading):])
}

type recallResult struct {
	Number, Page       int
	Who, Kind, Excerpt string
	Exit               *int
	FromJournal        bool `json:"from_journal"`
}

// wantRecalled searches as the person, and checks who said or did each result, and that transcripts had them all.
func (w *workspace) wantRecalled(words string, want ...string) []recallResult {
	w.Helper()
	var found struct {
		Results  []recallResult
		Problems []string
	}
	w.must(json.Unmarshal([]byte(w.reanchor(append([]string{"recall", "--json"}, strings.Fields(words)...)...).stdout), &found))
	var got []string
	for _, result := range found.Results {
		got = append(got, result.Who+": "+result.Kind)
		wantEqual(w, "whether a result is from the journal", result.FromJournal, false)
	}
	wantSlice(w, "the problems of a search", found.Problems)
	if !slices.Equal(got, want) {
		w.Fatalf("the results for %q are %+v, want %q", words, found.Results, want)
	}
	return found.Results
}

func TestContractRecallFindsWhatACompactionDropped(t *testing.T) {
	needsRealAgent(t, "TestScripts", "TestSearch")
	onAgents(t, allAgents(), func(w *workspace) {
		w.write(".env", "REGION=lowlands\n")
		w.model.SetScripts(fakemodel.Scripts{
			Main: fakemodel.Sequence(
				printBuildID(), sh("cat .env"), sh("seq 100000 108000 | sed s/^/n/"), sh("echo no such column; exit 3"),
				w.agent.startSubagent(subagentTask), sh(w.waitCommand("done")), say("The ledger is untouched.")),
			Subagent: fakemodel.Sequence(
				sh("expr 70 + 7 | sed s/^/caller-/"), say("There are seventeen.").Before(func() { w.write("../done", "done") })),
		})
		w.headless(goal, "--gate=off")
		w.model.Play(compaction(), recall("build-4242"), recall("build-4242"))
		w.reanchor(append([]string{"--gate=off"}, w.agent.resumeLatest("Which build was it?")...)...)

		w.expect("the request after the compaction", w.model.Requests().Parent().AfterCompaction()[0].Text()).lacks("build-4242")
		w.recalled().has("approves nothing", "expr 4200 + 42", "build-4242").lacks("recall build-4242", "Not searched")

		name := w.agent.name
		w.wantRecalled("build-4242", name+": command")
		w.wantRecalled("--kind person ledger alone", "person: person")
		w.wantRecalled("--kind person which build", "person: person")
		w.wantRecalled("untouched", name+": agent")
		w.wantRecalled("caller-77", name+" subagent: command")
		w.wantRecalled("--kind summary good progress", name+": summary")
		w.wantRecalled("--kind agent good progress")
		w.wantRecalled("lowlands")
		wantEqual(w, "the exit status", *w.wantRecalled("--kind command such column", name+": command")[0].Exit, 3)

		// No agent gives its model this line of so long an output.
		long := w.wantRecalled("n103000", name+": command")[0]
		w.output("recall", "--show", strconv.Itoa(long.Number), "--page", strconv.Itoa(long.Page)).has("\nn103000\n")
	})
}

func TestRecallFindsASubagentsReport(t *testing.T) {
	needsRealAgent(t, "TestHistory")
	onAgents(t, allAgents(), func(w *workspace) {
		w.model.SetScripts(fakemodel.Scripts{
			Subagent: fakemodel.Sequence(say("There are seventeen in <a&b>.")),
			Main: func(r fakemodel.Request) fakemodel.Reply {
				switch {
				case strings.Contains(r.Text(), "seventeen"):
					return say("Done.")
				case len(w.mainRequests()) > 1:
					return noOp()
				}
				return w.agent.startSubagent(subagentTask)
			},
		})
		w.headless(goal, "--gate=off")
		w.wantRecalled("--kind report <a&b>", w.agent.name+" subagent: report")
	})
}

func TestRecallShowsAForkedEntryOnce(t *testing.T) {
	needsRealAgent(t, "TestNumbersStayAndCopiesAppearOnce")
	onAgents(t, []agentSpec{claude, codex, opencode}, func(w *workspace) {
		w.model.Play(printBuildID(), say("The ledger is untouched."))
		w.headless(goal, "--gate=off")
		search := func() []recallResult {
			return slices.Concat(w.wantRecalled("build-4242", w.agent.name+": command"),
				w.wantRecalled("ledger", w.agent.name+": agent", "person: person"))
		}
		before := search()
		w.reanchor(append([]string{"--gate=off"}, w.agent.fork(w.sessionID(), "Go on.")...)...)
		w.wantSessions(2)
		for i, result := range search() {
			wantEqual(w, "the number of "+result.Excerpt, result.Number, before[i].Number)
		}
	})
}

func TestRecallSpansAChangeOfAgent(t *testing.T) {
	needsRealAgent(t, "TestSearchSpansAgents")
	w := agentWorkspace(t, claude)
	w.model.Play(printBuildID())
	w.headless(goal, "--gate=off")
	for _, next := range []string{"gemini", "opencode", "codex"} {
		w.model.Play(sh("expr 4200 + 42 | sed s/^/"+next+"-build-/"), recall("build-4242"))
		w.reanchor("resume", "--agent", next)
	}
	w.recalled().hasInOrder("codex, command", "opencode, command", "gemini, command", "claude, command")
	w.wantRuns(1)
}

// OpenCode's database has a write-ahead log, which SQLite itself reads only with a lock.
func TestRecallWorksInsideCodexsSandbox(t *testing.T) {
	needsRealAgent(t, "TestRecallWritesNothingAndNeedsNoAncestors")
	for _, mode := range []string{"workspace-write", "read-only"} {
		t.Run(mode, func(t *testing.T) {
			w := agentWorkspace(t, opencode)
			w.model.Play(printBuildID())
			w.headless(goal, "--gate=off")
			// The home is under /tmp, which the sandbox would leave writable.
			config := w.read("~/.codex/config.toml")
			config = strings.Replace(config, "danger-full-access", mode, 1)
			w.write("~/.codex/config.toml", "sandbox_workspace_write.exclude_slash_tmp = true\n"+config)
			w.model.Play(sh("expr 4200 + 42 | sed s/^/second-build-/"),
				sh("touch "+w.state+"/probe || "+reanchorPath()+" recall build-4242"))
			w.reanchor("resume", "--agent", "codex")
			w.recalled().hasInOrder("codex, command", "second-build-4242", "opencode, command").lacks("Not searched")
		})
	}
}

func TestRecallInASessionWithInstalledHooksKeepsToItsRun(t *testing.T) {
	needsRealAgent(t, "TestScripts")
	w := agentWorkspace(t, codex)
	w.model.Play(printBuildID())
	w.headless(goal, "--gate=off")
	other := w.runIDs()[0]
	w.reanchor("install", "codex", "--yes")
	w.model.Play(sh(reanchorPath() + " recall --run " + other + " build-4242; " + reanchorPath() + " recall refunds"))
	w.mustSucceed(w.startUnwrapped([]string{"codex", "exec", "--sandbox", "workspace-write", "Round the refunds."})())
	w.lastMessages().has("an agent can search only its own run")
	w.recalled().has("Round the refunds.")
}

func TestRecallOpensNoDialogInClaudeCode(t *testing.T) {
	needsRealAgent(t, "TestAnInstallReplacesEarlierAllowRulesAndKeepsTheUsers")
	w := agentWorkspace(t, claude)
	w.write("~/.claude/settings.json", `{"permissions": {"defaultMode": "default"}}`)
	s := w.interactive("--gate=off")
	s.turn(goal)
	s.compact()
	// The model takes the command from the brief.
	search := func(words string) fakemodel.Reply {
		return fakemodel.Lazy(func() fakemodel.Reply {
			before, _, _ := strings.Cut(last(w.mainRequests()).Text(), " note decision|")
			return sh(before[strings.LastIndexAny(before, " \n`")+1:] + " recall " + words)
		})
	}
	w.model.Play(search("--kind person --json cents"), search("'whole cents' | head -20"))
	s.turn("What did I ask for?")
	w.recalled().has("person", goal)
	w.wantEvents(protocol.DialogOpened, 0)
}

func TestAReviewerRecallsNothingOfTheAuthors(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("echo second >> app.txt; echo authors-remark"), say("Done."),
			sh("echo reviewers-remark"), recall("remark"), say("No findings."))
		w.headless(goal, "--gate=off", "--review")
		w.recalled().has("only its own conversation").lacks("authors-remark")
		w.output("recall", "remark").hasInOrder("reviewers-remark", "authors-remark")
	})
}

func TestRecallWritesNothingAndNeedsNoAncestors(t *testing.T) {
	w := agentWorkspace(t, claude)
	w.requireNamespace("--map-root-user", "--mount", "--pid", "--fork", "--mount-proc", "true")
	readOnly := "mount --bind " + w.dir + " " + w.dir + " && mount -o remount,bind,ro " + w.dir + " && ! touch " + w.state + "/probe"
	w.write("../sandbox.sh", readOnly+" && "+reanchorPath()+" recall ledger\n")
	w.model.Play(sh("unshare --map-root-user --mount --pid --fork --mount-proc sh ../sandbox.sh"))
	w.headless(goal, "--gate=off")
	w.recalled().has("person", goal)
}

func TestCodexsScriptDoesNotShowAnExcludedFile(t *testing.T) {
	needsRealAgent(t, "TestWhatIsSecretOrExcludedIsNeitherFoundNorShown")
	w := agentWorkspace(t, codex)
	w.write(".context/config.yaml", "exclude: [private/]\n")
	w.write("private/list.csv", "lowlands\n")
	w.model.Play(sh("cd private && cat list.csv"))
	w.headless(goal, "--gate=off")
	w.wantRecalled("lowlands")
	w.wantRecalled("list.csv", "codex: command")
}
