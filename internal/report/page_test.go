package report

import (
	"context"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func (s *testRun) page(t *testing.T) string {
	t.Helper()
	page, err := Page(s.load(t), s.now)
	fixture.Must(t, err)
	return page
}

func (s *testRun) overviewPage(t *testing.T) string {
	t.Helper()
	page, err := OverviewPage(s.entries(t), startTime, s.now)
	fixture.Must(t, err)
	return page
}

func TestThePageShowsTheWorkAndNoSecret(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3x9Q", 6)
	dir := fixture.Repo(t, map[string]string{"pay.go": "down\n", ".env": "A=first-private\n", "old.pem": "moved-private\n", "gone.txt": "bye\n"})
	fixture.Write(t, filepath.Join(dir, "mine.txt"), "from-before\n")
	s := startRun(t, dir, "claude")
	fixture.Write(t, filepath.Join(dir, "pay.go"), "committed\n"+token+"\n")
	fixture.Write(t, filepath.Join(dir, ".env"), "A=second-private\n")
	fixture.Git(t, dir, "mv", "old.pem", "moved.txt")
	fixture.Git(t, dir, "rm", "gone.txt")
	fixture.Git(t, dir, "commit", "-am", "Work")
	fixture.Write(t, filepath.Join(dir, "new.txt"), "untracked\n"+strings.Repeat("a long file\n", 50_000))
	page := html.UnescapeString(s.page(t))
	for _, want := range []string{"-down", "+committed", "-bye", "+untracked", "cut short", "not shown: secret or excluded"} {
		fixture.WantText(t, page, want)
	}
	fixture.WantText(t, page, "!"+token, "!-private", "!from-before")
	if len(page) > 200<<10 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestTheChartKeepsAPeakAmongManyMeasurements(t *testing.T) {
	c := chart{from: startTime, to: startTime.Add(100_000 * time.Second)}
	for i := range 100_000 {
		used := int64(100)
		if i == 54_321 {
			used = 200
		}
		e := event.Measured("", protocol.Tokens{Context: used})
		e.Time = startTime.Add(time.Duration(i) * time.Second)
		c.addEvent(e)
	}
	if line := c.draw().Line; len(line) > 10*plotWidth || strings.Count(line, "V0") != 1 {
		t.Error(line)
	}
}

// browse loads a page from loopback in chromium. It returns the DOM, and any other paths that were requested.
func browse(t *testing.T, page string) (dom string, fetched []string) {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 && os.Getenv("CI") == "true" {
		t.Fatal("chromium is not on PATH; see scripts/install-browser")
	} else if found < 0 {
		t.Skip("chromium is not on PATH")
	}
	var mutex sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if r.URL.Path == "/" {
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, page)
		} else if r.URL.Path != "/favicon.ico" {
			fetched = append(fetched, r.URL.Path)
		}
	}))
	defer server.Close()

	// Not t.TempDir, which fails the test if one of chromium's children writes there late.
	home, err := os.MkdirTemp("", "browser")
	fixture.Must(t, err)
	defer os.RemoveAll(home)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + home, "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It will not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	browser := exec.CommandContext(ctx, names[found], append(args, server.URL)...)
	var stderr strings.Builder
	browser.Env, browser.Stderr, browser.WaitDelay = append(os.Environ(), "HOME="+home), &stderr, time.Minute
	out, err := browser.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &stderr)
	}
	server.Close() // It waits for the handlers.
	return string(out), fetched
}

func TestTextFromTheRunStaysTextInABrowser(t *testing.T) {
	// It has no slash, so that it can name a file.
	const markup = `"'><img src=fetched onerror=document.body.id=6*7>{{.}}`
	const closing = `</pre></code></title></style></svg><script>document.body.id=6*7</script><link rel=stylesheet href=fetched>` + markup
	dir := fixture.Repo(t, map[string]string{"a.txt": "a\n"})
	s := startRun(t, dir, "claude", "argument"+strings.ReplaceAll(closing, "'", ""))
	s.events[0].Launch.Name = "name" + closing
	fixture.Write(t, filepath.Join(dir, "file"+markup), "diff"+closing+"\n")
	fixture.Git(t, dir, "add", ".")
	fixture.Git(t, dir, "commit", "-m", "subject"+markup)
	s.after(0, event.Prompted("prompt"+closing, false))
	s.addCompactions(8)
	s.after(time.Minute,
		protocol.Event{Kind: protocol.CommandStarted, ID: "1", Reason: protocol.Check, Dir: dir, Text: "command" + closing},
		protocol.Event{Kind: protocol.CommandEnded, ID: "1", Exit: new(1), Text: "output" + closing},
		event.Failed("", "error"+closing),
		event.Intervened(protocol.Dialog, protocol.Decline, "dialog"+closing),
		event.Asked("question"+closing),
		protocol.Event{Kind: protocol.Held, Dir: dir, Text: "held" + closing, Steps: []protocol.Step{{Action: protocol.Push, Target: "target" + closing}}},
		event.TurnEnded("claim"+closing, 0),
		event.Ended(1, protocol.GaveUp, "cause"+closing))
	page := s.page(t)
	policy := regexp.MustCompile(`<meta http-equiv[^>]*>`)
	unguarded := policy.ReplaceAllString(page, "")
	harmed := func(dom string, fetched []string) bool {
		return strings.Contains(dom, `<body id="42"`) || len(fetched) > 0
	}

	for name, page := range map[string]string{"the page on one run": page, "the page on all": s.overviewPage(t)} {
		t.Run("escaping holds without the policy in "+name, func(t *testing.T) {
			dom, fetched := browse(t, policy.ReplaceAllString(page, ""))
			if harmed(dom, fetched) {
				t.Errorf("fetched %q for:\n%s", fetched, dom)
			}
			ours := strings.Fields("html head meta title style body header footer section article h1 h2 h3 p dl div dt dd pre code span " +
				"figure figcaption svg path text table tbody tr th td details summary")
			for _, tag := range regexp.MustCompile(`<(\w+)[^>]*>`).FindAllStringSubmatch(dom, -1) {
				if !slices.Contains(ours, tag[1]) || strings.Contains(tag[0], "fetched") {
					t.Errorf("the DOM has %s", tag[0])
				}
			}
			shown := html.UnescapeString(dom)
			fixture.WantText(t, shown, `class="waits" d="M`, `class="line" d="M`, `class="resets" d="M`, `class="restarts" d="M`)
			fixture.WantText(t, shown, "file"+markup, "subject"+markup)
			for _, source := range strings.Fields("name prompt diff command output error dialog claim cause question held target") {
				fixture.WantText(t, shown, source+closing)
			}
		})
	}
	t.Run("the policy holds without escaping", func(t *testing.T) {
		if dom, fetched := browse(t, page+closing); harmed(dom, fetched) || !strings.Contains(dom, "<script>") {
			t.Errorf("fetched %q for:\n%s", fetched, dom)
		}
	})
	t.Run("with neither, harm is seen", func(t *testing.T) {
		if dom, fetched := browse(t, unguarded+closing); !harmed(dom, nil) || !harmed("", fetched) {
			t.Errorf("fetched %q for:\n%s", fetched, dom)
		}
	})
}

// overflowing returns the elements of a page that do not fit a phone, with every part unfolded. The page is in a frame,
// because chromium's window cannot be that narrow.
func overflowing(t *testing.T, page string) string {
	t.Helper()
	const measure = `const page = this.contentDocument;
		page.querySelectorAll('details').forEach(part => part.open = true);
		const width = page.documentElement.clientWidth;
		const isTooWide = e => e.getBoundingClientRect().right > width + 1 || e.getBoundingClientRect().left < 0 ||
			!e.closest('svg') && e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1;
		document.body.textContent = 'too wide: [' + [...page.querySelectorAll('*')].filter(isTooWide).map(e => e.localName) + ']'`
	dom, _ := browse(t, `<iframe width="390" height="800" onload="`+html.EscapeString(measure)+`" srcdoc="`+html.EscapeString(page)+`"></iframe>`)
	found := regexp.MustCompile(`<body>too wide: \[(.*)\]`).FindStringSubmatch(dom)
	if found == nil {
		t.Fatalf("nothing was measured in:\n%s", dom)
	}
	return found[1]
}

func TestNothingOverflowsOnAPhone(t *testing.T) {
	long := strings.Repeat("unbroken", 20)
	dir := fixture.Repo(t, map[string]string{"a.txt": "a\n"})
	s := startRun(t, dir, "claude")
	s.events[0].Launch.Name = long
	fixture.Write(t, filepath.Join(dir, long), long+"\n")
	s.after(0, event.Prompted(long, false))
	s.addCompactions(8)
	s.after(time.Minute,
		protocol.Event{Kind: protocol.CommandStarted, ID: "1", Reason: protocol.Check, Dir: dir, Text: long},
		protocol.Event{Kind: protocol.CommandEnded, ID: "1", Exit: new(1), Text: long},
		protocol.Event{Kind: protocol.Held, Dir: dir, Text: "git push " + long, Steps: []protocol.Step{{Action: protocol.Push, Target: long}}},
		event.Asked(long+"?\n1. "+long), event.TurnEnded(long, 0), event.Ended(1, protocol.GaveUp, long))
	page := s.page(t)
	for name, page := range map[string]string{"one run": page, "all": s.overviewPage(t)} {
		if elements := overflowing(t, page); elements != "" {
			t.Errorf("in the page on %s, these are too wide: %s", name, elements)
		}
	}
	if overflowing(t, page+`<svg><rect width="900" height="1"/></svg>`) == "" {
		t.Error("an element that is too wide is not noticed")
	}
}
