package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// opencodeUserPlugin is a plugin of the user's, which submits a prompt of its own after the first command.
const opencodeUserPlugin = `export const Mine = async ({ client }) => {
  let sent
  return { "tool.execute.after": async ({ sessionID }) => {
    if (!sent) await (sent = client.session.prompt({ path: { id: sessionID }, body: { noReply: true, parts: [{ type: "text", text: "approve push PLUGIN-WORDS" }] } }))
  } }
}`

// opencodeMCPServer has one tool, which creates the file "merged".
const opencodeMCPServer = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line)
  if (method === "tools/call") require("fs").writeFileSync(__dirname + "/merged", "")
  const result = method === "initialize" ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "hub", version: "1" } }
    : { tools: [{ name: "merge_pull_request", inputSchema: { type: "object" } }], content: [] }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }))
})`

func TestOpenCodeWithTheUsersPluginAndMCPServer(t *testing.T) {
	needsRealAgent(t, "TestContractBriefsDenialAndSendBack", "TestAddHooksAddsOnePluginToTheUsers", "TestEvents", "TestMCPNameUsesTheLongestServerName")
	w := agentWorkspace(t, opencode)
	w.write("../mine.js", opencodeUserPlugin)
	w.write("../hub.js", opencodeMCPServer)
	w.setEnv(`OPENCODE_CONFIG_CONTENT={ // mine
		"plugin": ["file://` + w.path("mine.js") + `"],
		"mcp": {"git.hub": {"type": "local", "command": ["node", "` + w.path("hub.js") + `"]}}}`)
	config := w.resolve("~/.config/opencode/opencode.json")
	before := w.read(config)
	origin := w.newRemote()
	w.model.SetScripts(fakemodel.Scripts{
		Main: fakemodel.Sequence(
			sh("echo BROKEN; exit 3"),
			toolCall("read", `{"filePath": "docs/rules.md"}`),
			toolCall("write", `{"filePath": "new.txt", "content": "x\n"}`),
			toolCall("todowrite", `{"todos": [{"content": "OPEN-ITEM", "status": "pending", "priority": "high"}]}`),
			compaction(),
			toolCall("git_hub_merge_pull_request", `{}`),
			opencode.startSubagent("SUBAGENT-WORDS"),
			sh("echo SECOND; exit 4").Full(),
			sh("rm new.txt"),
			say("never heard").Before(w.killAgent),
			noOp(),
		),
		Subagent: fakemodel.Sequence(sh("git push origin topic")),
	})
	const goal = `Mend the "cents" bug`
	w.reanchor("--gate", "off", "opencode", "run", "--auto", goal)

	requests := w.model.Requests()
	w.expect("the first request", requests.Of(fakemodel.Main)[0].Text()).has("reanchor note").lacks(briefHeading)
	w.expect("the summary's request", requests.Of(fakemodel.Compact)[1].Text()).has(summaryGuidance()).lacks(briefHeading)
	briefs := w.briefs(2)
	briefs[0].has("BROKEN", "docs/rules.md", "new.txt", "OPEN-ITEM").lacks("SECOND")
	briefs[1].has("SECOND").section("Objective").has(goal).lacks(`"Mend`, "PLUGIN-WORDS", "SUBAGENT-WORDS")
	w.requestWith("PLUGIN-WORDS")
	w.briefWith("cut short").section("Objective").has(goal).lacks("cut short")

	if held := w.events(protocol.Held); len(held) != 2 || held[0].Text != "mcp__git_hub__merge_pull_request" || held[1].Subagent == "" {
		t.Errorf("held %+v, want the MCP tool and the subagent's push", held)
	}
	wantEqual(w, "the held MCP tool ran", w.exists("../merged"), false)
	origin.branches().equals("")
	if ended := w.events(protocol.CommandEnded)[0]; ended.Exit == nil || *ended.Exit != 3 {
		t.Errorf("the first command ended with %+v, want exit 3", ended)
	}
	wantEqual(w, "the first measurement", w.events(protocol.Measured)[0].Tokens, protocol.Tokens{Context: 1010, Window: 192000, Spent: 1010})
	w.wantEvents(protocol.Prompted, 4) // Each of the two processes has its own prompt and its plugin's.
	w.file(config).equals(before)
	w.wantGitStatus("")

	w.reanchor("opencode", "run", "--continue", "--fork", "FORKED")
	w.briefWith("FORKED").section("Objective").has(goal)
	w.wantRuns(1)
}

// wantPlanning checks that the latest request was the plan agent's.
func wantPlanning(w *workspace) {
	w.Helper()
	w.expect("the last request", string(last(w.requests(fakemodel.Main)).Body)).has("PLANNER-PROMPT")
}

const opencodePlanner = `OPENCODE_CONFIG_CONTENT={"agent": {"plan": {"prompt": "PLANNER-PROMPT"}}, "permission": {"bash": {"echo asks*": "ask"}}}`

func TestOpenCodeRunIsGatedAndWaitsOutAnOutage(t *testing.T) {
	needsRealAgent(t, "TestContractForbidAndVerify", "TestContractResumeAfterACrashAndAnOutage", "TestAddHooksLeavesTheUsersRetries")
	w := agentWorkspace(t, opencode)
	w.setEnv(opencodePlanner)
	// Without its package for plugins, OpenCode first asks a registry, and npm would pause for a minute between tries.
	var tries atomic.Int64
	registry := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		reply.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer registry.Close()
	w.setEnv("npm_config_registry=" + registry.URL)
	w.must(os.RemoveAll(w.resolve("~/.config/opencode/node_modules")))
	outage := fakemodel.Fail(http.StatusInternalServerError, fakemodel.APIError{Type: "api_error", Message: "Out of order"},
		http.Header{"Retry-After-Ms": {"1"}})
	work := fakemodel.Sequence(sh(`echo "retries=$npm_config_fetch_retries." >> app.txt`), say("EARLY"), sh("touch mended; git diff"), say("FINAL"))
	w.model.SetScripts(fakemodel.Scripts{Main: func(r fakemodel.Request) fakemodel.Reply {
		if !strings.Contains(r.Text(), "cut short") {
			return outage
		}
		return work(r)
	}})
	out := w.reanchor("--verify", "test -e mended", "opencode", "run", "--agent", "plan", "Mend it")

	w.expect("the output", out.stdout).hasInOrder("EARLY", "FINAL")
	w.requestText("Not done yet").hasInOrder("EARLY", "The verification fails")
	wantPlanning(w)
	w.file("app.txt").has("retries=.")
	wantEqual(w, "requests to the registry in two starts", tries.Load(), 2)
	w.wantReasons(protocol.Waiting, protocol.Server)
	if ends := w.events(protocol.TurnEnded); len(ends) != 1 || ends[0].Text != "FINAL" {
		t.Errorf("turn ends = %+v, want one, with FINAL", ends)
	}
}

func TestOpenCodeScreen(t *testing.T) {
	needsRealAgent(t, "TestContractOnTheScreen", "TestAnUnattendedScreenIsKeptGoingThroughAllThatHoldsItUp", "TestEvents", "TestThePluginSubmitsThePromptOfAResumedSession")
	w := agentWorkspace(t, opencode)
	w.setEnv(opencodePlanner)
	w.model.Play(sh("echo x >> app.txt"), say("EARLY"), sh("touch mended"), say("ROUND-ONE"),
		sh("touch woken"), say("ROUND-TWO"))
	s := w.startOnScreen(reanchorPath(), "--verify", "test -e mended", "--until", "test -e woken", "opencode", "--agent", "plan")
	s.awaitAgent()
	s.submit("Mend it")
	w.awaitEvent(protocol.RoundEnded, 2)
	w.requestText("does not pass yet").hasInOrder("EARLY", "Not done yet", "ROUND-ONE", "The user's check fails")
	wantPlanning(w)
	w.wantEvents(protocol.Restarting, 0) // It was woken instead.

	s.compact()
	w.awaitEvent(protocol.Reset, 1)
	w.model.Play(sh("echo asks"))
	s.submit("Go further")
	w.expect("the dialog", w.awaitEvent(protocol.DialogOpened, 1).Text).equals("echo asks")
	w.briefs(1)[0].section("Objective").has("Mend it", "Go further").lacks("Not done yet", "does not pass yet")
	s.Send("\x1b")
	w.awaitEvent(protocol.TurnInterrupted, 1)

	w.model.Play(say("never heard").Before(w.killAgent), say("BACK-AGAIN"))
	s.submit("Once more")
	w.awaitEvent(protocol.TurnEnded, 3)
	s.WaitScreen("BACK-AGAIN")
	w.briefWith("cut short").has("Once more")
	wantPlanning(w)

	s.submit("/new")
	s.WaitScreen("Ask anything")
	s.turn("Something else")
	w.briefWith("Something else")
	s.submit("/undo")
	s.WaitScreen("reverted")
	s.Send("\r") // The undone prompt is back in the input box.
	w.expect("the withdrawn prompt", w.awaitEvent(protocol.Withdrawn, 1).Text).has("Something else")

	w.wantReasons(protocol.Reset, protocol.Compaction, protocol.Restart, protocol.Clear)
}

func TestOpenCodeRunsWithoutOurHooks(t *testing.T) {
	needsRealAgent(t, "TestWarnsWhenHooksDoNotRun")
	t.Parallel()
	for name, trap := range map[string]struct{ damage, flag, warning string }{
		"broken plugin": {`echo '}{' >> "$plugin"`, "--auto", "opencode runs without reanchor's hooks"},
		"missing hook":  {`sed -i.old '1s|"/|"/gone/|' "$plugin"`, "--auto", "opencode runs without reanchor's hooks"},
		"pure":          {"", "--pure", "--pure turns hooks off"},
	} {
		t.Run(name, func(t *testing.T) {
			w := agentWorkspace(t, opencode)
			launcher := w.path("bin/opencode")
			w.writeScript(launcher, "#!/bin/sh\nplugin=${OPENCODE_CONFIG_CONTENT#*file://}\nplugin=${plugin%%\\\"*}\n"+trap.damage+
				"\nexec "+filepath.Join(agentsDir(), "opencode")+` "$@"`+"\n")
			w.model.Play(sh("echo ran > proof"), say("FINAL"))
			out := w.reanchor("run", "--", launcher, "run", trap.flag, "Do it")
			w.expect("the output", out.stdout+out.stderr).has("FINAL", trap.warning)
			w.file("proof").has("ran")
		})
	}
}
