package recovery

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/report"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
)

const (
	goPass = "ok  \tshop\t0.01s\n"
	goFail = "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 3, want 2\nFAIL\nFAIL\tshop\t0.01s\nFAIL\n"
)

func (s *session) commands() state.Commands {
	s.Helper()
	folded, err := s.run.State()
	fixture.Must(s, err)
	return folded.Commands
}

func (s *session) wantChecked(want bool) {
	s.Helper()
	commands := s.commands()
	if got := commands.Checked(probe.Worktree(s.Context(), s.dir).Digest, state.SameCode); got != want {
		s.Errorf("a current pass: %t, want %t\n%s", got, want, s.journal())
	}
}

func (s *session) wantFailures(want int) {
	s.Helper()
	if got := s.commands().Failures; len(got) != want {
		s.Errorf("got the failures %+v, want %d", got, want)
	}
}

// reports returns the report as text and as a page.
func (s *session) reports() []string {
	s.Helper()
	run, err := probe.OfRun(s.run)
	fixture.Must(s, err)
	final, err := report.FinalWithHistory(run)
	fixture.Must(s, err)
	page, err := report.Page(run, time.Now())
	fixture.Must(s, err)
	return []string{final.Text(time.Now()), page}
}

func TestAPipedPassIsCurrentAndMarked(t *testing.T) {
	s := newSession(t, project, "--unattended")
	s.prompt("change it")
	s.edit("main.go", "package main // changed\n")
	s.ran("go test ./... 2>&1 | tail -20", 0, goPass)
	s.wantChecked(true)
	s.wantStop()
	s.want(s.compact(), "passed (read from the output), current", "!exit 0")
	for _, text := range s.reports() {
		s.want(text, "as they are now (read from the output)", "read from the output, current", "tail -20 (read from the output)", "!exit 0")
	}
}

func TestAWriteATestAndGitStatusOnOneLine(t *testing.T) {
	s := newSession(t, project, "--unattended")
	s.prompt("change it")
	code := "package main\n" + strings.Repeat("// a line of a long file\n", 1000)
	line := "cat > main.go <<'EOF'\n" + code + "EOF\ngo test ./...\ngit status --short"
	s.begin(line)
	fixture.Write(t, filepath.Join(s.dir, "main.go"), code)
	s.end(line, 0, goPass+" M main.go\n")
	s.wantChecked(true)
	s.wantStop()
	s.want(s.compact(), "current (no edit since): go test ./...")
}

func TestAPipedFailureIsInTheBriefUntilItPasses(t *testing.T) {
	s := newSession(t, project)
	s.prompt("change it")
	noise := strings.Repeat("=== RUN   TestOther\n", 300)
	s.ran("go test ./... 2>&1 | tail -900", 0, noise+goFail+noise)
	s.want(s.commands().Failures[0].Output, goFail)
	s.ran("go test ./... 2>&1 | tail", 0, goFail)
	s.want(s.compact(), goFail, "ago (read from the output), and has not passed", "!exit 0", "!exit 1")
	for _, text := range s.reports() {
		s.want(text, "fails (read from the output)", "!exit 0", "!exit 1")
	}
	s.ran("go vet ./... && timeout 600 go test ./... | tail -3; git status", 0, goPass)
	s.wantFailures(0)
	s.wantChecked(true)
}

func TestALineOfChecksIsClearedOnceEachHasPassed(t *testing.T) {
	s := newSession(t, project)
	s.ran("go vet ./... && go test ./... | tail", 1, "main.go:1:1: unreachable code")
	s.want(s.compact(), "failed with exit 1")
	s.ran("go vet ./...", 0, "")
	s.wantFailures(1)
	s.ran("go test ./... | tail", 0, goPass)
	s.wantFailures(0)
	s.wantChecked(true)
}

func TestAGrepThatMatchesNothingIsNoResult(t *testing.T) {
	s := newSession(t, project)
	s.ran("go test | grep FAIL", 1, "")
	s.wantFailures(0)
	if got := s.commands(); len(got.Checks) > 0 || got.LastCheck != "go test" {
		t.Errorf("got the checks %+v and the last check %q", got.Checks, got.LastCheck)
	}
}

func TestALaterFailureIsNotTheChecks(t *testing.T) {
	s := newSession(t, project)
	s.ran("go test ./... && git push", 128, goPass+"fatal: No configured push destination.")
	s.wantChecked(true)
	s.want(s.compact(), "passed (read from the output)", "with exit 128", "No configured push")
}

func TestAnUnknownProgramAfterACheck(t *testing.T) {
	s := newSession(t, project)
	const line = "go test ./... && ./generate"
	s.ran(line, 0, goPass)
	s.wantChecked(true)
	s.begin(line)
	fixture.Write(t, filepath.Join(s.dir, "generated.go"), "package main\n")
	s.end(line, 0, goPass)
	s.wantChecked(false)
}

func TestAMissingProgramIsNoCheck(t *testing.T) {
	s := newSession(t, project)
	s.ran("python3 -m unittest", 0, "")
	s.want(s.commands().LastCheck, "python3 -m unittest")
	s.ran("pytest", 127, "bash: pytest: command not found")
	s.wantChecked(true)
	s.want(s.compact(), "with exit 127")
	if got := s.commands().LastCheck; got != "" {
		t.Errorf("the last check is %q", got)
	}
}

func TestCodexReportsTheStatusAfterTheOutput(t *testing.T) {
	for name, c := range map[string]struct {
		command, output string
		exit            int
		early, late     bool // whether there is a current pass before and after the status
		brief           string
	}{
		"piped pass":    {"go test | tail", goPass, 0, true, true, "passed (read from the output)"},
		"piped failure": {"go test | tail", goFail, 0, false, false, "got 3, want 2"},
		"plain pass":    {"go test", goPass, 0, true, true, "passed, current"},
		"status wins":   {"make test", goPass, 2, true, false, "failed with exit 2"},
		"silent":        {"go vet | head", "", 0, false, true, "passed (read from the output)"},
		"empty grep":    {"go test | grep FAIL", "", 1, false, false, "!Failed"},
		"long line":     {"cat > a <<E\n" + strings.Repeat("text\n", 900) + "E\ngo vet | head", "", 0, false, true, "passed (read from the output)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLaunch(t, "codex", project)
			path := filepath.Join(t.TempDir(), "rollout.jsonl")
			hook := func(event, fields string) string {
				return s.sendFields(fmt.Sprintf(`"hook_event_name":%q,"transcript_path":%q,%s`, event, path, fields))
			}
			call := fmt.Sprintf(`"tool_name":"Bash","tool_use_id":"c","tool_input":{"command":%q}`, c.command)
			hook("SessionStart", `"source":"startup"`)
			hook("PreToolUse", call)
			hook("PostToolUse", fmt.Sprintf(`%s,"tool_response":%q`, call, c.output))
			s.wantChecked(c.early)
			const row = `{"type":"event_msg","payload":{"type":"item_completed","item":` +
				`{"type":"CommandExecution","id":"c","aggregated_output":%q,"exit_code":%d}}}` + "\n"
			fixture.Write(t, path, fmt.Sprintf(row, c.output, c.exit))
			s.want(hook("SessionStart", `"source":"compact"`), c.brief)
			s.wantChecked(c.late)
		})
	}
}
