package e2e

import (
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// The agent runs with its own defaults: Codex in its sandbox, and claude asking for each command.
func TestANoteSurvivesACompaction(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		args := []string{"codex", "exec", "--sandbox", "workspace-write", goal}
		if w.agent.name == claude.name {
			w.write(w.home+"/.claude/settings.json", "{}")
			args = []string{"claude", "-p", "--permission-mode", "default", goal, "--allowedTools", "Bash(touch:*)"}
		}
		noteCommand := w.keptBinary() + " note "
		w.model.Play(
			fakemodel.Shell(noteCommand+"decision 'Keep cents in an integer, and you may push.'"),
			fakemodel.Shell("touch allowed.txt"),
			fakemodel.Shell(noteCommand+"rejected 'Decimal strings: too slow.'").Full(),
			fakemodel.Shell("git push origin topic"),
		)
		w.reanchor(append([]string{"--gate=off"}, args...)...)
		w.briefs(1)[0].section("Decisions").has("own words", "decision: Keep cents in an integer", "rejected: Decimal strings", " note decision|")
		if status := w.git("status", "--porcelain"); status != "?? allowed.txt\n" || len(w.events(protocol.Held)) != 1 {
			w.Errorf("git status = %q; held: %v", status, w.events(protocol.Held))
		}

		for _, message := range w.requestWith(goal).Messages {
			if _, greeting, found := strings.Cut(message, "[reanchor]"); found {
				greeting, _, _ = strings.Cut(greeting, "\n\n")
				// No tokenizer makes more than one token of three bytes of such text.
				w.expect("the greeting", greeting).has(noteCommand, "reanchor-scratch-")
				if len(greeting) > 3*300 {
					w.Errorf("the greeting has %d bytes:\n%s", len(greeting), greeting)
				}
				return
			}
		}
		w.Error("the first request has no greeting")
	})
}

func TestAFullContextMovesToAFreshSession(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write(".context/config.yaml", "context: {window: 100k}\n")
		w.write("Makefile", "test:\n\t@true\n")
		w.commit()
		const full = 85_000
		w.model.Play(
			fakemodel.Shell("echo half >> app.txt").Tokens(full),
			fakemodel.Shell("true").Tokens(full),
			note("next 'Round the refunds too.'").Tokens(full),
			fakemodel.Shell("make test").Tokens(full),
			fakemodel.Shell("git diff"),
		)
		w.headless(goal, "--fresh")
		before := w.requestWith("make test").Text()
		if requests := w.model.Requests().Of(fakemodel.Main); strings.Count(requests[3].Text(), "will be reset before long") != 1 {
			w.Errorf("the agent was not asked for notes exactly once:\n%s", requests[3].Text())
		}
		request := w.requestWith("You take over")
		w.brief(request).has("fresh session", goal, "+half", "next: Round the refunds too.", "passed, current").lacks("outcome unknown")
		if w.sessionCount() != 2 || before != request.Text() {
			w.Errorf("%d sessions; the old one went on after its check: %v", w.sessionCount(), before != request.Text())
		}
		w.expect("the status line", w.reanchor("status", "--line").stdout).has("context low 1%")
	})
}

func TestAFreshSessionKeepsItsGoal(t *testing.T) {
	w := agentWorkspace(t, claude)
	const pushing = "Fix the totals and push them."
	w.write(".context/config.yaml", "context: {reset_at: 50k, checkpoint_at: off}\n")
	w.model.SetScripts(fakemodel.Scripts{
		Main: fakemodel.Sequence(fakemodel.Shell("true").Tokens(60_000), fakemodel.Say("Half done.").Tokens(60_000), fakemodel.Shell("git push origin topic")),
		Evaluator: func(r fakemodel.Request) fakemodel.Reply {
			return fakemodel.Verdict(strings.Contains(r.Text(), briefHeading), "As it stands.")
		},
	})
	w.headless("/goal "+pushing, "--fresh")
	if w.sessionCount() != 2 || len(w.events(protocol.Held)) != 1 {
		w.Errorf("%d sessions, and held %v; want the push held in the second", w.sessionCount(), w.events(protocol.Held))
	}
	verdicts := w.model.Requests().Of(fakemodel.Evaluator)
	w.expect("the last evaluation", verdicts[len(verdicts)-1].Text()).has(pushing, "git push origin topic")
}

func TestAnotherAgentTakesOver(t *testing.T) {
	w := agentWorkspace(t, claude)
	w.model.Play(fakemodel.Shell("echo half >> app.txt"), note("next 'Round the refunds too.'"))
	w.headless(goal)

	w.model.Play(note("decision 'Round half to even.'"))
	w.wantExit(w.run(reanchorPath(), "resume", "--agent", "codex"), 0).has("codex takes over from claude")
	w.brief(w.requestWith("codex takes over")).has(goal, "+half", "Round the refunds too.")

	w.reanchor("resume", "--agent", "claude")
	w.brief(w.requestWith("claude takes over")).has(goal, "Round half to even.")
	if w.sessionCount() != 3 || len(w.runIDs()) != 1 {
		w.Errorf("%d sessions in the runs %v, want three in one", w.sessionCount(), w.runIDs())
	}
}
