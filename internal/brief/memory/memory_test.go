package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"reanchor/internal/testkit/fixture"
)

const (
	shared = SharedFile
	source = "one\n\ttwo\nthree\n"
)

func open(t *testing.T, content string) Memory {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	files := map[string]string{"a.txt": source, shared: content}
	return Of(fixture.Repo(t, files), time.Date(2030, 3, 29, 23, 0, 0, 0, time.UTC))
}

func (m Memory) content(t *testing.T) string {
	return fixture.ReadFile(t, filepath.Join(m.Root(), shared))
}

func (m Memory) add(t *testing.T, text string) error {
	t.Helper()
	_, _, err := m.Add(t.Context(), Fact{Text: text, Cite: Cite{"a.txt", 1, 2}})
	return err
}

func line(text, cite, confirmed string) string {
	return fmt.Sprintf("- %s `{cite: %q, confirmed: %s, digest: %s}`\n", text, cite, confirmed, digestOf([]string{"one", "\ttwo"}))
}

func TestWhatReachesABrief(t *testing.T) {
	fresh := line("x", "a.txt:1-2", "2030-03-29")
	for name, c := range map[string]struct {
		memory, source string
		want           Status
	}{
		"unchanged":       {fresh, source, Current},
		"moved":           {fresh, "zero\n" + source, Current},
		"moved up":        {line("x", "a.txt:900-901", "2030-03-29"), source, Current},
		"CRLF and BOM":    {fresh, "\ufeff" + "one \r\n\ttwo", Current},
		"wrapped by hand": {strings.Replace(fresh, " `{cite", "\n  `{Cite", 1), source, Current},
		"no-break spaces": {strings.ReplaceAll(fresh, " ", "\u00a0"), source, Current},
		"changed":         {fresh, "one\n\ttwo!\n", Stale},
		"unindented":      {fresh, "one\ntwo\n", Stale},
		"split":           {fresh, "one\nnew\n\ttwo\n", Stale},
		"gone":            {line("x", "b.txt:1-2", "2030-03-29"), source, Stale},
		"28 days":         {line("x", "a.txt:1-2", "2030-03-01"), source, Current},
		"29 days":         {line("x", "a.txt:1-2", "2030-02-28"), source, Unconfirmed},
		"future":          {line("x", "a.txt:1-2", "2030-03-31"), source, Unconfirmed},
		"no date":         {line("x", "a.txt:1-2", "01/03/2030"), source, Unconfirmed},
		"no digest":       {"* x {cite: a.txt:1, confirmed: 2030-03-29}", source, Unconfirmed},
		"misspelt key":    {"- x `{cite: a.txt:1, macth: db}`", source, Invalid},
		"unclosed":        {"- x `{cite: a.txt:1", source, Invalid},
		"too many lines":  {line("x", "a.txt:1-101", "2030-03-29"), source, Invalid},
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, c.memory)
			fixture.Write(t, filepath.Join(m.Root(), "a.txt"), c.source)
			if facts, err := m.List(t.Context()); err != nil || len(facts) != 1 || facts[0].Status != c.want {
				t.Fatalf("List = %+v, %v; want one %s", facts, err, c.want)
			}
			if facts, _ := m.Recall(t.Context(), nil); (len(facts) == 1) != (c.want == Current) || m.content(t) != c.memory {
				t.Errorf("Recall = %+v, and left %q", facts, m.content(t))
			}
			facts, err := m.Check(t.Context())
			if confirmed := c.want == Current || c.want == Unconfirmed; err != nil || (facts[0].Status == Current) != confirmed {
				t.Errorf("Check = %+v, %v", facts, err)
			}
		})
	}
}

func TestGlobs(t *testing.T) {
	for glob, want := range map[string]bool{
		"*.sql": true, "db": true, "db/": true, "./db/**": true, "/db": true, "old": true, "*.{go,sql}": true,
		"db/*.sql": false, "/old": false, "*.go": false, "d": false,
	} {
		if got := (Fact{Match: []string{glob}}).matchesFile("db/old/1.sql"); got != want {
			t.Errorf("%s: got %v, want %v", glob, got, want)
		}
	}
}

func TestLayoutIsKept(t *testing.T) {
	saved := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	const prose = "# Ours\n\n- a plain item\n<!--\n- off {cite: a.txt:9}\n-->\n```\n- sample {cite: a.txt:9}\n```\n"
	kept := func(date string) string {
		return strings.Replace(line("kept", "a.txt:1-2", date), "\n", " <!-- why -->\n", 1) + "\nThe end.\n"
	}
	m := open(t, saved(prose+"- gone\n  soon {cite: a.txt:1}\n"+kept("2020-01-01")))
	fixture.Must(t, m.add(t, "new"))
	_, err := m.Forget(t.Context(), idOf("gone soon"))
	fixture.Must(t, err)
	_, err = m.Check(t.Context())
	fixture.Must(t, err)
	if got, want := m.content(t), saved(prose+kept("2030-03-29")+line("new", "a.txt:1-2", "2030-03-29")); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestConcurrentAdds(t *testing.T) {
	m := open(t, "")
	var adds sync.WaitGroup
	for n := range 20 {
		adds.Go(func() {
			if err := m.add(t, fmt.Sprint("fact ", n)); err != nil {
				t.Error(err)
			}
		})
	}
	adds.Wait()
	if facts, err := m.List(t.Context()); len(facts) != 20 {
		t.Errorf("got %d facts, %v; want 20", len(facts), err)
	}
}

func TestNothingLeadsOutside(t *testing.T) {
	outside := fixture.Dir(t)
	fixture.Write(t, filepath.Join(outside, "a.txt"), source)
	var content string
	for _, path := range []string{"../" + filepath.Base(outside) + "/a.txt", outside + "/a.txt", "dir/a.txt", "link", ".git/a.txt", "git/a.txt"} {
		content += line(path, path+":1-2", "2030-03-29")
	}
	m := open(t, content)
	fixture.Write(t, filepath.Join(m.Root(), ".git", "a.txt"), source)
	for name, target := range map[string]string{"dir": outside, "link": outside + "/a.txt", "git": ".git"} {
		fixture.Must(t, os.Symlink(target, filepath.Join(m.Root(), name)))
	}
	facts, err := m.Check(t.Context())
	fixture.Must(t, err)
	for _, fact := range facts {
		if fact.Status != Stale || !strings.Contains(fact.Why, "outside") {
			t.Errorf("%+v", fact)
		}
	}
	for _, link := range [][2]string{{shared, outside + "/a.txt"}, {".context", outside}} {
		path := filepath.Join(m.Root(), link[0])
		fixture.Must(t, os.RemoveAll(path))
		fixture.Must(t, os.Symlink(link[1], path))
		if _, err := m.List(t.Context()); err == nil || m.add(t, "x") == nil {
			t.Errorf("the link %s was followed", link[0])
		}
	}
}

func TestRefusedFileIsLeftAlone(t *testing.T) {
	for want, content := range map[string]string{
		"upgrade":    "<!-- reanchor memory, version 2 -->\n",
		"256 KB":     strings.Repeat("x", maxFile+1),
		"500 facts":  strings.Repeat("- x {cite: a.txt:1}\n", maxFacts),
		"code block": "```\n",
	} {
		m := open(t, content)
		if err := m.add(t, "new"); err == nil || !strings.Contains(err.Error(), want) || m.content(t) != content {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestAnyTextReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"- ", "`", "```", "{cite: ", "a:1", "}", "<!--", "-->", "\n", " ", "é", `"`, "[", "&a ", "*a"})
	fixture.Property(t, func(t *rapid.T) {
		words := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		_, _ = parse("- " + words)
		fact := Fact{Text: oneLine(words), Cite: Cite{"a `b}.txt", 1, 2}, Match: []string{"*.{a,b}"}, Confirmed: "2030-01-01", digest: "00e1"}
		if fact.validate() != nil {
			return
		}
		entries, err := parse(appendFact("", fact))
		if err != nil || len(entries) != 1 || entries[0].Text != fact.Text || entries[0].codeSpan() != fact.codeSpan() {
			t.Fatalf("%+v, %v", entries, err)
		}
	})
}

func FuzzMemory(f *testing.F) {
	fixture.AddFiles(f, "../../../testdata/formats/memory-*.md")
	f.Add("1. a\x1b[2J\n  b {cite: &a 'x:1-', match: [*a, '{a,b}']}\n```\n- c `{cite: ../x:1}`")
	root := fixture.EmptyProject(f)
	fixture.Write(f, filepath.Join(root, "money.go"), "a\nb\nc\n")
	f.Fuzz(func(t *testing.T, content string) {
		fixture.Write(t, filepath.Join(root, SharedFile), content)
		m := Of(root, time.Now())
		facts, _ := m.List(t.Context())
		if shown := Show(facts).Text(time.Now()); strings.Contains(shown, "\x1b") {
			t.Fatalf("an escape in %q", shown)
		}
		if len(facts) > 0 {
			_, _ = m.Forget(t.Context(), facts[0].ID) // It cuts by offsets, and must not panic.
		}
	})
}
