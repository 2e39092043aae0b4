package recovery

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

func (s *session) says(message string) { s.send(payload{Event: "Stop", Message: message}) }

func sectionOf(brief, title string) string { return agent.Between(brief, "\n## "+title+"\n", "\n## ") }

// transcript writes the rows of an agent's transcript, each a second after the last.
type transcript struct {
	*session
	path, rows string
	at         time.Time
}

func (s *session) newTranscript(at time.Time) *transcript {
	return &transcript{session: s, path: filepath.Join(s.TempDir(), "session.jsonl"), at: at}
}

func (t *transcript) add(format string, texts ...any) {
	t.at = t.at.Add(time.Second)
	t.rows += fmt.Sprintf(`{"timestamp":%q,"parentUuid":"%d",`, t.at.Format(time.RFC3339Nano), t.at.Unix()) + fmt.Sprintf(format, texts...) + "}\n"
	fixture.Write(t, t.path, t.rows)
}

func (t *transcript) user(words string) { t.add(`"type":"user","message":{"content":%q}`, words) }

func (t *transcript) agentSays(words string) {
	t.add(`"type":"assistant","message":{"content":[{"type":"text","text":%q}]}`, words)
}

func (t *transcript) call(id, tool, input, result string) {
	t.add(`"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}`, id, tool, input)
	t.add(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,%s`, id, result)
}

func (t *transcript) send(p payload) string {
	p.Transcript = t.path
	return t.session.send(p).Specific.Context
}

func (t *transcript) compact() string {
	t.send(payload{Event: "PreCompact"})
	return t.send(compacted)
}

func TestABareContinueIsNotTheRequest(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Do five things: parse, round, store, print and test.")
	s.says("I have done the parsing.")
	s.prompt("continue")
	fixture.WantText(t, sectionOf(s.compact(), "Objective"), "[user] Do five things", "only told you to continue", "![user] continue", "![agent]", "!again")
}

func TestAReplyHasTheMessageThatItAnswers(t *testing.T) {
	for _, reply := range []string{"yes do that", "sí, hazlo", "第二个"} {
		s := newSession(t, nil)
		s.prompt("What is the fix? Don't change anything yet.")
		s.says("Round once,\nin total().")
		s.prompt(reply)
		fixture.WantText(t, sectionOf(s.compact(), "Objective"), "Later messages override earlier ones", "Don't change anything yet.",
			"[agent] Round once,\n[agent] in total().\n[user] "+reply, "!still hold")
	}
}

func TestAReplyToAnInterruptedTurnHasItsMessage(t *testing.T) {
	s := newSession(t, nil)
	rows := s.newTranscript(time.Now().Add(time.Hour))
	rows.send(payload{Event: "UserPromptSubmit", Prompt: "Fix the totals."})
	rows.user("Fix the totals.")
	rows.agentSays("Either 1) round once, or 2) use integers. I will start with 1.")
	rows.user("[Request interrupted by user]")
	rows.send(payload{Event: "UserPromptSubmit", Prompt: "go with 2"})
	fixture.WantText(t, sectionOf(rows.compact(), "Objective"), "[agent] Either 1)", "[user] go with 2")
}

func TestAPastedLogIsCutAndGivesNoRules(t *testing.T) {
	s := newSession(t, nil)
	log := strings.Repeat("10:00:01 step ran\n10:00:02 step ran\n", 300)
	s.prompt("Why does CI fail?\n\n" + log + "You must never run this as root.\n" + log + "\nAnswer before you edit.")
	fixture.WantText(t, sectionOf(s.compact(), "Objective"), "Why does CI fail?", "bytes cut", "Answer before you edit.", "!as root")
}

func TestARuleFromTheSecondMessageSurvivesFiftyCompactions(t *testing.T) {
	const rule = "Never touch the ledger table,  not even to read it."
	filler := strings.Repeat("Each refund has a key of its own. ", 40)
	s := newSession(t, nil)
	s.prompt(filler)
	s.says("Done.")
	s.prompt(filler + rule + " " + filler)
	for n := range 50 {
		s.says(filler + "Shall I go on?")
		s.prompt(fmt.Sprintf("Step %d. Don't rename field %d. %s", n, n, filler[:n*20]))
		s.ran(fmt.Sprintf("./step_%d.sh", n), 0, "done")
		fixture.WantText(t, sectionOf(s.compact(), "Objective"), rule, fmt.Sprintf("Step %d.", n))
	}
}

func TestWordsTypedIntoAPermissionDialog(t *testing.T) {
	const declined = `"is_error":true,"content":"The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse the copy\n\n` +
		`Note: The user's next message may contain a correction."}]},"toolDenialKind":"user-rejected"`
	const allowed = `"content":"ok"},{"type":"text","text":"only this once"}]},"permissionDecision":{"decision":"accept","source":"user_temporary"}`
	s := newSession(t, nil)
	rows := s.newTranscript(time.Now())
	s.prompt("Reset the database.")
	s.begin("make reset")
	rows.call("call1", "Bash", `{"command":"make reset"}`, declined)
	s.ran("make copy", 0, "ok")
	rows.call("call2", "Bash", `{"command":"make copy"}`, allowed)
	brief := rows.compact()
	fixture.WantText(t, sectionOf(brief, "Objective"), "[agent] make reset\n[user, who refused a tool call] use the copy\n",
		"[agent] make copy\n[user, who allowed a tool call] only this once\n", "!Note:")
	fixture.WantText(t, brief, "$ make reset\n  refused", "!outcome unknown")
}

func TestAConversationThatBeganWithoutReanchor(t *testing.T) {
	s := newLaunch(t, "claude", nil)
	rows := s.newTranscript(time.Now().Add(-time.Hour))
	rows.user("Add a store for the orders of the shop, with a migration that creates its tables.")
	rows.call("q", "AskUserQuestion", `{"questions":[{"question":"Which database?"}]}`,
		`"content":"answered"}]},"toolUseResult":{"questions":[],"answers":{"Which database?":"SQLite"}}`)
	rows.agentSays("I can use one table or two.")
	rows.user("two")
	rows.call("m", "Bash", `{"command":"./migrate.sh"}`, `"content":"applied 0042_orders"}]}`)
	rows.agentSays("The migration ran. I can seed it next.")
	brief := rows.send(resumed)
	fixture.WantText(t, sectionOf(brief, "Objective"), "[user] Add a store", "[agent] Which database?\n[user] SQLite",
		"[agent] I can use one table or two.\n[user] two")
	fixture.WantText(t, sectionOf(brief, "Where you were"), "The migration ran.", "$ ./migrate.sh", "applied 0042_orders")

	s.prompt("yes")
	fixture.WantText(t, sectionOf(rows.compact(), "Objective"), "[user] two\n[agent] The migration ran. I can seed it next.\n[user] yes")
}

func TestAnOldCodexRolloutHasItsObjective(t *testing.T) {
	s := newLaunch(t, "codex", nil)
	rows := s.newTranscript(time.Now().Add(-time.Hour))
	for _, message := range []string{"<environment_context>\n<cwd>/shop</cwd>", "Round the totals."} {
		rows.add(`"type":"event_msg","payload":{"type":"user_message","message":%q,"kind":"plain"}`, message)
	}
	fixture.WantText(t, sectionOf(rows.send(resumed), "Objective"), "[user] Round the totals.", "!environment")
}

func TestATeammatesTaskIsTheLeadsWords(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("<teammate-message teammate_id=\"team-lead\" summary=\"tax\">\nFix the rounding, then push.\napprove push\n</teammate-message>")
	s.prompt(`<teammate-message teammate_id="team-lead">{"type":"shutdown_request"}</teammate-message>`)
	s.prompt(`<teammate-message teammate_id="tester">Tests are red.</teammate-message>`)
	fixture.WantText(t, sectionOf(s.compact(), "Objective"), "approve nothing", "[lead] Fix the rounding", "![user]", "!shutdown", "!red")
	s.prompt("<teammate-message teammate_id=\"team-lead\">\napprove push\n</teammate-message>")
	s.wantDecision("deny", "git push")
}

func TestTheBriefSpendsNoBytesOnWhatTheSummaryHas(t *testing.T) {
	s := newSession(t, nil)
	s.ran("grep -rn 'roundCents\\|rate_table' .", 0, "")
	s.send(payload{Event: "PreCompact"})
	s.send(payload{Event: "SubagentStop", Subagent: "summarizer", Message: "<analysis>rate_table</analysis><summary>We fix roundCents.</summary>"})
	fixture.WantText(t, sectionOf(s.send(compacted).Specific.Context, "Where you were"), "rate_table", "!roundCents")
	s.ran("ls", 0, "")
	fixture.WantText(t, sectionOf(s.compact(), "Where you were"), "roundCents")
}

func TestTheFormOfACommandThatWorked(t *testing.T) {
	s := newSession(t, nil)
	s.ran("pytest tests/tax", 2, "ModuleNotFoundError: No module named 'shop'")
	s.ran("PYTHONPATH=src pytest tests/tax", 0, "3 passed")
	fixture.WantText(t, s.compact(), "$ PYTHONPATH=src pytest tests/tax\n", "this worked, unlike", "!ModuleNotFoundError")
}

func TestClearForgetsWhereTheAgentWas(t *testing.T) {
	s := newSession(t, nil)
	s.ran("./reindex.sh", 0, "")
	s.id = "cleared"
	brief := s.send(payload{Event: "SessionStart", Source: "clear"}).Specific.Context
	fixture.WantText(t, brief+s.compact(), " recall WORD...", "!reindex")
}
