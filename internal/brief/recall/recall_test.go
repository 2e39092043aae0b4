package recall

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/internal/text"
	"reanchor/internal/text/rawjson"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// token is split so that no scanner takes this file for a leak.
const token = "ghp_" + "k3Jd8sLq0Zx7Vb2Nm5Rt9Yw4Hc6Fg1Pa8Ue3"

const briefHeading = "# reanchor brief"

// testRun is a run whose transcripts a test writes, one second a row.
type testRun struct {
	*testing.T
	run       store.Run
	dir, home string
	// path and session are those of the latest session.
	path, session string
	rows          int
}

func newRun(t *testing.T) *testRun {
	_, run := storetest.NewLaunch(t)
	r := &testRun{T: t, run: run, dir: fixture.Repo(t, map[string]string{".cursorignore": "private/\n", "sub/a.txt": ""}), home: t.TempDir()}
	r.launch("claude")
	r.start("first")
	return r
}

func (r *testRun) record(events ...protocol.Event) {
	for i := range events {
		events[i].Session, events[i].Time = r.session, r.tick()
	}
	fixture.Must(r, r.run.Record(events...))
}

func (r *testRun) tick() time.Time {
	r.rows++
	return time.Date(2026, 12, 25, 11, 0, r.rows, 0, time.UTC)
}

func (r *testRun) launch(name string) {
	r.record(event.Launched(&protocol.Launch{ID: name, Agent: name, Dir: r.dir, Config: json.RawMessage(`{"exclude":["*.csv"]}`)}))
}

func (r *testRun) start(session string) {
	r.path, r.session = filepath.Join(r.home, session+".jsonl"), session
	fixture.Write(r, r.path, "")
	r.record(event.SessionStarted(r.path))
}

func (r *testRun) write(fields string, args ...any) {
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND, 0)
	fixture.Must(r, err)
	defer file.Close()
	_, err = fmt.Fprintf(file, `{"timestamp":%q,"cwd":%q,%s}`+"\n", r.tick().Format(time.RFC3339), r.dir, fmt.Sprintf(fields, args...))
	fixture.Must(r, err)
}

func (r *testRun) prompt(words string) {
	r.write(`"type":"user","message":{"content":%s}`, agent.QuoteJSON(words))
}

func (r *testRun) call(tool, input, output string) {
	id := fmt.Sprint("call", r.rows)
	r.write(`"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}`, id, tool, input)
	r.write(`"type":"user","message":{"content":[{"tool_use_id":%q,"content":%s}]}`, id, agent.QuoteJSON(output))
}

func (r *testRun) command(line, output string) {
	r.call("Bash", `{"command":`+agent.QuoteJSON(line)+`}`, output)
}

func (r *testRun) history(byAgent bool) History {
	loaded, err := probe.OfRun(r.run)
	fixture.Must(r, err)
	return OfRun(loaded, byAgent)
}

func (r *testRun) search(words ...string) Results { return r.history(true).Search(Query{Words: words}) }

func (r *testRun) want(found Results, excerpts ...string) {
	r.Helper()
	if got := text.Map(found.Results, func(result Result) string { return result.Excerpt }); !slices.Equal(got, excerpts) {
		r.Errorf("the results are %q, want %q", got, excerpts)
	}
}

// whole joins the pages of an entry.
func (r *testRun) whole(number int) (body string) {
	for n, pages := 1, 1; n <= pages; n++ {
		page, err := r.history(true).Show(number, n)
		fixture.Must(r, err)
		body, pages = body+page.Body, page.Pages
	}
	return body
}

func TestSearch(t *testing.T) {
	r := newRun(t)
	r.prompt(`Keep "C:\Temp" and <b>&co</b>, für ΟΔΟΣ 東京 😀`)
	r.command("make migrate", "one\ntwo\napplied 0042_rates\nfour\ndone")
	r.command("make test", "\x1b[31mFAIL\x1b[0m: Test\x1b[1mRates\x1b[0m")
	r.call("Edit", `{"file_path":"tax.go","old_string":"float","new_string":"cents"}`, "ok")
	const (
		prompt    = `Keep "C:\Temp" and <b>&co</b>, für ΟΔΟΣ 東京 😀`
		migration = "$ make migrate\n… applied 0042_rates\n… done"
		test      = "$ make test\nFAIL: TestRates"
	)
	for query, want := range map[string][]string{
		"RATES":           {test, migration},
		"migrate|0042":    {migration},
		"migrate|FAIL":    nil,
		"applied 0042":    {migration},
		"0042 applied":    nil,
		"fail: testrates": {test},
		`"c:\temp"`:       {prompt},
		"<b>&co</b>":      {prompt},
		"FÜR|οδος|東京|😀":   {prompt},
		r.dir + "/tax.go": {r.dir + "/tax.go …"},
		"tool_use_id":     nil,
	} {
		t.Run(query, func(t *testing.T) {
			sub := *r
			sub.T = t
			sub.want(r.search(strings.Split(query, "|")...), want...)
		})
	}
	r.want(r.history(true).Search(Query{Words: []string{"e"}, Kind: agent.FromPerson}), prompt)
}

// escapeAll writes JSON as the strictest encoders do.
func escapeAll(s string) rawjson.Value {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit > '~' || unit < ' ' || strings.ContainsRune(`"\/<>&'`, rune(unit)) {
			fmt.Fprintf(&out, `\u%04X`, unit)
		} else {
			out.WriteRune(rune(unit))
		}
	}
	return rawjson.Value(out.String())
}

func TestTheFilterPassesEveryTextThatHasTheWord(t *testing.T) {
	letters := rapid.RuneFrom([]rune(`aZ_0#/"\<&' éÉßσςΣж東😀`))
	fixture.Property(t, func(t *rapid.T) {
		word := rapid.StringOfN(letters, 1, 12, -1).Draw(t, "word")
		padding := strings.Repeat(".", rapid.SampledFrom([]int{0, 3, 32<<10 - 5}).Draw(t, "padding"))
		written := padding + rapid.SampledFrom([]string{word, strings.ToUpper(word), strings.ToLower(word)}).Draw(t, "case")
		f := newFilter(Query{Words: []string{word}}.words())
		for _, source := range []rawjson.Value{rawjson.Value(written), escapeAll(written), rawjson.Value(agent.QuoteJSON(agent.QuoteJSON(written)))} {
			if !f.mayMatch("other", source) {
				t.Fatalf("the filter rejects %q", source[max(0, len(source)-80):])
			}
		}
	})
	if newFilter([]string{"rates", "東"}).mayMatch("rates 京") {
		t.Error("the filter passes a text without the second word")
	}
}

func TestWhatIsSecretOrExcludedIsNeitherFoundNorShown(t *testing.T) {
	const hidden = "lowlands"
	tool := func(name, input, output string) func(*testRun) {
		return func(r *testRun) { r.call(name, input, output) }
	}
	command := func(line, output string) func(*testRun) { return func(r *testRun) { r.command(line, output) } }
	for name, c := range map[string]struct {
		add func(*testRun)
		// visible finds the entry, and secret must not.
		visible, secret string
	}{
		"a token in a prompt":       {func(r *testRun) { r.prompt("use " + token) }, "use", token[8:20]},
		"a token in an output":      {command("env", "A=1\nGH="+token), "GH=", token[8:20]},
		"a token with a color":      {command("env", token[:10]+"\x1b[0m"+token[10:]), "env", token[12:24]},
		"a password in a command":   {command("DB_PASSWORD=lowlands42x psql", ""), "psql", hidden},
		"a read":                    {tool("Read", `{"file_path":".env"}`, hidden), ".env", hidden},
		"an edit":                   {tool("Edit", `{"file_path":"private/a.md","new_string":"lowlands"}`, hidden), "a.md", hidden},
		"a configured pattern":      {command("head -3 sub/Clients.CSV", hidden), "clients", hidden},
		"after a cd":                {command("cd private && cat a.md", hidden), "a.md", hidden},
		"a heredoc":                 {command("cat > private/a.md <<E\nlowlands\nE", ""), "a.md", hidden},
		"a patch as a command":      {command("apply_patch <<E\n*** Add File: private/a.md\n+lowlands\nE", ""), "a.md", hidden},
		"a script":                  {tool("exec", `{"code":"patch(\"*** Add File: private/a.md\\n+lowlands\")"}`, hidden), "a.md", hidden},
		"grep":                      {command("grep -rn -C1 x", "private/a.md:1:lowlands\nprivate/a.md-2-lowlands\nb.go:1:shown"), "shown", hidden},
		"grep with headings":        {tool("grep", `{"pattern":"x"}`, "File: private/a.md\nL1: lowlands\nprivate/b.md:\n  Line 2: lowlands\nFile: b.go\nL1: shown"), "shown", hidden},
		"several files":             {command("head */*", "==> private/a.md <==\nlowlands\n==> sub/b.go <==\nshown"), "shown", hidden},
		"the diff of a deletion":    {command("git diff", "diff --git a/.env b/.env\n--- a/.env\n+++ /dev/null\n-lowlands\ndiff --git a/b.go b/b.go\n+shown"), "shown", hidden},
		"a glob":                    {command("cat .env*", hidden), "env", hidden},
		"a directory":               {command("find private -type f | xargs cat", hidden), "private", hidden},
		"a search in a directory":   {command("cd private && grep -rh x .", hidden), "grep", hidden},
		"grep without numbers":      {command("grep -r -A1 x", "private/a.md:x\nprivate/a.md-lowlands\nb.go:shown"), "shown", hidden},
		"a script in the line":      {command("python3 - <<E\nopen('private/a.md','w').write('lowlands')\nE", ""), "a.md", hidden},
		"a password as an argument": {tool("mcp__db__add", `{"user":"shown","headers":{"x-api-key":"lowlands42x0123456"},"password":"lowlands42x"}`, "ok"), "shown", hidden},
		"a subagent's quotation":    {tool("Agent", `{"prompt":"scan"}`, "private/a.md:1:lowlands\nshown"), "shown", hidden},
		"a symbolic link": {func(r *testRun) {
			fixture.Must(r, os.Symlink("private/a.md", filepath.Join(r.dir, "link.md")))
			r.call("Read", `{"file_path":"link.md"}`, hidden)
		}, "link.md", hidden},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t)
			fixture.Write(r, filepath.Join(r.dir, "private/a.md"), hidden)
			fixture.Write(r, filepath.Join(r.dir, ".env"), hidden)
			c.add(r)
			r.want(r.search(c.secret))
			found := r.search(c.visible).Results
			if len(found) != 1 {
				t.Fatalf("the results for %q are %+v, want one", c.visible, found)
			}
			if shown := found[0].Excerpt + r.whole(found[0].Number); strings.Contains(shown, c.secret) {
				t.Errorf("the entry is shown as %q", shown)
			}
		})
	}
}

func TestEarlierSearchesAndBriefsAreNoResults(t *testing.T) {
	r := newRun(t)
	r.command("make", "built tax-7")
	printed := r.search("tax-7").Text(time.Now())
	for _, line := range []string{
		"reanchor recall tax-7", "'/my home/reanchor' recall 'a;b' tax-7 2>&1 | head -20", "cd /app && X=1 /tmp/r/reanchor recall --json tax-7 | jq .",
		"for w in a b; do reanchor recall tax-7 $w; done",
	} {
		r.command(line, "built tax-7")
	}
	r.command("reanchor recall tax-7; make lint", printed+"all clean")
	r.call("exec", `{"code":"tools.exec_command({\"cmd\":\"/bin/reanchor recall tax-7\"})"}`, "built tax-7")
	r.call("Read", `{"file_path":"/state/brief.md"}`, "1\t"+briefHeading+"\n2\tbuilt tax-7")
	r.prompt("[reanchor] Go on.\n" + briefHeading + "\nbuilt tax-7")
	r.command("grep 'reanchor recall' docs", "found")

	r.want(r.search("tax-7"), "$ make\nbuilt tax-7")
	r.want(r.search("all clean"), "$ make lint\nall clean")
	r.want(r.search("recall"), "$ grep 'reanchor recall' docs\nfound")
}

func TestNumbersStayAndCopiesAppearOnce(t *testing.T) {
	r := newRun(t)
	r.prompt("fix the rates")
	r.command("make rates", "ok")
	before, original := r.search("rates").Results, fixture.ReadFile(t, r.path)

	r.prompt("fix the rates")
	first := r.path
	r.start("fork")
	fixture.Write(t, r.path, original)
	for _, deleted := range []string{"", first} {
		_ = os.Remove(deleted)
		after := r.search("rates").Results
		if deleted == "" {
			after = after[1:] // The same words at another time are another entry.
		}
		if !slices.EqualFunc(before, after, func(a, b Result) bool { return a.Number == b.Number }) {
			t.Errorf("the results %+v have become %+v", before, after)
		}
	}
}

func TestSearchSpansAgents(t *testing.T) {
	r := newRun(t)
	r.prompt("rates one")
	main := r.path
	r.path = filepath.Join(r.home, "first/subagents/agent-a.jsonl")
	fixture.Write(t, r.path, "")
	r.command("rates two", "")
	r.path = main
	r.prompt("rates three")
	r.record(event.Prompted("rates three", false))
	r.launch("codex")
	r.start("second")
	r.write(`"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"text":"rates four"}]}`)
	r.launch("qwen") // It has no reader.
	r.start("third")
	r.record(event.TurnEnded("rates five", 0))

	fixture.Golden(t, "testdata/agents.golden", r.search("rates").Text(time.Time{}))
}

func TestWhatCannotBeReadIsNamedAndTheRestIsSearched(t *testing.T) {
	r := newRun(t)
	r.record(event.Prompted("rates one", false))
	fixture.Must(t, os.Remove(r.path))
	r.start("damaged")
	fixture.Write(t, r.path, "{\"type\":\"us\n")
	r.record(event.Prompted("rates two", false), event.Prompted("rates three", false))
	r.prompt("rates three")
	r.start("directory")
	fixture.Must(t, os.Remove(r.path))
	fixture.Must(t, os.Mkdir(r.path, 0o700))

	found := r.search("rates")
	r.want(found, "rates three", "rates two", "rates one")
	fixture.WantText(t, found.Text(time.Now()), "directory.jsonl is not a regular file", "damaged.jsonl has lines that are damaged", "first.jsonl is missing")
	if got := r.whole(found.Results[1].Number); got != "rates two" {
		t.Errorf("the entry from the journal is %q", got)
	}
}

func TestAReviewerGetsOnlyItsOwnConversation(t *testing.T) {
	r := newRun(t)
	r.prompt("remark of the author")
	r.record(event.AsByPerson(event.Noted("next", "remark in a note")))
	number := r.search("author").Results[0].Number
	r.record(event.Of(protocol.ReviewBegan))
	r.want(r.search("remark"))
	r.start("reviewer")
	r.prompt("remark of the reviewer")

	r.want(r.search("remark"), "remark of the reviewer")
	if page, err := r.history(true).Show(number, 1); err == nil {
		t.Errorf("the reviewer is shown %q", page.Body)
	}
	r.want(r.history(false).Search(Query{Words: []string{"remark"}}), "remark of the reviewer", "remark in a note", "remark of the author")
}

func TestOutputIsBoundedAndPagesLoseNothing(t *testing.T) {
	const calls = 2*resultsPerPage + 3
	r := newRun(t)
	long := strings.Repeat("é", 9000) + "\n" + strings.Repeat("rates "+strings.Repeat("ü", 300)+"\n", 40) + "``` needle"
	for i := range calls {
		r.command(fmt.Sprint("step ", i, strings.Repeat(" long", 500)), long)
	}
	var numbers []int
	for page, more := 1, true; more; page++ {
		found := r.history(true).Search(Query{Words: []string{"needle", "rates"}, Page: page})
		printed := found.Text(time.Now())
		if len(printed) > pageBytes || found.More != strings.Contains(printed, "Narrow the search") || !strings.Contains(printed, "\n````\n") {
			t.Errorf("page %d has %d bytes:\n%s", page, len(printed), printed)
		}
		for _, result := range found.Results {
			numbers = append(numbers, result.Number)
			shown, err := r.history(true).Show(result.Number, result.Page)
			if err != nil || !strings.Contains(shown.Body, "needle") || !strings.Contains(result.Excerpt, "needle") {
				t.Errorf("page %d of %+v lacks the match: %v", result.Page, result, err)
			}
		}
		more = found.More
	}
	if len(numbers) != calls {
		t.Fatalf("the pages have %d results, want %d", len(numbers), calls)
	}
	if got, want := r.whole(numbers[calls-1]), "$ step 0"+strings.Repeat(" long", 500)+"\n"+long; got != want {
		t.Errorf("the oldest entry has %d bytes, want %d", len(got), len(want))
	}
}

func TestATranscriptThatWasCutShortIsNamed(t *testing.T) {
	for left, want := range map[string]string{`{"type":"user","mess`: "has lines that are damaged", "": "is empty"} {
		r := newRun(t)
		r.record(event.Prompted("rates one", false))
		fixture.Write(t, r.path, left)
		fixture.WantText(t, r.search("rates").Text(time.Now()), "rates one", "!Not searched") // The agent may be writing it.
		fixture.Must(t, os.Chtimes(r.path, time.Time{}, time.Now().Add(-time.Minute)))
		fixture.WantText(t, r.search("rates").Text(time.Now()), "rates one", want)
	}
}

func TestAMessageFromAnotherTerminalIsFoundAsThePersons(t *testing.T) {
	r := newRun(t)
	r.prompt("fix the parser")
	r.record(event.SentMessage("m1", "use net/url", ""))
	found := r.search("net/url")
	r.want(found, "use net/url")
	if typed := r.search("parser").Results[0]; len(found.Results) > 0 && found.Results[0].Who != typed.Who {
		t.Errorf("the message is from %q, and a typed prompt from %q", found.Results[0].Who, typed.Who)
	}
}
