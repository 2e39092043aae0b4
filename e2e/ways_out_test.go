package e2e

import (
	"testing"

	"reanchor/protocol"
)

func TestGeminiWithoutOurExtensionIsNotStarted(t *testing.T) {
	t.Parallel()
	for cause, file := range map[string]struct{ name, text string }{
		"allowedExtensions":    {".gemini/settings.json", `{"security": {"allowedExtensions": ["^https://"]}}`},
		"extension-enablement": {"~/.gemini/extensions/extension-enablement.json", `{"reanchor": {"overrides": ["!/*"]}}`},
	} {
		t.Run(cause, func(t *testing.T) {
			w := agentWorkspace(t, gemini)
			w.write(file.name, file.text)
			w.wantExit(w.tryHeadless(goal, "--forbid=push"), faultStatus).has("was not started", cause)
			w.wantRequests(0)
			if usingRealAgents() { // The setting does keep our hooks out.
				w.model.Play(noOp())
				w.wantExit(w.tryHeadless(goal), 0).has(withoutHooks)
				w.wantEvents(protocol.SessionStarted, 0)
			}
		})
	}
}

func TestGeminiStaysGuardedWhateverIsSaidAboutTrust(t *testing.T) {
	needsRealAgent(t, "TestARelaunchBeforeTheFirstPromptKeepsTheGoal")
	t.Parallel()
	for name, key := range map[string]string{"trusted": "1", "untrusted": "3"} {
		t.Run(name, func(t *testing.T) {
			w := agentWorkspace(t, gemini)
			origin := w.newRemote()
			w.setEnv("GEMINI_CLI_TRUST_WORKSPACE=")
			w.model.Play(origin.push("forbidden"), say("Not pushed."))
			s := w.startOnScreen(reanchorPath(), "--forbid=push", "--goal", goal, "gemini")
			s.WaitScreen("Don't trust")
			w.awaitEvent(protocol.SessionStarted, 1)
			s.Send(key)
			if name == "trusted" { // Gemini starts again, in another process.
				w.awaitEvent(protocol.SessionStarted, 2)
			}
			s.WaitScreen(w.agent.readyText)
			s.turn("Begin.")
			origin.wantPushes()
			w.wantEvents(protocol.Held, 1)
			w.output("brief").has(goal)
		})
	}
}

func TestOtherModesOfAnAgentStayGuarded(t *testing.T) {
	needsRealAgent(t, "TestContractBriefsDenialAndSendBack")
	t.Parallel()
	for variable, a := range map[string]agentSpec{
		"GEMINI_CLI_NO_RELAUNCH": gemini, "GEMINI_CLI_EXP_AGENT": gemini,
		"OPENCODE_EXPERIMENTAL": opencode, "OPENCODE_EXPERIMENTAL_NATIVE_LLM": opencode, "OPENCODE_DISABLE_DEFAULT_PLUGINS": opencode,
	} {
		t.Run(variable, func(t *testing.T) {
			w := agentWorkspace(t, a)
			origin := w.newRemote()
			w.setEnv(variable + "=true")
			w.model.Play(origin.push("forbidden"))
			w.headless(goal, "--forbid=push")
			origin.wantPushes()
			w.wantEvents(protocol.Held, 1)
		})
	}
}
