package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/testkit/fakeagent"
)

// agentSpec is what the tests need to know about one agent.
type agentSpec struct {
	name string
	// These are arguments for the headless agent, with the placeholders PROMPT and SESSION.
	headlessArgs, resumeLatestArgs, jsonOutputArgs, resumeArgs, forkArgs string
	// resumeScreenArgs resume the latest conversation on the screen.
	resumeScreenArgs string
	// startSubagent starts a subagent, which works while its parent goes on.
	startSubagent func(task string) fakemodel.Reply
	// readyText is on the screen once the agent has started up.
	readyText string
	// cursor begins the line on which the person types.
	cursor string
	// enterDelay is the time that must pass between typed text and Enter, for an agent that uses timing
	// to tell typing from a paste. There is no event to wait for instead.
	enterDelay time.Duration
	// compactedText is on the screen once compactCommand has finished.
	compactCommand, compactedText string
	// interruptedText is in the transcript once an interruption has been saved.
	interruptedText string
	// hasLauncher is set if the program on PATH runs the real one as its child.
	hasLauncher bool
	skillsDir   string
	// selfEditedFile is the file in the home that the agent itself changes whenever it runs.
	selfEditedFile string
}

func (a agentSpec) headless(prompt string) []string { return a.expand(a.headlessArgs, "", prompt) }
func (a agentSpec) resumeLatest(prompt string) []string {
	return a.expand(a.resumeLatestArgs, "", prompt)
}
func (a agentSpec) jsonOutput(prompt string) []string { return a.expand(a.jsonOutputArgs, "", prompt) }
func (a agentSpec) resume(id, prompt string) []string { return a.expand(a.resumeArgs, id, prompt) }
func (a agentSpec) fork(id, prompt string) []string   { return a.expand(a.forkArgs, id, prompt) }

func (a agentSpec) expand(args, session, prompt string) []string {
	command := strings.Fields(a.name + " " + strings.ReplaceAll(args, "SESSION", session))
	command[slices.Index(command, "PROMPT")] = prompt
	return command
}

var claude = agentSpec{
	name:             "claude",
	headlessArgs:     "-p PROMPT",
	resumeLatestArgs: "-p --continue PROMPT",
	resumeScreenArgs: "--continue",
	jsonOutputArgs:   "-p --output-format json PROMPT",
	resumeArgs:       "-p --resume SESSION PROMPT",
	forkArgs:         "-p --resume SESSION --fork-session PROMPT",
	startSubagent: func(task string) fakemodel.Reply {
		return toolCall("Agent", `{"description":"a task","prompt":%q,"subagent_type":"general-purpose","run_in_background":true}`, task)
	},
	readyText:       "❯",
	cursor:          "❯",
	compactCommand:  "/compact",
	compactedText:   "Compacted",
	interruptedText: "[Request interrupted by user",
	skillsDir:       ".claude/skills",
	selfEditedFile:  ".claude.json",
}

var codex = agentSpec{
	name:             "codex",
	headlessArgs:     "exec PROMPT",
	resumeLatestArgs: "exec resume --last PROMPT",
	resumeScreenArgs: "resume --last",
	jsonOutputArgs:   "exec --json PROMPT",
	resumeArgs:       "exec resume SESSION PROMPT",
	forkArgs:         "exec fork SESSION PROMPT",
	startSubagent: func(task string) fakemodel.Reply {
		return toolCall("spawn_agent", `{"task_name":"helper","message":%q}`, task).InNamespace("collaboration")
	},
	readyText:       "GPT-6",
	cursor:          "›",
	compactCommand:  "/compact",
	compactedText:   "Context compacted",
	interruptedText: "turn_aborted",
	hasLauncher:     true,
	skillsDir:       ".agents/skills",
}

// Gemini compacts only at a prompt, so compaction() works from a session's second prompt on. It cannot fork, and a
// parent waits for its subagent.
var gemini = agentSpec{
	name:             "gemini",
	headlessArgs:     "-p PROMPT",
	resumeLatestArgs: "--resume latest -p PROMPT",
	jsonOutputArgs:   "-o json -p PROMPT",
	resumeArgs:       "--resume SESSION -p PROMPT",
	startSubagent: func(task string) fakemodel.Reply {
		return toolCall("invoke_agent", `{"agent_name":"generalist","prompt":%q}`, task)
	},
	readyText:      "Type your message",
	cursor:         ">",
	enterDelay:     50 * time.Millisecond,
	compactCommand: "/compress",
	compactedText:  "Chat history compressed",
	skillsDir:      ".gemini/skills",
}

var opencode = agentSpec{
	name:             "opencode",
	headlessArgs:     "run PROMPT",
	resumeLatestArgs: "run --continue PROMPT",
	jsonOutputArgs:   "run --format json PROMPT",
	resumeArgs:       "run --session SESSION PROMPT",
	forkArgs:         "run --session SESSION --fork PROMPT",
	// The parent waits for the subagent.
	startSubagent: func(task string) fakemodel.Reply {
		return toolCall("task", `{"description":"a task","prompt":%q,"subagent_type":"general"}`, task)
	},
	readyText:      "Scripted Model",
	cursor:         "┃ ",
	compactCommand: "/compact",
	compactedText:  "Compaction ·",
	skillsDir:      ".opencode/skills",
}

func allAgents() []agentSpec { return []agentSpec{claude, codex, gemini, opencode} }

// onAgents runs a scenario on each of the agents, in a workspace of its own.
func onAgents(t *testing.T, agents []agentSpec, scenario func(w *workspace)) {
	t.Parallel()
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) { scenario(agentWorkspace(t, a)) })
	}
}

func onClaudeAndCodex(t *testing.T, scenario func(w *workspace)) {
	onAgents(t, []agentSpec{claude, codex}, scenario)
}

// agentWorkspace is newWorkspace with an agent, real or fake.
func agentWorkspace(t *testing.T, a agentSpec) *workspace {
	w := newWorkspace(t)
	if !usingRealAgents() {
		a.readyText, a.cursor, a.compactedText = fakeagent.Cursor, fakeagent.Cursor, fakeagent.Compacted
		a.compactCommand, a.enterDelay, a.hasLauncher = "/compact", 0, false
	}
	w.agent = a
	return w
}

// needsRealAgent skips a scenario that the fake agent cannot run, or that depends on the real clock. coveredBy
// names the tests that check reanchor's part of it without a real agent.
func needsRealAgent(t *testing.T, coveredBy ...string) {
	t.Helper()
	if !usingRealAgents() {
		t.Skipf("needs a real agent; see %s, or set %s=$(scripts/install-agents)", strings.Join(coveredBy, ", "), agentsVariable)
	}
}

// useDirectTools switches Codex to the one model that calls tools without JavaScript and does not encrypt a
// subagent's task. Other agents are unaffected.
func (w *workspace) useDirectTools() {
	if w.agent.name != codex.name {
		return
	}
	w.agent.startSubagent = func(task string) fakemodel.Reply {
		return toolCall("spawn_agent", `{"message":%q}`, task).InNamespace("multi_agent_v1")
	}
	path := w.resolve("~/.codex/config.toml")
	w.write(path, "model = \"gpt-5.5\"\nnotice.model_migrations = {\"gpt-5.5\" = \"gpt-6-sol\"}\n"+w.read(path))
}

// onAllAgentsKeepingSettings also checks that the scenario left the user's settings unchanged.
func onAllAgentsKeepingSettings(t *testing.T, scenario func(w *workspace)) {
	onAgents(t, allAgents(), func(w *workspace) {
		before := w.userSettings()
		scenario(w)
		for name, text := range w.userSettings() {
			w.expect(name, text).lacks(reanchorPath(), w.state)
			// On its screen Codex adds a table of the tips that it has shown.
			kept, _, _ := strings.Cut(text, "\n[tui]")
			if name != w.agent.selfEditedFile && kept != before[name] {
				w.Errorf("%s has changed from\n%s\nto\n%s", name, before[name], text)
			}
		}
	})
}

// userSettings returns the current content of the files that the home started with.
func (w *workspace) userSettings() map[string]string {
	files := map[string]string{".gitconfig": w.read("~/.gitconfig")}
	for _, adapter := range registry.All() {
		for name := range adapter.OfflineSetup(w.model.URL, w.repo).Files {
			files[name] = w.read("~/" + name)
		}
	}
	return files
}

// stopHookArgs returns the agent's arguments that add a user's Stop hook.
func (w *workspace) stopHookArgs(command string) []string {
	if w.agent.name == codex.name {
		return []string{"--dangerously-bypass-hook-trust", "-c", `hooks.Stop=[{hooks=[{type="command",command="` + command + `"}]}]`}
	}
	return []string{`--settings={"hooks":{"Stop":[{"hooks":[{"type":"command","command":"` + command + `"}]}]}}`}
}

// addUserHook adds a user's hook at each of the events, and returns the settings file.
func (w *workspace) addUserHook(command string, events ...string) string {
	var asJSON, asTOML []string
	for _, event := range events {
		asJSON = append(asJSON, fmt.Sprintf(`%q: [{"hooks": [{"type": "command", "command": %q}]}]`, event, command))
		asTOML = append(asTOML, fmt.Sprintf("%s = [{hooks = [{type = \"command\", command = %q}]}]\n", event, command))
	}
	if w.agent.name == claude.name {
		path := "~/.claude/settings.json"
		w.write(path, strings.Replace(w.read(path), "{", `{"hooks": {`+strings.Join(asJSON, ", ")+"},", 1))
		return path
	}
	path := "~/.codex/config.toml"
	w.write(path, w.read(path)+"[hooks]\n"+strings.Join(asTOML, ""))
	if !usingRealAgents() {
		return path
	}
	// Codex runs a hook once the user has trusted it.
	s := w.startOnScreen(filepath.Join(agentsDir(), codex.name))
	s.WaitScreen("Trust all")
	w.eventually("the dialog to take keys", func() bool {
		s.Send("2")
		return strings.Contains(s.Screen(), "› 2. Trust all")
	})
	s.Send("\r")
	w.eventually("Codex to trust the hook", func() bool { return strings.Contains(w.read(path), "trusted_hash") })
	s.HangUp()
	return path
}
