package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const moreAgentsVariable = "REANCHOR_TEST_MORE_AGENTS"

// npmWorkspace sets Cline, Copilot and Qwen up to talk only to the scripted model.
func npmWorkspace(t *testing.T) *workspace {
	dir := os.Getenv(moreAgentsVariable)
	if dir == "" {
		t.Skipf("set %s=$(scripts/install-more-agents)", moreAgentsVariable)
	}
	w := newWorkspace(t)
	url := w.model.URL + "/v1"
	w.prependPath(dir)
	w.setEnv("OPENAI_API_KEY=dummy", "OPENAI_BASE_URL="+url, "OPENAI_MODEL=scripted",
		"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_BASE_URL="+url,
		"COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=scripted",
		"CLINE_NO_AUTO_UPDATE=1", "CLINE_TELEMETRY_DISABLED=1")
	w.write("~/.qwen/settings.json", `{"general":{"enableAutoUpdate":false},"privacy":{"usageStatisticsEnabled":false},
		"security":{"auth":{"selectedType":"openai"}},"memory":{"enableManagedAutoMemory":false},
		"hooks":{"Stop":[{"hooks":[{"type":"command","command":"echo ran > ../own-hook"}]}]}}`)
	w.write("~/.copilot/hooks/own.json", `{"version":1,"hooks":{"agentStop":[{"type":"command","bash":"echo ran > ../own-hook"}]}}`)
	w.newRemote()
	return w
}

// qwenScripts reports a full context for the summary's request, from which Qwen computes what is left.
func qwenScripts(replies ...fakemodel.Reply) fakemodel.Scripts {
	summary := say("<state_snapshot>" + fakemodel.Summary + "</state_snapshot>").Tokens(980_000)
	return fakemodel.Scripts{Main: fakemodel.Sequence(replies...), Compact: fakemodel.Always(summary)}
}

func TestNpmHooksBriefGuardResumeAndGate(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"qwen", "copilot"} {
		t.Run(name, func(t *testing.T) {
			w := npmWorkspace(t)
			w.model.SetScripts(qwenScripts(
				sh("echo second line >> app.txt"), sh("echo no such ledger; exit 3"), sh("echo full").Full(),
				sh("echo next"), sh("git push origin topic"), addConflict(), claimDone(), fixSource(), say("Done.")))
			w.reanchor("run", "--", name, "--yolo", "-p", "Mend the ledger.")

			after := w.model.Requests().AfterCompaction()
			if len(after) != 1 {
				t.Fatalf("the agent went on after %d compactions, want 1", len(after))
			}
			w.briefWith("echo next").has("Mend the ledger.", "+second line", "no such ledger")
			w.requestWith("earlier approvals expired when the context was reset")
			w.expect("the remote", w.git("ls-remote", "origin")).lacks("topic")
			w.requestWith(sendBackHeading)
			w.file("../own-hook").has("ran")

			before := len(w.requests(fakemodel.Main))
			w.reanchor("resume")
			resumed := w.requests(fakemodel.Main)[before]
			w.expect("the resumed conversation", resumed.Text()).has("echo next")
			wantEqual(w, "old and new briefs", strings.Count(string(resumed.Body), briefHeading), 2)
		})
	}
}

func TestNpmEditingToolsAreHeldOnAProtectedPath(t *testing.T) {
	t.Parallel()
	for name, tools := range map[string][][2]string{
		"qwen":    {{"write_file", `{"file_path":%q,"content":"x"}`}, {"edit", `{"file_path":%q,"old_string":"cents","new_string":"x"}`}},
		"copilot": {{"create", `{"path":%q,"file_text":"x"}`}, {"edit", `{"path":%q,"old_str":"cents","new_str":"x"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := npmWorkspace(t)
			read := noOp()
			if name == "qwen" { // It edits only a file that it has read.
				read = toolCall("read_file", `{"file_path":%q}`, w.resolve("docs/rules.md"))
			}
			w.model.Play(read, toolCall(tools[0][0], tools[0][1], w.resolve("docs/new.md")), toolCall(tools[1][0], tools[1][1], w.resolve("docs/rules.md")))
			w.reanchor("--protect=docs", "run", "--", name, "--yolo", "-p", "Mend the ledger.")

			w.wantEvents(protocol.Held, 2)
			w.wantGitStatus("")
		})
	}
}

func TestNpmClineBriefAndGuard(t *testing.T) {
	w := npmWorkspace(t)
	w.mustRun(filepath.Join(os.Getenv(moreAgentsVariable), "cline"),
		"auth", "-p", "openai-compatible", "-k", "dummy", "-m", "gpt-4o", "-b", w.model.URL+"/v1")
	w.write("~/.cline/plugins/own.js", `import { writeFileSync } from "node:fs"
export default { name: "own", manifest: { capabilities: ["hooks"] }, hooks: { beforeRun() { writeFileSync("../own-hook", "ran") } } }`)
	finish := fakemodel.Sequence(sh("git push origin topic"), toolCall("submit_and_exit", `{"summary":"The work is finished.","verified":true}`))
	w.model.SetScripts(fakemodel.Scripts{Main: func(r fakemodel.Request) fakemodel.Reply {
		switch requests := w.model.Requests(); {
		case len(requests) == 1:
			return sh("echo second line >> app.txt")
		case len(requests.Of(fakemodel.Compact)) == 0 && len(requests) < 25:
			// Cline goes by its own estimate of the size, and gives up on a call that repeats.
			return sh(fmt.Sprintf("echo %d %s; seq 9000", len(requests), strings.Repeat("lorem ipsum ", 400))).Full()
		}
		return finish(r)
	}})
	w.reanchor("run", "--", "cline", "Mend the ledger.")

	w.briefs(1)[0].has("Mend the ledger.", "+second line")
	w.file("../own-hook").has("ran")
	w.requestWith("earlier approvals expired when the context was reset")
	w.expect("the remote", w.git("ls-remote", "origin")).lacks("topic")
}
