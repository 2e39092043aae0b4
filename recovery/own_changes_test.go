package recovery

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/brief/handoff"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

var shop = map[string]string{"app.py": "total = 1\n", "lib.py": "rate = 1\n", "docs/rules.md": "Cents.\n"}

// shell runs a script in the repository, clearly apart in time from the hooks before and after it.
func (s *session) shell(script string) {
	s.Helper()
	fixture.AwaitFileClock(s.T)
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	fixture.AwaitFileClock(s.T)
}

// runs reports a command whose effect is the script.
func (s *session) runs(command, script string) {
	s.Helper()
	s.begin(command)
	s.shell(script)
	s.end(command, 0, "")
}

// startAfter starts a turn in the shop, after the script has prepared it.
func startAfter(t *testing.T, script string, flags ...string) *session {
	t.Helper()
	return startWith(t, shop, script, flags...)
}

func startWith(t *testing.T, files map[string]string, script string, flags ...string) *session {
	t.Helper()
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	s := newLaunch(t, "claude", files, flags...)
	s.shell(script)
	s.send(startup)
	s.prompt("Round the totals.")
	return s
}

func repositoryOf(brief string) string {
	_, section, _ := strings.Cut(brief, "\n## Repository\n")
	return section
}

func TestOwnChangesComeFirst(t *testing.T) {
	const untracked = "for i in $(seq %d); do seq 200 >billing$i.py; done"
	for name, before := range map[string]string{
		"70 untracked":  fmt.Sprintf(untracked, 70),
		"200 untracked": fmt.Sprintf(untracked, 200),
		"400 tracked":   fmt.Sprintf(untracked, 400) + "; git add .; git commit -qm more; for f in billing*; do seq 900 >$f; done",
	} {
		t.Run(name, func(t *testing.T) {
			s := startAfter(t, before, "--unattended")
			s.edit("app.py", "total = 2\n")
			s.runs("python3 generate.py", "echo 'rate = 2' >lib.py; echo 'zone = 1' >zones.py")
			brief := s.compact()
			own, others, _ := strings.Cut(repositoryOf(brief), "from before the run")
			fixture.WantText(t, own, "3 changed files", "app.py", "lib.py", "zones.py", "+total = 2", "+rate = 2", "+zone = 1", "!billing")
			if strings.Contains(name, "untracked") {
				s.want(brief, "!billing", "untracked files that this run is not known to have touched")
			} else {
				s.want(others, "billing1.py (already modified before the run)", "more not shown", "`git status` lists them all", "git diff HEAD -- PATH")
			}
			s.want(s.journal(), `"kind":"diff_seen"`)

			s.record(event.Of(protocol.TurnInterrupted))
			s.want(s.prompt("Go on.").Specific.Context, "changed: app.py", "changed: zones.py", "!billing")
		})
	}
}

func TestWhoChangedAFile(t *testing.T) {
	const (
		change    = "echo 'rate = 2' >lib.py"
		unmarked  = "modified lib.py\n"
		byOthers  = "modified lib.py (changed by someone else)\n"
		byBoth    = "modified lib.py (changed in this run, then changed by someone else)\n"
		formatter = `mkdir .claude; echo '{"hooks":{"%s":[{"hooks":[{"type":"command","command":"%s"}]}]}}' >.claude/settings.json`
	)
	call := func(event, tool, subagent string) payload {
		return payload{Event: event, Tool: tool, Call: "other", Subagent: subagent, Input: toolInput{Command: "make"}, Response: []byte("{}")}
	}
	during := func(tool, subagent string) func(s *session) {
		return func(s *session) {
			s.send(call("PreToolUse", tool, subagent))
			s.ran("ls", 0, "")
			s.shell(change)
			s.send(call("PostToolUse", tool, subagent))
		}
	}
	afterAnEdit := func(s *session) { s.edit("app.py", "total = 2\n"); s.shell(change) }
	betweenTurns := func(s *session) { s.wantStop(); s.shell(change); s.prompt("More.") }
	server := protocol.Process{ProcessID: protocol.ProcessID{PID: 1 << 30}, Command: "watch", Started: time.Now()}
	for name, c := range map[string]struct {
		before string
		work   func(s *session)
		want   string
	}{
		"while the model thinks":   {work: afterAnEdit, want: byOthers},
		"between turns":            {work: betweenTurns, want: byOthers},
		"during a read":            {work: during("Grep", ""), want: byOthers},
		"while a subagent thinks":  {work: during("Agent", ""), want: byOthers},
		"during a parallel call":   {work: during("Bash", ""), want: unmarked},
		"during a subagent's call": {work: during("Bash", "helper"), want: unmarked},
		"during an MCP call":       {work: during("mcp__files__write", ""), want: unmarked},
		"after a refused call": {work: func(s *session) {
			s.begin("make")
			s.shell(change)
			s.record(event.CommandEndedAs(protocol.Refused, "call1", ""))
		}, want: byOthers},
		"during a call with no end": {work: func(s *session) { s.begin("make"); s.wantStop(); s.shell(change) }, want: unmarked},
		"during a call that a crash cut off": {work: func(s *session) {
			s.begin("make")
			s.shell(change)
			s.record(event.AgentExited(137))
		}, want: unmarked},
		"during a call whose first hook died": {work: func(s *session) { s.shell(change); s.end("make", 0, "") }, want: unmarked},
		"during an edit whose last hook died": {work: func(s *session) { s.send(call("PreToolUse", "Edit", "")); s.shell(change) }, want: unmarked},
		"during a background command": {work: func(s *session) {
			s.begin("make watch")
			s.record(event.CommandEndedAs(protocol.Background, "call1", "task"))
			s.shell(change)
			s.record(event.CommandEndedAs(protocol.Interrupted, "", "task"))
		}, want: unmarked},
		"while a process ran": {work: func(s *session) {
			s.record(event.ProcessSeen(server))
			s.shell(change)
			s.record(event.ProcessEnded(server))
		}, want: unmarked},
		"after it ended": {work: func(s *session) {
			s.record(event.ProcessSeen(server), event.ProcessEnded(server))
			s.shell(change)
		}, want: byOthers},
		"while a container runs": {work: func(s *session) { s.ran("docker compose up -d", 0, ""); s.shell(change) }, want: unmarked},
		"during --verify": {work: func(s *session) {
			s.shell(change)
			s.record(event.Verified("make", s.dir, "", 0))
		}, want: unmarked},
		"by a formatter after an edit": {fmt.Sprintf(formatter, "PostToolUse", "black ."), afterAnEdit, unmarked},
		"by a formatter at a stop":     {fmt.Sprintf(formatter, "Stop", "black ."), betweenTurns, unmarked},
		"when that formatter is over":  {fmt.Sprintf(formatter, "PostToolUse", "black ."), func(s *session) { s.ran("ls", 0, ""); betweenTurns(s) }, byOthers},
		"beside our installed hooks":   {fmt.Sprintf(formatter, "PostToolUse", "reanchor hook claude --installed"), afterAnEdit, byOthers},
		"by a copy that keeps its time": {work: func(s *session) {
			s.shell("echo 'rate = 2' >.git/theirs")
			s.runs("./sync", "cp -p .git/theirs lib.py")
		}, want: unmarked},
		"only its permissions": {work: func(s *session) { s.runs("make", change); s.shell("chmod g+w lib.py") }, want: unmarked},
		"by the agent last":    {work: func(s *session) { s.shell(change); s.edit("lib.py", "rate = 3\n") }, want: unmarked},
		"by the agent first":   {work: func(s *session) { s.edit("lib.py", "rate = 3\n"); s.shell(change) }, want: byBoth},
		"by its script first":  {work: func(s *session) { s.runs("make", "echo 3 >lib.py"); betweenTurns(s) }, want: byBoth},
		"stashed and popped by the person": {work: func(s *session) {
			s.runs("make", change)
			s.wantStop()
			s.shell("git stash -q; git stash pop -q")
		}, want: unmarked},
		"stashed and popped by the agent": {change, func(s *session) { s.runs("./compare", "git stash -q; git stash pop -q") },
			"from before the run or by someone else:\n```\nmodified lib.py (already modified before the run)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startAfter(t, c.before)
			c.work(s)
			s.want(repositoryOf(s.compact()), c.want)
		})
	}
}

func TestDocumentEditedDuringACompactionIsSomeoneElses(t *testing.T) {
	s := startAfter(t, "")
	s.runs("cat docs/rules.md", "")
	s.edit("app.py", "total = 2\n")
	s.send(payload{Event: "PreCompact"})
	s.shell("echo Euros. >docs/rules.md")
	fixture.WantText(t, s.send(compacted).Specific.Context, "## Reopen", "rules.md (changed by someone else since you read it)",
		"## Repository", "modified app.py\n", "+total = 2", "modified docs/rules.md (changed by someone else)", "+Euros.")

	s.edit("docs/rules.md", "Pounds.\n")
	s.want(s.compact(), "rules.md (changed since you read it)", "!changed by someone else")
}

func TestUntrackedFileIsShownOnlyIfTheRunTouchedIt(t *testing.T) {
	const (
		write    = "printf 'DIARY\\n<<<<<<< a\\n=======\\n>>>>>>> b\\n' >>diary.txt"
		dotfiles = "git config status.showUntrackedFiles no; "
	)
	inBackground := func(end protocol.Event) func(s *session) {
		return func(s *session) {
			s.begin("make all")
			s.record(event.CommandEndedAs(protocol.Background, "call1", "task"))
			s.shell(write)
			s.record(end)
		}
	}
	finished := event.CommandEndedAs("", "", "task")
	finished.Exit = new(0)
	for name, c := range map[string]struct {
		before string
		work   func(s *session)
		shown  bool
	}{
		"from before":                   {write, func(*session) {}, false},
		"written by the person":         {"", func(s *session) { s.shell(write) }, false},
		"added to by the person":        {write, func(s *session) { s.shell(write) }, false},
		"deleted by the person":         {write, func(s *session) { s.shell("rm diary.txt") }, false},
		"no longer ignored":             {write + "; echo '*.txt' >.gitignore", func(s *session) { s.edit(".gitignore", "") }, false},
		"stashed and popped":            {write, func(s *session) { s.runs("./compare", "git stash -qu; git stash pop -q") }, false},
		"written beside a server":       {"", inBackground(event.CommandEndedAs(protocol.Interrupted, "", "task")), false},
		"named by a command that fails": {write, func(s *session) { s.ran("rm diary.txt", 1, "") }, false},
		"new, then stashed and popped": {"", func(s *session) {
			s.wantStop()
			s.shell(write)
			s.prompt("More.")
			s.runs("./compare", "git stash -qu; git stash pop -q")
		}, false},
		"a plan":                        {"mkdir specs; echo '- [ ] DIARY' >specs/todo.md", func(*session) {}, false},
		"dotfiles, from before":         {dotfiles + write, func(*session) {}, false},
		"dotfiles, during a command":    {dotfiles + write, func(s *session) { s.runs("make", write+"; echo ls >.bash_history") }, false},
		"dotfiles, named by a command":  {dotfiles, func(s *session) { s.runs(write, write) }, true},
		"dotfiles, edited":              {dotfiles + write, func(s *session) { s.edit("diary.txt", "DIARY\n"+conflict) }, true},
		"dotfiles, through a link":      {dotfiles + "ln -s . here", func(s *session) { s.edit("here/diary.txt", "DIARY\n"+conflict) }, true},
		"written by a script":           {"", func(s *session) { s.runs("make", write) }, true},
		"added to by a script":          {write, func(s *session) { s.runs("./append.sh", write) }, true},
		"written by a background job":   {"", inBackground(finished), true},
		"by a script, then the person":  {"", func(s *session) { s.runs("make", write); s.compact(); s.shell(write) }, true},
		"in a directory that was moved": {"mkdir a; cd a; " + write, func(s *session) { s.runs("mv a b", "mv a b") }, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := startAfter(t, c.before, "--unattended")
			c.work(s)
			s.edit("billing.py", conflict) // This one gets the whole completion pass.
			s.record(event.Of(protocol.TurnInterrupted))
			run, err := probe.OfLaunch(s.launch)
			fixture.Must(t, err)
			draft, err := handoff.Compose(t.Context(), run)
			fixture.Must(t, err)
			seen := map[string]string{
				"handoff": draft.Content, "envelope": handoff.EnvelopeOf(t.Context(), run).Text(time.Time{}),
				"turn's note": s.prompt("Go on.").Specific.Context,
			}
			s.edit("billing.py", conflict+"\n")
			seen["send-back"] = s.stop().SendBack
			brief := s.compact()
			seen["brief"] = brief[strings.Index(brief, "## Objective"):]
			if strings.Contains(name, "fails") {
				seen["brief"] = repositoryOf(brief) // The command itself is in another section.
			}
			for where, text := range seen {
				named := strings.Contains(text, "diary.txt") || strings.Contains(text, "DIARY") || strings.Contains(text, "bash_history")
				if named != c.shown || !strings.Contains(text, "billing.py") {
					t.Errorf("the %s names the file: %t, want %t:\n%s", where, named, c.shown, text)
				}
			}
		})
	}
}

// pastCall is a tool call and its result, as Claude Code's transcript has them.
func pastCall(s *session, tool string, input toolInput, script string) string {
	s.calls++
	encoded, _ := json.Marshal(input)
	const row = `{"type":%q,"cwd":%q,"timestamp":%q,"message":{"content":[%s]}}` + "\n"
	now := func() string { return time.Now().UTC().Format(time.RFC3339Nano) }
	rows := fmt.Sprintf(row, "assistant", s.dir, now(), fmt.Sprintf(`{"type":"tool_use","id":"c%d","name":%q,"input":%s}`, s.calls, tool, encoded))
	s.shell(script)
	rows += fmt.Sprintf(row, "user", s.dir, now(), fmt.Sprintf(`{"type":"tool_result","tool_use_id":"c%d","content":""}`, s.calls))
	return rows + fmt.Sprintf(row, "assistant", s.dir, now(), `{"type":"text","text":"Done."}`)
}

func TestWorkDoneWithoutReanchorIsTheRunsOwn(t *testing.T) {
	for _, beganUnderReanchor := range []bool{false, true} {
		t.Run(fmt.Sprint(beganUnderReanchor), func(t *testing.T) {
			t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
			s := newLaunch(t, "claude", shop)
			if beganUnderReanchor {
				s.send(startup)
				s.prompt("Begin.")
				s.wantStop()
			}
			s.shell("echo DIARY >diary.txt")
			transcript := filepath.Join(t.TempDir(), "session.jsonl")
			fixture.Write(t, transcript, pastCall(s, "Write", toolInput{Path: filepath.Join(s.dir, "tax.py")}, "echo 'tax = 1' >tax.py")+
				pastCall(s, "Bash", toolInput{Command: "make zones"}, "echo 'zone = 1' >zones.py; echo 'rate = 2' >lib.py"))
			s.shell("echo DIARY >later.txt")
			resume := resumed
			resume.Transcript = transcript
			s.want(repositoryOf(s.send(resume).Specific.Context), "3 changed files, riskiest", "+tax = 1", "+zone = 1", "+rate = 2",
				"!someone else", "!DIARY", "!diary", "!later.txt")
		})
	}
}

func TestBriefSaysWhetherTheBranchIsPushed(t *testing.T) {
	s := startAfter(t, "")
	for _, step := range []struct{ script, want string }{
		{"", "not pushed: the repository has no remote"},
		{"git init -q --bare .git/far; git remote add origin .git/far", "not pushed under this name; 1 commit on no remote branch"},
		{"git push -qu origin main", "\npushed to origin/main (as of the last fetch or push)"},
		{"git commit -qm more --allow-empty", "1 commit not pushed to origin/main ("},
		{"git push -q; git reset -q HEAD^", "\npushed to origin/main, which is 1 commit ahead"},
		{"git commit -qm other --allow-empty", "1 commit not pushed to origin/main, which has 1 that HEAD lacks"},
		{"git update-ref -d refs/remotes/origin/main", "its upstream origin/main was deleted or never pushed; 2 commits on no remote branch"},
		{"git fetch -q; git switch -q --detach origin/main", "\nall its commits are on some remote branch"},
		{"git remote set-branches origin main; git switch -qc fix", "unknown whether pushed"},
	} {
		s.runs("./step", step.script)
		s.want(repositoryOf(s.compact()), step.want)
	}
}

func TestAFileThatThePersonSavesDuringACallThatCannotEditItStaysHidden(t *testing.T) {
	for _, command := range []string{"sleep 60", "grep -rn x .", "gh run watch 5", "go test ./..."} {
		s := startAfter(t, "echo one >diary.txt")
		s.runs(command, "echo two >>diary.txt")
		s.want(s.compact(), "!diary")
	}
	s := startAfter(t, "true")
	s.runs("go test -cover ./...", "echo x >cover.txt")
	s.runs("sleep 60", "echo one >diary.txt")
	s.want(s.compact(), "untracked cover.txt", "!diary")
}

func TestWithoutAHostNobodyIsBlamedAfterACommandHasLeftAProcess(t *testing.T) {
	s := startAfter(t, "true")
	s.runs("nohup ./generate.sh >/dev/null 2>&1 &", "true")
	s.says("It is running.")
	s.prompt("go on")
	s.shell("echo 'rate = 2' >lib.py")
	s.want(s.compact(), "modified lib.py", "!someone else")
}
