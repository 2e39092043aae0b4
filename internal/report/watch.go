package report

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

const (
	refreshInterval = time.Second
	probeInterval   = 5 * time.Second // for processes and context use, which change without an event
)

// Watch keeps the given runs in view. With none it shows each live run, which stays once it has ended.
func Watch(ctx context.Context, stateDir store.StateDir, runs ...store.Run) error {
	w := &watcher{stateDir: stateDir, addLiveRuns: len(runs) == 0}
	for _, run := range runs {
		w.runs = append(w.runs, &watchedRun{run: run})
	}
	if !color.Capable(os.Stdout) {
		return w.printChanges(ctx)
	}
	return showFullScreen(ctx, func(width, height int) []string {
		w.refresh()
		return w.lines(time.Now(), color.For(os.Stdout), width, height)
	})
}

type watcher struct {
	stateDir    store.StateDir
	addLiveRuns bool
	runs        []*watchedRun
}

// refresh updates the runs, and reports whether any is live.
func (w *watcher) refresh() (anyLive bool) {
	live := map[store.Run]bool{}
	for _, entry := range w.stateDir.LiveRuns() {
		live[entry.Run] = true
		if w.addLiveRuns && !slices.ContainsFunc(w.runs, func(r *watchedRun) bool { return r.run == entry.Run }) {
			w.runs = slices.Insert(w.runs, 0, &watchedRun{run: entry.Run})
		}
	}
	for _, r := range w.runs {
		r.refresh(live[r.run])
		anyLive = anyLive || r.status.Live()
	}
	return anyLive
}

// lines lays out the runs in at most height lines. A width or height of 0 means no limit.
func (w *watcher) lines(now time.Time, painter color.Painter, width, height int) (lines []string) {
	if len(w.runs) == 0 {
		return []string{"No run is active. Start one with `reanchor claude` or `reanchor codex`."}
	}
	for _, r := range w.runs {
		ofRun := r.status.watchLines(now, painter, width)
		if height > 0 {
			ofRun = truncateLines(ofRun, max(height/len(w.runs), 3))
		}
		lines = append(lines, ofRun...)
	}
	return truncateLines(lines, height)
}

// printChanges prints the runs whenever more than the time has changed, until none is live.
func (w *watcher) printChanges(ctx context.Context) error {
	var last []string
	for began := time.Now(); ; {
		anyLive := w.refresh()
		if atFixedTime := w.lines(began, false, 0, 0); !slices.Equal(atFixedTime, last) {
			last = atFixedTime
			now := time.Now()
			if _, err := fmt.Printf("%s\n%s\n\n", now.Format(time.DateTime), strings.Join(w.lines(now, false, 0, 0), "\n")); err != nil {
				return err
			}
		}
		if !anyLive {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(refreshInterval):
		}
	}
}

type watchedRun struct {
	run         store.Run
	status      Status
	journalSize int64
	live        bool
	probed      time.Time
}

// refresh reloads the status only if it may have changed. Between probes it costs one stat.
func (r *watchedRun) refresh(live bool) {
	var size int64
	if info, err := os.Stat(r.run.Journal().Path); err == nil {
		size = info.Size()
	}
	changed := r.probed.IsZero() || size != r.journalSize || live != r.live
	probeDue := time.Since(r.probed) >= probeInterval && (r.status.Live() || len(r.status.Processes) > 0)
	if !changed && !probeDue {
		return
	}
	r.journalSize, r.live, r.probed = size, live, time.Now()
	if loaded, err := probe.OfRun(r.run); err == nil {
		r.status = StatusOf(loaded)
	} else {
		r.status = Status{Summary: Summary{ID: r.run.ID(), State: stateUnreadable, Error: err.Error()}}
	}
}

func truncateLines(lines []string, height int) []string {
	if height == 0 || len(lines) <= height {
		return lines
	}
	return append(lines[:height-1], fmt.Sprintf("  and %d more lines", len(lines)-height+1))
}

// PrintWaitProgress says on standard error what `reanchor wait` is waiting for, and again whenever that changes.
func PrintWaitProgress(run store.Run) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last := ""; ; {
			select {
			case <-stopping:
				return
			case <-time.After(refreshInterval):
			}
			if current, err := run.Current(); err == nil && run.Live(current) {
				if line := waitLine(store.Entry{Run: run, Current: current}); line != last {
					last = line
					fmt.Fprintln(os.Stderr, "reanchor: "+line)
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func waitLine(e store.Entry) string {
	s, now := Summarize(e), time.Now()
	line := "waiting for run " + cmp.Or(s.Name, s.ID) + " to end, " + deadlineText(e, now)
	if s.Wait.Reason != "" {
		line += "; it is " + s.stateText(now)
	}
	if held := len(e.Ledger.Held); held > 0 {
		line += "; it has " + text.Count(held, "action") + " held, which `" + runCommand("status", s.ID) + "` shows"
	}
	return redact.Line(line)
}

// deadlineText says when --timeout will end the run.
func deadlineText(e store.Entry, now time.Time) string {
	settings, err := e.Run.Launch(e.Current.Launch).Config()
	if err == nil && settings.Timeout != 0 {
		if host, err := procs.Describe(e.Host.PID); err == nil {
			return untilText(host.Started.Add(time.Duration(settings.Timeout)), now) + " at the latest"
		}
	}
	return "with no time limit"
}

// In raw mode these arrive as keys, not as signals.
const (
	ctrlC = 3
	ctrlD = 4
	ctrlZ = 26
)

// showFullScreen shows draw's lines on the alternate screen, until the user quits or ctx ends.
func showFullScreen(ctx context.Context, draw func(width, height int) []string) error {
	redraw := make(chan os.Signal, 1)
	signal.Notify(redraw, syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(redraw)
	restore := enterFullScreen()
	defer func() { restore() }()
	keys := readKeys()
	for shown := ""; ; {
		if frame := renderFrame(draw); frame != shown {
			shown = frame
			if _, err := fmt.Print(frame); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-redraw:
			shown = ""
		case <-time.After(refreshInterval):
		case key := <-keys:
			switch key {
			case 'q', 'Q', ctrlC, ctrlD:
				return nil
			case ctrlZ:
				restore()
				_ = syscall.Kill(0, syscall.SIGTSTP) // This has no effect if there is no shell to continue us.
				select {
				case <-redraw:
				case <-time.After(refreshInterval):
				}
				restore, shown = enterFullScreen(), ""
			}
		}
	}
}

func enterFullScreen() (restore func()) {
	in := int(os.Stdin.Fd())
	before, err := term.MakeRaw(in) // Without a keyboard, a signal ends the view.
	fmt.Print(ansi.SetModeAltScreenSaveCursor + ansi.HideCursor)
	return func() {
		fmt.Print(ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor)
		if err == nil {
			_ = term.Restore(in, before) // The terminal may be gone.
		}
	}
}

func readKeys() <-chan byte {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	keys := make(chan byte)
	go func() {
		for key := make([]byte, 1); ; keys <- key[0] {
			if _, err := os.Stdin.Read(key); err != nil {
				return
			}
		}
	}()
	return keys
}

// renderFrame draws over the last frame, which flickers less than clearing it.
func renderFrame(draw func(width, height int) []string) string {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	lines := make([]string, height)
	lines[height-1] = color.For(os.Stdout).Paint(color.Faint, "press q to quit; the runs keep going")
	copy(lines, draw(width, max(height-1, 1)))
	for i, line := range lines {
		lines[i] = ansi.EraseLineRight + ansi.Truncate(line, width, "…")
	}
	return ansi.CursorHomePosition + strings.Join(lines, "\r\n")
}
