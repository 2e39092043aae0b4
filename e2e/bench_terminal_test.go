package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/terminal"
)

// barePTY is a program on a terminal that has no emulator to slow the reading.
type barePTY struct {
	w      *workspace
	cmd    *exec.Cmd
	master *os.File
	buffer []byte
	began  time.Time
}

func onBarePTY(w *workspace, command ...string) *barePTY {
	master, tty, err := terminal.OpenPTY()
	w.must(err)
	defer tty.Close()
	w.Cleanup(func() { _ = master.Close() })
	w.must(unix.IoctlSetWinsize(int(tty.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: rows}))
	w.must(master.SetDeadline(time.Now().Add(waitTimeout)))
	cmd := w.command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p := &barePTY{w, cmd, master, make([]byte, 64<<10), time.Now()}
	w.must(cmd.Start())
	return p
}

// await reads until mark, and returns the last bytes before it.
func (p *barePTY) await(mark string) []byte {
	const overlap = 256
	for kept := 0; ; {
		n, err := p.master.Read(p.buffer[kept:])
		if err != nil {
			p.w.Fatalf("%s did not print %q after %q: %v", p.cmd, mark, p.buffer[:kept], err)
		}
		read := p.buffer[:kept+n]
		if before, _, found := bytes.Cut(read, []byte(mark)); found {
			return before
		}
		kept = copy(p.buffer, read[max(0, len(read)-overlap):])
	}
}

// roundTrip measures the time from typing keys to reading mark.
func (p *barePTY) roundTrip(keys, mark string) time.Duration {
	time.Sleep(time.Millisecond) // Let every process go idle, as between real keystrokes.
	return stopwatch(func() {
		_, err := p.master.WriteString(keys)
		p.w.must(err)
		p.await(mark)
	})()
}

type wrapper struct {
	name    string
	command []string
}

// startRelays starts a script named claude under each installed wrapper. The first two are reanchor.
func startRelays(w *workspace, what, script string) (names []string, ptys []*barePTY) {
	standIn := w.path("bin/claude")
	// Until an agent's first hook, reanchor also reads its screen.
	hook := `echo '{"hook_event_name":"SessionStart","session_id":"s","source":"startup"}' | ` + reanchorPath() + " hook claude >/dev/null"
	w.writeScript(standIn, "#!/bin/sh\n"+hook+"\n"+script+"\n")
	w.write("../tmux.conf", "set -g status off\n")
	w.prependPath(w.path("bin"))
	w.setEnv("TERM=xterm-256color", "SHELL=/bin/sh")
	underScript := []string{"script", "-q", "-c", standIn, os.DevNull}
	if runtime.GOOS == "darwin" {
		underScript = []string{"script", "-q", os.DevNull, standIn}
	}
	for _, c := range []wrapper{
		{what, []string{reanchorPath(), "claude"}},
		{what + ", attached under `--unattended`", []string{reanchorPath(), "--unattended", "claude"}},
		{"`dtach`", []string{"dtach", "-c", w.path("dtach"), standIn}},
		{"`script`", underScript},
		{"`tmux`", []string{"tmux", "-S", w.path("tmux"), "-f", w.path("tmux.conf"), "new-session", standIn}},
		{"no wrapper", []string{standIn}},
	} {
		if _, err := exec.LookPath(c.command[0]); err != nil {
			reportMissing(w, what, c.name)
			continue
		}
		p := onBarePTY(w, c.command...)
		p.await("READY")
		names, ptys = append(names, c.name), append(ptys, p)
	}
	return names, ptys
}

// reportRelays compares an ordinary run with each reference, and an attached run with the first.
func reportRelays(w *workspace, names []string, results []amount, goal func(reference string) target) {
	const ordinary, attached, firstReference = 0, 1, 2
	beside := func(ours, theirs int) {
		tableRow{names[ours], results[ours], names[theirs], results[theirs], goal(names[theirs])}.publishIf(theirs == firstReference, w)
	}
	for i := firstReference; i < len(names); i++ {
		beside(ordinary, i)
	}
	beside(attached, firstReference)
}

func TestBenchThroughput(t *testing.T) {
	w := benchWorkspace(t, claude)
	// The log fits in an attached client's backlog, so that none of it is skipped.
	log := strings.Repeat("an ordinary line of a build's log, about as long as such lines tend to be\n", 50_000)
	w.write("../log", log)
	names, ptys := startRelays(w, "relay throughput", `echo READY; while read -r n; do cat ../log; echo "END-$n."; done`)
	var samplers []func() time.Duration
	for _, p := range ptys {
		n := 0
		samplers = append(samplers, func() time.Duration {
			n++
			return p.roundTrip(fmt.Sprint(n, "\r"), fmt.Sprint("END-", n, "."))
		})
	}
	var speeds []amount
	for _, median := range alternatingMedians(rounds(41), samplers...) {
		speeds = append(speeds, amount{float64(len(log)) / 1e6 / median.Seconds(), "MB/s"})
	}
	reportRelays(w, names, speeds, func(reference string) target {
		if reference != "`dtach`" {
			return target{}
		}
		return target{"ratio at least 1", func(ours, theirs float64) bool { return ours >= theirs }}
	})
}

func TestBenchEcho(t *testing.T) {
	w := benchWorkspace(t, claude)
	names, ptys := startRelays(w, "keystroke echo", `stty raw -echo; echo READY; exec cat`)
	var samplers []func() time.Duration
	for _, p := range ptys {
		samplers = append(samplers, func() time.Duration { return p.roundTrip("_", "_") })
	}
	var times []amount
	for _, median := range alternatingMedians(rounds(1000), samplers...) {
		times = append(times, millis(median))
	}
	reportRelays(w, names, times, func(string) target { return below(amount{0.3, "ms"}) })
}

// timestampProgram prints the time at which it starts. It passes app-server, which reanchor asks for the hashes of
// its hooks, on to the real Codex.
const timestampProgram = `package main

import ("os"; "syscall"; "time")

func main() {
	now := time.Now()
	if os.Args[len(os.Args)-1] == "app-server" {
		panic(syscall.Exec(os.Getenv("REAL_CODEX"), os.Args, os.Environ()))
	}
	println("", now.UnixNano(), "STAMPED")
}
`

func TestBenchLaunch(t *testing.T) {
	for _, a := range []agentSpec{claude, codex} {
		t.Run(a.name, func(t *testing.T) {
			w, what := benchWorkspace(t, a), "launch, to the exec of "+a.name
			if a.name == codex.name {
				w.setEnv("REAL_CODEX=" + realAgentPath(w, what))
			}
			standIn := w.path("bin/" + a.name)
			buildProgram(t, standIn, timestampProgram)
			w.prependPath(w.path("bin"))
			wrapped := timeToExec(w, reanchorPath(), a.name)
			wrapped() // fills the cache of Codex's hashes
			medians := alternatingMedians(rounds(50), wrapped, timeToExec(w, standIn))
			tableRow{what, millis(medians[0]), "no wrapper", millis(medians[1]), below(amount{20, "ms"})}.publishIf(a.name == claude.name, w)
		})
	}
}

func timeToExec(w *workspace, command ...string) func() time.Duration {
	return func() time.Duration {
		p := onBarePTY(w, command...)
		words := bytes.Fields(p.await(" STAMPED"))
		stamp, err := strconv.ParseInt(string(last(words)), 10, 64)
		w.must(err)
		w.must(p.cmd.Wait())
		return time.Unix(0, stamp).Sub(p.began)
	}
}
