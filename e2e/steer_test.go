package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// These are how the person's inputs begin for the model.
const (
	messageHeading  = "[reanchor] The user has sent you this message"
	approvalHeading = "[reanchor] The user has approved"
)

const (
	answer        = "Use net/url, and not a pattern."
	askedWithList = "Which parser should I use?\n\nA) net/url, which is strict\nB) a pattern of our own\n\nI lean towards the first."
	askedToWait   = "The change drops a column. Please confirm before I go on. I'll wait."
)

// screenArgs start the agent's screen on a prompt.
func (a agentSpec) screenArgs(prompt string) []string {
	switch a.name {
	case gemini.name:
		return []string{a.name, "-i", prompt}
	case opencode.name:
		return []string{a.name, "--prompt", prompt}
	}
	return []string{a.name, prompt}
}

// sayBefore has the person send a message while the model works on a reply.
func (w *workspace) sayBefore(reply fakemodel.Reply, message string) fakemodel.Reply {
	return reply.Before(func() {
		w.expect("say", w.tryReanchor("say", message).stdout).has("Queued for run", "next tool call")
	})
}

// paste runs a suggested command in a shell, outside the repository.
func (w *workspace) paste(command string) namedText {
	w.Helper()
	script := `cd "$1" && PATH="$(dirname "$2"):$PATH" && ` + command
	return w.expect(command, w.mustRun("sh", "-c", script, "sh", w.home, reanchorPath()).stdout)
}

// suggested returns the first command in a text that begins with the given words, up to the end of its line.
func (x namedText) suggested(words string) string {
	x.t.Helper()
	_, rest, found := strings.Cut(x.body, words)
	if !found {
		x.t.Fatalf("%s does not suggest %s:\n%s", x.what, words, x.body)
	}
	rest, _, _ = strings.Cut(rest, "\n")
	return words + rest
}

// awaitNotice returns the text of the first notification that contains a piece of JSON.
func (w *workspace) awaitNotice(piece string) namedText {
	w.Helper()
	var notice struct{ Text string }
	w.eventually("a notification with "+piece, func() bool {
		for line := range strings.Lines(w.read("../notified")) {
			if strings.Contains(line, piece) && json.Unmarshal([]byte(line), &notice) == nil {
				return true
			}
		}
		return false
	})
	return w.expect("the notification", notice.Text)
}

func TestSayReachesAWorkingAgent(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.model.Play(w.sayBefore(noOp(), answer), noOp(), w.sayBefore(say("Done."), "Also update the README."), say("Done again."))
		w.headless(goal)
		w.wantRequests(4)
		w.expect("the request after the tool call", w.mainRequests()[1].Text()).has(answer)
		messages := w.wantMessages(messageHeading, 2)
		messages[0].has(answer)
		messages[1].has("Also update the README.")
		w.output("brief").section("Objective").hasInOrder(goal, "[user] "+answer, "[user] Also update")
	})
}

// The agent asks and is left to wait. The notification's own command answers it, and the answer approves a push.
func TestContractSayWakesAnIdleScreen(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		origin := w.newRemote()
		notify, notified := w.notifications()
		w.model.Play(say(askedWithList), origin.push("asked"), say("Pushed."))
		w.detach(append([]string{notify}, w.agent.screenArgs(goal)...)...)
		notice := w.awaitNotice(`"waiting_for_approval"`).has("Which parser should I use?", "B) a pattern of our own")
		notified().lacks(`"finished"`)
		w.output("status").has("Which parser should I use?", "B) a pattern of our own", "reanchor say --run")
		w.wantRequests(1)

		w.paste(strings.Replace(notice.suggested("reanchor say"), "YOUR ANSWER", "Take the first. Then push it.", 1))
		w.awaitNotice(`"finished"`)
		w.wantMessages(messageHeading, 1)[0].has("Take the first. Then push it.")
		w.wantRequests(3)
		w.expect("the request that the message began", w.mainRequests()[1].Text()).hasInOrder("I lean towards the first.", "Take the first.")
		origin.wantPushes("asked")
		w.output("status").lacks("reanchor say")
		if w.agent.name == gemini.name { // It comes back to its transcript, whose requests must not be counted again.
			counted := text.Map(w.events(protocol.Measured), func(e protocol.Event) string { return e.ID })
			wantSlice(w, "measured requests", counted, slices.Compact(slices.Clone(counted))...)
		}
		if usingRealAgents() && (w.agent.name == claude.name || w.agent.name == opencode.name) {
			w.wantEvents(protocol.Restarting, 0)
		}
	})
}

func TestSayGetsPastClaudeCodesLimitOnWakes(t *testing.T) {
	needsRealAgent(t, "TestAnAgentThatIgnoresAWakeIsRestarted")
	const messages = 11
	w := agentWorkspace(t, claude)
	w.detach(claude.screenArgs(goal)...)
	for i := range messages {
		w.awaitEvent(protocol.TurnEnded, i+1)
		w.reanchor("say", fmt.Sprint("Do step ", i))
	}
	w.awaitEvent(protocol.TurnEnded, messages+1)
	w.wantMessages(messageHeading, messages)
	w.wantRequests(messages + 1)
}

func TestSayStartsAScreenThatHasHadNoPrompt(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.interactive()
		w.reanchor("say", goal)
		w.awaitEvent(protocol.TurnEnded, 1)
		w.wantMessages(messageHeading, 1)[0].has(goal)
		w.wantRequests(1)
	})
}

func TestSayArrivesOnceThroughACrash(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		killed := w.killAgentOnRequest()
		w.model.Play(noOp(), fakemodel.Lazy(func() fakemodel.Reply {
			w.tryReanchor("say", answer)
			return killed
		}), noOp())
		w.headless(goal)
		w.wantEvents(protocol.Restarting, 1)
		w.expect("the first request after the crash", w.mainRequests()[2].Text()).has(answer)
		wantEqual(w, "copies of the message", strings.Count(last(w.mainRequests()).Text(), answer), 1)
	})
}

func TestApprovalWakesAnIdleScreen(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		origin := w.newRemote()
		notify, _ := w.notifications()
		w.model.Play(origin.push("held").Before(func() { w.tryReanchor("revoke", "push") }), say("The push is held. May I push?"),
			origin.push("approved"), say("Pushed."))
		w.detach(append([]string{notify}, w.agent.screenArgs(goal)...)...)
		w.awaitNotice("May I push?")
		origin.wantPushes()

		w.paste(w.awaitNotice("is held\\n").suggested("reanchor approve")).has("Approved push")
		w.awaitNotice(`"finished"`).lacks("May I push?")
		origin.wantPushes("approved")
		w.wantMessages(approvalHeading, 1)
		w.wantRequests(4)
		w.output("status").lacks("May I push?", "reanchor approve")
	})
}

func TestApprovalReachesAGoalTurnWithoutAToolCall(t *testing.T) {
	needsRealAgent(t, "TestMessageKeepsATurnFromEnding")
	onClaudeAndCodex(t, func(w *workspace) {
		origin := w.newRemote()
		waits := say("Still waiting.").Before(func() { w.tryReanchor("approve", "push") })
		w.interactive().pursueGoal(compaction(), origin.push("held"), say("I wait for the approval."), waits, origin.push("approved"))
		origin.wantPushes("approved")
		w.wantMessages(approvalHeading, 1)
		w.wantEvents(protocol.Restarting, 0)
	})
}

func TestWhatIsSentToAnEndedRunIsKeptForItsResume(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		origin := w.newRemote()
		w.headless(goal)
		w.model.Play(origin.push("held"))
		w.reanchor("resume")
		origin.wantPushes()

		approved := w.paste(w.output("status").suggested("reanchor approve")).has("for when it is resumed")
		w.output("say", answer).has("has ended", "reanchor resume")
		w.output("status").has(answer)
		w.model.Play(origin.push("approved"))
		w.paste(approved.suggested("reanchor resume") + " --say 'Also update the README.'")
		origin.wantPushes("approved")
		w.wantMessages(approvalHeading, 1)
		messages := w.wantMessages(messageHeading, 2)
		messages[0].has(answer)
		messages[1].has("Also update the README.")

		w.model.Play(origin.push("expired"))
		w.reanchor("resume")
		origin.wantPushes("approved")
		w.wantEvents(protocol.Received, 3)
	})
}

func TestWordsAfterTheDashesOfResumeAreNotLost(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.headless(goal)
		r := w.tryReanchor("resume", w.runIDs()[0], "--", "use net/url")
		if w.agent.name == opencode.name { // For OpenCode it would be a directory.
			w.wantExit(r, 125).has("--say 'use net/url'")
			return
		}
		w.wantExit(r, 0).has("as with --say")
		w.wantMessages(messageHeading, 1)[0].has("use net/url")
	})
}

func TestQuestionAfterACompactionIsLeftToWait(t *testing.T) {
	for name, question := range map[string]string{"with a list": askedWithList, "without a question mark": askedToWait} {
		t.Run(name, func(t *testing.T) {
			onClaudeAndCodex(t, func(w *workspace) {
				notify, notified := w.notifications()
				w.model.Play(compaction(), say(question), sh("touch ../parsed"))
				w.wantExit(w.tryHeadless(goal, notify, "--until", "test -e ../parsed"), 123)
				w.wantRequests(2)
				notified().lacks(`"finished"`, `"gave_up"`)
				asked := question[strings.IndexAny(question, "WP"):][:20]
				w.output("status").has(asked, "reanchor say --run")
				w.reportText().hasInOrder(asked, "reanchor say --run", "Objective")

				w.paste(w.awaitNotice(`"waiting_for_approval"`).has(asked).suggested("reanchor resume"))
				w.wantMessages(messageHeading, 1)[0].has("YOUR ANSWER")
			})
		})
	}
}

func TestQuestionOfATaskThatWasPutAsideComesBackWithItsAnswer(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		notify, _ := w.notifications()
		w.write("TODO.md", "- [ ] Parse the links\n- [ ] Print the totals\n")
		w.commit()
		w.model.Play(say(askedWithList), sh("echo printed > app.txt"), say("The second task is done."), sh("echo parsed > links.txt"))
		w.wantExit(w.tryHeadless(goal, notify, "--tasks=TODO.md", "--verify=true", "--keep-going"), 123)
		w.file("TODO.md").has("[ ] Parse", "[x] Print")

		notice := w.awaitNotice(`"waiting_for_approval"`).has("In task 1 of 2: Which parser should I use?")
		w.paste(strings.Replace(notice.suggested("reanchor resume"), "YOUR ANSWER", "B", 1))
		w.requestText(messageHeading).hasInOrder(messageHeading, "\nB\n", "B) a pattern of our own")
		w.file("TODO.md").has("[x] Parse")
		w.output("list").lacks("asks", "?")
	})
}

func TestMessageComesBeforeAnInterruptedReview(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("echo one > app.txt"), say("Done."), w.killAgentOnRequest(), say("Renamed."), say("No findings."))
		w.tryHeadless(goal, "--review", "--restart=never")
		w.reanchor("resume", "--say", answer)
		w.requestText(messageHeading).has(answer).lacks(reviewerPrompt)
		w.reportText().has("No findings.")
	})
}

func TestSayAnswersAQuestionInADialog(t *testing.T) {
	needsRealAgent(t, "TestWhichAgentsAreWokenForAnInput")
	const options = `"options":[{"label":"Postgres","description":"a server"},{"label":"SQLite","description":"a file"}]`
	onAgents(t, []agentSpec{claude, gemini, opencode}, func(w *workspace) {
		tool := map[string]string{claude.name: "AskUserQuestion", gemini.name: "ask_user", opencode.name: "question"}[w.agent.name]
		fields := map[string]string{claude.name: `"multiSelect":false,`, gemini.name: `"type":"choice",`}[w.agent.name]
		if w.agent.name == gemini.name { // The rig's policy would answer the dialog.
			w.must(os.RemoveAll(w.resolve("~/.gemini/policies")))
		}
		w.model.Play(toolCall(tool, `{"questions":[{"question":"Which database?","header":"Database",%s%s}]}`, fields, options))
		notify, _ := w.notifications()
		w.detach(append([]string{notify}, w.agent.screenArgs(goal)...)...)
		notice := w.awaitNotice(`"waiting_for_approval"`).has("Which database?", "SQLite")
		w.output("status").has("Which database?", "SQLite")
		w.paste(strings.Replace(notice.suggested("reanchor say"), "YOUR ANSWER", "The file.", 1))
		w.awaitNotice(`"finished"`)
		w.wantMessages(messageHeading, 1)[0].has("The file.")
		w.output("brief").hasInOrder("[agent] Which database?", "[user] The file.")
	})
}
