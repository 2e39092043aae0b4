package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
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
	needsRealAgent(t, "TestContractBriefsDenialAndSendBack", "TestAttachAddsOnePluginToTheUsers", "TestEvents", "TestTheLongestServerOwnsATool")
	w := agentWorkspace(t, opencode)
	w.write(w.path("mine.js"), opencodeUserPlugin)
	w.write(w.path("hub.js"), opencodeMCPServer)
	w.env = append(w.env, `OPENCODE_CONFIG_CONTENT={ // mine
		"plugin": ["file://`+w.path("mine.js")+`"],
		"mcp": {"git.hub": {"type": "local", "command": ["node", "`+w.path("hub.js")+`"]}}}`)
	config := filepath.Join(w.home, ".config/opencode/opencode.json")
	before := w.read(config)
	w.git("init", "--bare", w.path("remote"))
	w.git("remote", "add", "origin", w.path("remote"))
	w.model.SetScripts(fakemodel.Scripts{
		Main: fakemodel.Sequence(
			fakemodel.Shell("echo BROKEN; exit 3"),
			toolCall("read", `{"filePath": "docs/rules.md"}`),
			toolCall("write", `{"filePath": "new.txt", "content": "x\n"}`),
			toolCall("todowrite", `{"todos": [{"content": "OPEN-ITEM", "status": "pending", "priority": "high"}]}`),
			compaction(),
			toolCall("git_hub_merge_pull_request", `{}`),
			opencode.startSubagent("SUBAGENT-WORDS"),
			fakemodel.Shell("echo SECOND; exit 4").Full(),
			fakemodel.Shell("rm new.txt"),
			fakemodel.Say("never heard").Before(w.killAgent),
			fakemodel.Shell("true"),
		),
		Subagent: fakemodel.Sequence(fakemodel.Shell("git push origin topic")),
	})
	const goal = `Mend the "cents" bug`
	w.reanchor("--gate", "off", "opencode", "run", "--auto", goal)

	requests := w.model.Requests()
	w.expect("the first request", requests.Of(fakemodel.Main)[0].Text()).has("reanchor note").lacks(briefHeading)
	w.expect("the summary's request", requests.Of(fakemodel.Compact)[1].Text()).has(strings.TrimSpace(protocol.SummaryGuidance())).lacks(briefHeading)
	briefs := w.briefs(2)
	briefs[0].has("BROKEN", "docs/rules.md", "new.txt", "OPEN-ITEM").lacks("SECOND")
	briefs[1].has("SECOND").section("Objective").has(goal).lacks(`"Mend`, "PLUGIN-WORDS", "SUBAGENT-WORDS")
	w.requestWith("PLUGIN-WORDS")
	w.brief(w.requestWith("cut short")).section("Objective").has(goal).lacks("cut short")

	if held := w.events(protocol.Held); len(held) != 2 || held[0].Text != "mcp__git_hub__merge_pull_request" || held[1].Subagent == "" {
		t.Errorf("held %+v, want the MCP tool and the subagent's push", held)
	}
	if _, err := os.Stat(w.path("merged")); err == nil || w.git("ls-remote", "origin") != "" {
		t.Error("a held call ran")
	}
	if ended := w.events(protocol.CommandEnded)[0]; ended.Exit == nil || *ended.Exit != 3 {
		t.Errorf("the first command ended with %+v, want exit 3", ended)
	}
	if tokens := w.events(protocol.Measured)[0].Tokens; tokens != (protocol.Tokens{Context: 1010, Window: 200000, Spent: 1010}) {
		t.Errorf("the first request measured %+v", tokens)
	}
	if n := len(w.events(protocol.Prompted)); n != 4 {
		t.Errorf("%d prompts are on record, want each process's own and its plugin's, once", n)
	}
	if w.read(config) != before || w.git("status", "--porcelain", "--ignored") != "" {
		t.Error("a file of the user's has changed")
	}

	w.reanchor("opencode", "run", "--continue", "--fork", "FORKED")
	w.brief(w.requestWith("FORKED")).section("Objective").has(goal)
	if runs := w.runIDs(); len(runs) != 1 {
		t.Errorf("the fork left its run: %v", runs)
	}
}

// wantPlanning checks that the latest request was the plan agent's.
func wantPlanning(w *workspace) {
	w.Helper()
	requests := w.model.Requests().Of(fakemodel.Main)
	w.expect("the last request", string(requests[len(requests)-1].Body)).has("PLANNER-PROMPT")
}

const opencodePlanner = `OPENCODE_CONFIG_CONTENT={"agent": {"plan": {"prompt": "PLANNER-PROMPT"}}, "permission": {"bash": {"echo asks*": "ask"}}}`

func TestOpenCodeRunIsGatedAndWaitsOutAnOutage(t *testing.T) {
	needsRealAgent(t, "TestContractForbidAndVerify", "TestContractResumeAfterACrashAndAnOutage", "TestAttachLeavesTheUsersRetries")
	w := agentWorkspace(t, opencode)
	w.env = append(w.env, opencodePlanner)
	// Without its package for plugins, OpenCode first asks a registry, and npm would pause for a minute between tries.
	var tries atomic.Int64
	registry := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		reply.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer registry.Close()
	w.env = append(w.env, "npm_config_registry="+registry.URL)
	w.must(os.RemoveAll(filepath.Join(w.home, ".config/opencode/node_modules")))
	outage := fakemodel.Fail(http.StatusInternalServerError, fakemodel.APIError{Type: "api_error", Message: "Out of order"}, http.Header{"Retry-After-Ms": {"1"}})
	work := fakemodel.Sequence(fakemodel.Shell(`echo "retries=$npm_config_fetch_retries." >> app.txt`), fakemodel.Say("EARLY"), fakemodel.Shell("touch mended; git diff"), fakemodel.Say("FINAL"))
	w.model.SetScripts(fakemodel.Scripts{Main: func(r fakemodel.Request) fakemodel.Reply {
		if !strings.Contains(r.Text(), "cut short") {
			return outage
		}
		return work(r)
	}})
	out := w.reanchor("--verify", "test -e mended", "opencode", "run", "--agent", "plan", "Mend it")

	w.expect("the output", out.stdout).hasInOrder("EARLY", "FINAL")
	w.expect("the request after the stop", w.requestWith("Completion pass").Text()).hasInOrder("EARLY", "The verification fails")
	wantPlanning(w)
	w.expect("the command's environment", w.read("app.txt")).has("retries=.")
	if n := tries.Load(); n != 2 {
		t.Errorf("the registry was tried %d times, want once in each of two starts", n)
	}
	if waits := w.events(protocol.Waiting); len(waits) != 1 || waits[0].Reason != protocol.Server {
		t.Errorf("waited for %+v, want one outage", waits)
	}
	if ends := w.events(protocol.TurnEnded); len(ends) != 1 || ends[0].Text != "FINAL" {
		t.Errorf("the turn ended with %+v", ends)
	}
}

func TestOpenCodeScreen(t *testing.T) {
	needsRealAgent(t, "TestContractOnTheScreen", "TestAnUnattendedScreenIsKeptGoingThroughAllThatHoldsItUp", "TestEvents", "TestThePluginPromptsAResumedScreen")
	w := agentWorkspace(t, opencode)
	w.env = append(w.env, opencodePlanner)
	w.model.Play(fakemodel.Shell("echo x >> app.txt"), fakemodel.Say("EARLY"), fakemodel.Shell("touch mended"), fakemodel.Say("ROUND-ONE"),
		fakemodel.Shell("touch woken"), fakemodel.Say("ROUND-TWO"))
	s := w.newScreen()
	s.Start(w.command(reanchorPath(), "--verify", "test -e mended", "--until", "test -e woken", "opencode", "--agent", "plan"))
	s.awaitAgent()
	s.submit("Mend it")
	w.awaitEvent(protocol.RoundEnded, 2)
	w.expect("the woken request", w.requestWith("does not pass yet").Text()).hasInOrder("EARLY", "Completion pass", "ROUND-ONE", "The user's check fails")
	wantPlanning(w)
	if len(w.events(protocol.Restarting)) != 0 {
		t.Error("the screen was restarted, not woken")
	}

	s.compact()
	w.awaitEvent(protocol.Reset, 1)
	w.model.Play(fakemodel.Shell("echo asks"))
	s.submit("Go further")
	if dialog := w.awaitEvent(protocol.DialogOpened, 1); dialog.Text != "echo asks" {
		t.Errorf("the dialog is %+v", dialog)
	}
	w.briefs(1)[0].section("Objective").has("Mend it", "Go further").lacks("Completion pass", "does not pass yet")
	s.Send("\x1b")
	w.awaitEvent(protocol.TurnInterrupted, 1)

	w.model.Play(fakemodel.Say("never heard").Before(w.killAgent), fakemodel.Say("BACK-AGAIN"))
	s.submit("Once more")
	w.awaitEvent(protocol.TurnEnded, 3)
	s.WaitScreen("BACK-AGAIN")
	w.brief(w.requestWith("cut short")).has("Once more")
	wantPlanning(w)

	s.submit("/new")
	s.WaitScreen("Ask anything")
	s.turn("Something else")
	w.brief(w.requestWith("Something else"))
	s.submit("/undo")
	s.WaitScreen("reverted")
	s.Send("\r") // The undone prompt is back in the input box.
	w.expect("the withdrawn prompt", w.awaitEvent(protocol.Withdrawn, 1).Text).has("Something else")

	var reasons []protocol.Reason
	for _, reset := range w.events(protocol.Reset) {
		reasons = append(reasons, reset.Reason)
	}
	if want := []protocol.Reason{protocol.Compaction, protocol.Restart, protocol.Clear}; !slices.Equal(reasons, want) {
		t.Errorf("the resets were %v, want %v", reasons, want)
	}
}

func TestOpenCodeRunsWithoutOurHooks(t *testing.T) {
	needsRealAgent(t, "TestWarnsWhenHooksDoNotRun")
	t.Parallel()
	for name, trap := range map[string]struct{ damage, flag, warning string }{
		"broken plugin": {`echo '}{' >> "$plugin"`, "--auto", "our hooks did not run in opencode"},
		"missing hook":  {`sed -i.old '1s|"/|"/gone/|' "$plugin"`, "--auto", "our hooks did not run in opencode"},
		"pure":          {"", "--pure", "--pure turns hooks off"},
	} {
		t.Run(name, func(t *testing.T) {
			w := agentWorkspace(t, opencode)
			launcher := w.path("bin/opencode")
			w.write(launcher, "#!/bin/sh\nplugin=${OPENCODE_CONFIG_CONTENT#*file://}\nplugin=${plugin%%\\\"*}\n"+trap.damage+
				"\nexec "+filepath.Join(agentsDir(), "opencode")+` "$@"`+"\n")
			w.must(os.Chmod(launcher, 0o700))
			w.model.Play(fakemodel.Shell("echo ran > proof"), fakemodel.Say("FINAL"))
			out := w.reanchor("run", "--", launcher, "run", trap.flag, "Do it")
			w.expect("the output", out.stdout+out.stderr).has("FINAL", trap.warning)
			w.expect("the proof", w.read("proof")).has("ran")
		})
	}
}
