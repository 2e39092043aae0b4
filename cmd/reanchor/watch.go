package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/text/color"
	"reanchor/internal/work/probe"
)

const (
	refreshInterval = time.Second
	// probeInterval is how often we look for what changes with no word in a journal: processes, and the context.
	probeInterval = 5 * time.Second
)

// watcher keeps a board up to date. Between probes, a look at an unchanged run costs a stat and a lock.
type watcher struct {
	stateDir store.StateDir
	// singleRun is set when a run was named. Otherwise each live run joins, and stays once it has ended.
	singleRun bool
	runs      []store.Run
	marks     []watchMark
	board     report.Board
}

type watchMark struct {
	size   int64
	live   bool
	probed time.Time
}

func watch(ctx context.Context, args []string) error {
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return err
	}
	w := &watcher{stateDir: stateDir, singleRun: len(args) > 0}
	if w.singleRun {
		run, err := findRun(args)
		if err != nil {
			return err
		}
		w.add(run)
	}
	if color.Capable(os.Stdout) {
		return showLive(ctx, func(height int) []string {
			w.refresh()
			return w.board.Lines(time.Now(), color.For(os.Stdout), height)
		})
	}
	return w.printChanges(ctx)
}

func (w *watcher) add(run store.Run) {
	w.runs, w.marks, w.board = slices.Insert(w.runs, 0, run), slices.Insert(w.marks, 0, watchMark{}), slices.Insert(w.board, 0, report.Status{})
}

// refresh brings the board up to date, and says whether any of its runs is live.
func (w *watcher) refresh() (anyLive bool) {
	live := map[store.Run]bool{}
	for _, entry := range w.stateDir.LiveRuns() {
		live[entry.Run] = true
		if !w.singleRun && !slices.Contains(w.runs, entry.Run) {
			w.add(entry.Run)
		}
	}
	for i, run := range w.runs {
		mark := watchMark{live: live[run], probed: w.marks[i].probed}
		if info, err := os.Stat(run.Journal().Path); err == nil {
			mark.size = info.Size()
		}
		if mark != w.marks[i] || time.Since(mark.probed) >= probeInterval && (w.board[i].Live() || len(w.board[i].Processes) > 0) || mark.probed.IsZero() {
			mark.probed = time.Now()
			w.marks[i], w.board[i] = mark, statusOf(run)
		}
		anyLive = anyLive || w.board[i].Live()
	}
	return anyLive
}

func statusOf(run store.Run) report.Status {
	subject, err := probe.OfRun(run)
	if err != nil {
		return report.Status{Summary: report.Summary{ID: run.ID(), State: "unreadable", Error: err.Error()}}
	}
	return report.StatusOf(subject)
}

// printChanges prints the board whenever more than the time has changed, until no run is live.
func (w *watcher) printChanges(ctx context.Context) error {
	var last []string
	for began := time.Now(); ; {
		anyLive := w.refresh()
		if timeless := w.board.Lines(began, false, 0); !slices.Equal(timeless, last) {
			last = timeless
			now := time.Now()
			if _, err := fmt.Printf("%s\n%s\n\n", now.Format(time.DateTime), strings.Join(w.board.Lines(now, false, 0), "\n")); err != nil {
				return failure{err}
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
