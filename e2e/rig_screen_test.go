package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

const columns, rows = 140, 50

type screen struct {
	*termtest.Terminal
	w *workspace
}

func (w *workspace) newScreen() screen {
	s := screen{termtest.New(w.T, columns, rows), w}
	s.Timeout = waitTimeout
	w.Cleanup(func() {
		if w.Failed() {
			w.Logf("the last screen:\n%s", s.Screen())
		}
	})
	return s
}

func (w *workspace) startOnScreen(name string, args ...string) screen {
	s := w.newScreen()
	s.Start(w.command(name, args...))
	return s
}

func (w *workspace) attach() screen { return w.startOnScreen(reanchorPath(), "attach") }

// interactiveShell starts bash with job control, and waits for its prompt, "shell> ".
func (w *workspace) interactiveShell() screen {
	w.Helper()
	w.setEnv("PS1=shell> ")
	s := w.startOnScreen("bash", "--norc", "--noediting", "-i")
	s.WaitOutput("shell> ")
	return s
}

// interactive opens the agent's screen, under reanchor with the given flags.
func (w *workspace) interactive(flags ...string) screen {
	w.Helper()
	s := w.startOnScreen(reanchorPath(), append(flags, w.agent.name)...)
	s.awaitAgent()
	return s
}

// awaitAgent waits until the agent accepts input.
func (s screen) awaitAgent() {
	s.w.Helper()
	s.WaitOutput("\x1b[?2004h") // bracketed paste
	s.WaitScreen(s.w.agent.readyText)
}

// paste puts text in the input box.
func (s screen) paste(text string) {
	s.Send("\x1b[200~" + text + "\x1b[201~")
}

func (s screen) submit(line string) {
	s.w.Helper()
	if s.w.agent.enterDelay > 0 {
		s.WaitScreen(s.w.agent.readyText)
		s.Send(line)
		// The same line may be further up.
		s.WaitScreenFunc("a draft", func(screen string) bool { return !strings.Contains(screen, s.w.agent.readyText) })
		if name, isCommand := strings.CutPrefix(line, "/"); isCommand {
			// Until its commands have loaded and are suggested, Gemini takes one for a prompt.
			s.WaitScreenFunc("the suggestion of "+line, regexp.MustCompile(`(?m)^ +`+name+` {2,}\S`).MatchString)
		}
	} else {
		s.paste(line)
	}
	s.WaitScreenFunc("the draft "+line, func(screen string) bool {
		// Claude Code follows its cursor with a no-break space.
		return strings.Contains(strings.ReplaceAll(screen, "\u00a0", " "), s.w.agent.cursor+" "+line)
	})
	time.Sleep(s.w.agent.enterDelay)
	s.Send("\r")
}

// turn submits a prompt and waits for the turn to end.
func (s screen) turn(prompt string) {
	s.w.Helper()
	ended := len(s.w.events(protocol.TurnEnded))
	s.submit(prompt)
	s.w.awaitEvent(protocol.TurnEnded, ended+1)
	s.awaitIdle()
}

// awaitIdle waits until the screen no longer says "to interrupt" and the window title has no spinner.
func (s screen) awaitIdle() {
	s.w.Helper()
	s.w.eventually("an idle agent", func() bool {
		titles := strings.Split(s.Output(), "\x1b]0;")
		first, _ := utf8.DecodeRuneInString(last(titles))
		spinning := unicode.Is(unicode.Braille, first) || strings.ContainsRune("✦⏲", first)
		return !spinning && !strings.Contains(s.Screen(), "to interrupt")
	})
}

func (s screen) compact() {
	s.w.Helper()
	s.submit(s.w.agent.compactCommand)
	s.WaitScreen(s.w.agent.compactedText)
	s.awaitIdle()
}

// pursueGoal sets a /goal, which is met once the agent has worked through the replies.
func (s screen) pursueGoal(replies ...fakemodel.Reply) {
	s.w.Helper()
	const last = "The goal is reached."
	if s.w.agent.name == codex.name {
		replies = append(replies, toolCall("update_goal", `{"status":"complete"}`))
	}
	s.w.model.SetScripts(fakemodel.Scripts{
		Main: fakemodel.Sequence(append(replies, say(last))...),
		Evaluator: func(r fakemodel.Request) fakemodel.Reply {
			return fakemodel.Verdict(strings.Contains(r.Text(), last), "as the last message says")
		},
	})
	s.submit("/goal " + goal)
	s.WaitScreen(last)
	s.awaitIdle()
}

// wantRestored checks that the terminal has its earlier settings, and that no mode is left on.
func (s screen) wantRestored(before unix.Termios) {
	s.w.Helper()
	wantEqual(s.w, "termios", s.Termios(), before)
	s.wantModesOff()
}

func (s screen) wantModesOff() {
	s.w.Helper()
	wantSlice(s.w, "modes left on", modesLeftOn(s.Output()))
}

// modesLeftOn returns the terminal modes that output changed and did not reset.
func modesLeftOn(output string) []string {
	const cursorVisible = "25" // the one mode here that is on by default
	on := map[string]bool{}
	for _, m := range regexp.MustCompile(`\x1b\[([?<>])([0-9;]*)([hlum])`).FindAllStringSubmatch(output, -1) {
		switch kind, parameters := m[1]+m[3], m[2]; kind {
		case "?h", "?l":
			for mode := range strings.SplitSeq(parameters, ";") {
				on[mode] = (kind == "?h") != (mode == cursorVisible)
			}
		case ">u", "<u":
			on["kitty keyboard"] = kind == ">u"
		case ">m":
			on["modifyOtherKeys"] = parameters == "4;1" || parameters == "4;2"
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(on)), func(mode string) bool { return !on[mode] })
}

// dialogQuestion is in Claude Code's dialog.
const dialogQuestion = "Do you want to proceed?"

func (s screen) awaitDialog() {
	s.w.Helper()
	s.WaitScreen(dialogQuestion)
	s.w.expect("the dialog", s.Screen()).has(heldNotice).lacks("ask again")
}

// pressUntil repeats a key, because Claude Code's dialog ignores keys at first.
func (s screen) pressUntil(key, what string, done func(screen string) bool) {
	s.w.Helper()
	s.w.eventually(what, func() bool {
		if done(s.Screen()) {
			return true
		}
		s.Send(key)
		return false
	})
}

func dialogClosed(screen string) bool { return !strings.Contains(screen, dialogQuestion) }

func (s screen) answerDialog(number string) {
	s.w.Helper()
	s.awaitDialog()
	s.pressUntil(number, "the dialog to close", dialogClosed)
}

// dismissDialog waits until the dialog reacts to keys, and presses Escape only once, since two more would open
// another dialog.
func (s screen) dismissDialog() {
	s.w.Helper()
	const down, escape = "\x1b[B", "\x1b[27u"
	s.awaitDialog()
	s.pressUntil(down, "the selection to move", func(screen string) bool { return strings.Contains(screen, "❯ 2.") })
	s.Send(escape)
	s.WaitScreenFunc("without the dialog", dialogClosed)
}
