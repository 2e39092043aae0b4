package recovery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/brief"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// capturedLine is a line of a captured session; see testdata/README.md.
type capturedLine struct {
	Hook, Row json.RawMessage
	Files     map[string]string
}

func TestCapturedSessions(t *testing.T) {
	for _, name := range registry.Names() {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fixture.Golden(t, "testdata/"+name+".golden", replay(t, name))
			})
		})
	}
}

// replay plays a captured session through Hook, and describes what each hook recorded and answered.
func replay(t *testing.T, name string) string {
	home := fixture.Dir(t)
	t.Setenv("TMPDIR", home)
	files := map[string]string{"total.c": "int total;\n", "docs/rules.md": "Amounts are in cents.\n", "Makefile": "test:\n"}
	s := newLaunch(t, name, files, "--unattended", "--checkpoints=off") // They compare the times of files with a clock that is not real here.
	captured := fixture.ReadFile(t, "testdata/"+name+".jsonl")
	session := strings.NewReplacer("/sample/repo", s.dir, "/sample/home", home).Replace(captured)
	var transcript string
	if named := regexp.MustCompile(`"transcript_path":"([^"]+)"`).FindStringSubmatch(session); named != nil {
		transcript = named[1]
	}

	var report, rows strings.Builder
	offset := int64(len(s.journal()))
	for text := range strings.Lines(session) {
		var line capturedLine
		fixture.Must(t, json.Unmarshal([]byte(text), &line))
		for path, content := range line.Files {
			fixture.Write(t, filepath.Join(s.dir, path), content)
		}
		if line.Row != nil {
			fmt.Fprintf(&rows, "%s\n", line.Row)
			fixture.Write(t, transcript, rows.String())
		}
		if line.Hook != nil {
			offset = describeHook(s, &report, line.Hook, offset)
		}
	}
	fixed := strings.NewReplacer(s.dir, "/sample/repo", home, "/sample/home", s.run.Store().Dir, "/sample/state",
		s.run.ID(), "RUN", probe.SelfCommand(), "reanchor")
	return regexp.MustCompile(`\b[0-9a-f]{7,40}\b`).ReplaceAllString(fixed.Replace(report.String()), "HASH")
}

// describeHook sends a payload, and returns the journal's new length.
func describeHook(s *session, to *strings.Builder, payload []byte, offset int64) int64 {
	var out bytes.Buffer
	fixture.Must(s, Hook(s.agent, bytes.NewReader(payload), &out))
	named := agent.Lenient[struct {
		Event  string
		Native string `json:"hook_event_name"`
	}](payload)
	fmt.Fprint(to, cmp.Or(named.Native, named.Event), ":")
	var delivered string
	offset, err := s.run.Journal().Read(offset, func(e protocol.Event) {
		fmt.Fprint(to, " ", e.Kind)
		if e.Exit != nil {
			fmt.Fprintf(to, "(exit %d)", *e.Exit)
		} else if e.Reason != "" {
			fmt.Fprintf(to, "(%s)", e.Reason)
		}
		if e.Kind == protocol.Briefed {
			delivered = fixture.ReadFile(s, e.Path)
		}
	})
	fixture.Must(s, err)
	for _, mark := range []string{strings.TrimSpace(brief.Heading), "reanchor held", "Not done yet"} {
		// Gemini's answer repeats the request that was in the payload.
		if bytes.Contains(out.Bytes(), []byte(mark)) && !bytes.Contains(payload, []byte(mark)) {
			fmt.Fprintf(to, " -> %q", mark)
		}
	}
	fmt.Fprintln(to)
	for line := range strings.Lines(delivered) {
		fmt.Fprint(to, "  |", line)
	}
	return offset
}
