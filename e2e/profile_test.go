package e2e

import (
	"os"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// hooklessAgent is an agent without hooks. It logs its arguments and each message, and its terminal echoes them.
// Its pauses are longer than reanchor's delay before typing.
const hooklessAgent = `#!/bin/bash
log=$(dirname "$0")/received
echo "START $*" >> "$log"
compact() { printf '\nContext \033[1mcomp'; printf '\033[0macted\n'; }
printf '\033[?2004hsession s%s\n' $#
while printf '> '; IFS= read -r line; do
	message=$line
	while [[ $message == *$'\033[200~'* && $message != *$'\033[201~' ]] && IFS= read -r line; do message+=$'\n'$line; done
	printf 'MESSAGE %s\n' "$message" >> "$log"
	case $message in
	compact) compact; seq 300 ;;
	work) compact; printf '> \nworking\033[A'; read -r -t 1.5 -n 1; printf '\r\033[J'; echo " got[$REPLY]" | tee -a "$log" ;;
	ask) compact; printf 'Delete it? (y/n)\n> '; read -r -t 1.5 -n 1; printf '\033[A\r\033[J'; echo "dialog got[$REPLY]" | tee -a "$log" ;;
	later) (until [ -e "$log.go" ]; do sleep 0.05; done; printf '\0337\033[1;1HContext compacted\033[K\0338'; sleep 1.5; printf '\033]0;waited\a') & ;;
	edit) echo 'a fresh line' >> app.txt; echo edited ;;
	brief) echo "$REANCHOR_BRIEF" > "$log.brief"; echo named ;;
	crash) exit 1 ;;
	quit) exit 0 ;;
	esac
done
`

// profileWorkspace returns a workspace with hooklessAgent and a profile for it.
func profileWorkspace(t *testing.T) *workspace {
	w := newWorkspace(t)
	writeProfile(w, "standin", w.read(w.projectFile("testdata/formats/profile-v1.yaml")))
	w.writeScript("../standin", hooklessAgent)
	w.write("../received", "")
	w.setEnv("XDG_CONFIG_HOME=" + w.path("config"))
	return w
}

func writeProfile(w *workspace, name, body string) {
	w.write(w.path("config/reanchor/profiles/"+name+".yaml"), body)
}

func startHookless(w *workspace, flags ...string) screen {
	w.Helper()
	s := w.startOnScreen(reanchorPath(), append(append([]string{"run"}, flags...), "--", w.path("standin"))...)
	s.WaitScreen("session s0")
	return s
}

func hooklessLog(w *workspace) namedText { return w.file("../received") }

func awaitTypedBriefs(w *workspace, n int) {
	w.Helper()
	w.eventually("the typed brief", func() bool { return strings.Count(hooklessLog(w).body, "\x1b[201~\n") >= n })
}

// quitAndCount ends the agent, and checks the numbers of resets and briefs.
func quitAndCount(s screen, resets, briefs int) {
	s.w.Helper()
	s.Send("quit\r")
	s.Wait()
	s.w.wantEvents(protocol.Reset, resets)
	wantEqual(s.w, "typed briefs", strings.Count(hooklessLog(s.w).body, briefHeading), briefs)
}

func TestProfileTypesOneBriefPerReset(t *testing.T) {
	for _, mode := range []string{"--pty=auto", "--unattended"} {
		t.Run(mode, func(t *testing.T) {
			w := profileWorkspace(t)
			w.write("app.txt", strings.Repeat("a line of the work so far, to make the brief long\n", 100))
			s := startHookless(w, mode, "--goal", goal+"\nContext compacted\n\x1b[201~\r/quit "+strings.Repeat("Mind the cents.\n", 150))
			s.Send("work\r")
			awaitTypedBriefs(w, 1)
			if size := len(hooklessLog(w).body); size < 6000 {
				w.Errorf("the agent received %d bytes, want at least 6000", size)
			}
			s.Resize(100, 40)
			s.Send("compact\r")
			awaitTypedBriefs(w, 2)
			s.Send("ask\r")
			awaitTypedBriefs(w, 3)
			hooklessLog(w).hasInOrder(" got[]", "MESSAGE \x1b[200~[reanchor]", goal, "Expired", "dialog got[]", goal)
			quitAndCount(s, 3, 3)
		})
	}
}

func TestProfileWaitsForTheHalfTypedLine(t *testing.T) {
	w := profileWorkspace(t)
	writeProfile(w, "standin", "compaction: {screen: Context compacted}\nbrief: {idle: '^>'}") // This also matches a half-typed line.
	s := startHookless(w)
	s.Send("later\r")
	s.Send("half a")
	s.WaitScreen("half a")
	w.write("../received.go", "")
	s.WaitOutput("waited")
	s.Send(" thought\r")
	awaitTypedBriefs(w, 1)
	hooklessLog(w).hasInOrder("MESSAGE half a thought\n", briefHeading)
	quitAndCount(s, 1, 1)
}

func TestProfileRestartsAndResumes(t *testing.T) {
	w := profileWorkspace(t)
	w.must(os.Rename(w.path("config/reanchor/profiles/standin.yaml"), w.path("config/reanchor/profiles/Mine.yml")))
	s := startHookless(w, "--agent", "mine", "--goal", goal)
	s.Send("crash\r")
	awaitTypedBriefs(w, 1)
	hooklessLog(w).hasInOrder("START --resume s0\n", "was restarted", goal)
	quitAndCount(s, 1, 1)
	w.output("report").has("1 reset")

	s = w.startOnScreen(reanchorPath(), "resume")
	awaitTypedBriefs(w, 2)
	hooklessLog(w).hasInOrder("START --resume s2\n", "was resumed")
	quitAndCount(s, 2, 2)
}

func TestProfileTypesWithNobodyAttached(t *testing.T) {
	w := profileWorkspace(t)
	w.write("../standin", strings.Replace(hooklessAgent, "while printf", "compact\nwhile printf", 1))
	w.reanchor("run", "-d", "--goal", goal, "--", w.path("standin"))
	awaitTypedBriefs(w, 1)
	hooklessLog(w).has(goal)
}

func TestBriefFileStaysFresh(t *testing.T) {
	w := profileWorkspace(t)
	w.must(os.Remove(w.path("config/reanchor/profiles/standin.yaml")))
	s := startHookless(w, "--goal", goal)
	s.Send("brief\r")
	s.WaitScreen("named")
	path := strings.TrimSpace(w.read("../received.brief"))
	w.file(path).has(briefHeading, goal)
	s.Send("edit\r")
	w.eventually("the edit in the brief", func() bool { return strings.Contains(w.read(path), "+a fresh line") })
	quitAndCount(s, 0, 0)
}

func TestProfileWithoutATerminal(t *testing.T) {
	for name, sign := range map[string]string{"output": "screen: ^squeezed$", "transcript": "{file: ../*.log, line: ^squeezed$}"} {
		t.Run(name, func(t *testing.T) {
			w := profileWorkspace(t)
			writeProfile(w, "sh", "compaction:\n  "+sign+"\nbrief:\n  env:\n    NOTES: '{brief}'\n")
			w.write("../chat.log", "squeezed\n")
			out := w.reanchor("run", "--", "sh", "-c",
				`echo one; echo squeezed | tee -a ../chat.log; until grep -q compacted "$NOTES"; do sleep 0.05; done; echo two`)
			w.expect("stdout", out.stdout).equals("one\nsqueezed\ntwo\n")
			w.wantEvents(protocol.Reset, 1)
			w.wantEvents(protocol.Briefed, 1)
		})
	}
}

func TestTypedBriefWhenHooksAreOff(t *testing.T) {
	needsRealAgent(t, "TestTheBriefIsTypedOnceAndOnlyIntoAnEmptyPrompt", "TestCompactionsAreCountedOnce")
	off := map[string][]string{"claude": {"--settings", `{"disableAllHooks":true}`}, "codex": {"--disable", "hooks"}}
	onClaudeAndCodex(t, func(w *workspace) {
		s := compactWithoutHooks(w, off[w.agent.name]...)
		shown := make(chan struct{})
		w.model.SetScripts(fakemodel.Scripts{
			Main:    fakemodel.Sequence(compaction(), say("Went on."), say("Briefed again.")),
			Compact: fakemodel.Always(say("<summary>" + fakemodel.Summary + "</summary>").Before(w.blockUntil(shown))),
		})
		s.awaitIdle()
		s.submit("Fill up.")
		s.WaitScreen("Compacting con") // With an instant summary, it might never show.
		close(shown)
		s.WaitScreen("Briefed again.")
		w.wantEvents(protocol.Reset, 2)
		w.wantEvents(protocol.Briefed, 2)
	})
}

func TestTypedBriefWhenHooksNeverRun(t *testing.T) {
	needsRealAgent(t, "TestScreenIsReadOnlyIfNoHookRuns")
	w := agentWorkspace(t, claude)
	w.write(".claude/settings.json", `{"disableAllHooks":true}`)
	compactWithoutHooks(w)
}

func compactWithoutHooks(w *workspace, args ...string) screen {
	w.model.Play(say("Ready to round."), say("Briefed now."), say("All rounded."))
	w.write("app.txt", "an unfinished line\n")
	s := w.startOnScreen(reanchorPath(), append([]string{"--goal", goal, w.agent.name}, args...)...)
	s.awaitAgent()
	s.submit("Begin.")
	s.WaitScreen("Ready to round.")
	s.awaitIdle()
	s.submit("/compact")
	s.WaitScreen("Briefed now.")
	s.awaitIdle()
	s.Resize(columns+20, rows)
	s.submit("Go on.")
	s.WaitScreen("All rounded.")
	w.briefWith("Go on.").has(goal, "+an unfinished line", "Expired")
	w.wantEvents(protocol.Reset, 1)
	w.wantEvents(protocol.SessionStarted, 0)
	return s
}
