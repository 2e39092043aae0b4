package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

const compactionRow = `{"type":"system","subtype":"compact_boundary"}` + "\n"

// seededDelays generates delays within a hook's lifetime, most of them short.
func seededDelays(seed uint64) func() time.Duration {
	random := seededRand(seed)
	return func() time.Duration { return time.Duration(1 + random.Int64N(int64(time.Millisecond)<<random.IntN(7))) }
}

func TestFaultHooksKilledOnACompaction(t *testing.T) {
	d := newHookDriver(t)
	d.startApprovedRun()
	delay := seededDelays(1)
	for round := range 10 {
		d.hook(hookPayload{Event: "PreCompact"})
		var read string
		if round > 0 { // The first time, neither hook runs at all.
			r := d.tryHook(startHook("compact"), delay())
			if r.status == 0 {
				read = r.stdout
			}
			d.tryHook(hookPayload{Event: "PostCompact"}, delay())
		}
		appendTo(d, d.transcript(), compactionRow)
		d.push().has(heldNotice)
		d.expect("what the model read", read+d.hook(shellHook("ls")).body).has(briefHeading)
		d.approvePush()
	}
	d.hook(hookPayload{Event: "PreCompact"}) // A compaction that fails is not a reset.
	d.push().lacks(heldNotice, briefHeading)
	d.finish()
}

func TestFaultStartHookNeverRuns(t *testing.T) {
	for name, again := range map[string]func(d *hookDriver){
		"continue": func(d *hookDriver) { d.finish(); d.launch(claude.resumeLatest("go on")...) },
		"resume":   func(d *hookDriver) { d.finish(); d.launch("resume") },
		"restart":  func(d *hookDriver) { d.killAgent(); d.connect() },
		"fresh": func(d *hookDriver) {
			d.finish()
			d.launch("resume", "--fresh")
			d.session = "second"
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newHookDriver(t)
			d.startApprovedRun()
			again(d)
			if name != "continue" { // With a real agent, the host records the start long before the first hook.
				d.awaitEvent(protocol.AgentStarted, 2)
			}
			d.hook(promptHook("go on")).has(briefHeading, goal)
			d.wantGuarded()
			d.finish()
		})
	}
}

func TestFaultManyHooksAtOnceSomeKilled(t *testing.T) {
	d := newHookDriver(t)
	d.startApprovedRun()
	d.hook(hookPayload{Event: "PreCompact"})
	d.hook(hookPayload{Event: "PostCompact"})
	command := func(i int) string { return fmt.Sprintf([]string{"echo n%d.", "git push origin n%d."}[i%2], i) }
	runHooksAtOnce := func(first int, killAfter func() time.Duration) (briefs int) {
		var hooks sync.WaitGroup
		results := make([]result, 64)
		for i := range results {
			delay := killAfter()
			hooks.Go(func() { results[i] = d.tryHook(shellHook(command(first+i)), delay) })
		}
		hooks.Wait()
		log := d.output("log", "--json").body
		for i, r := range results {
			if r.status == -1 && first > 0 {
				continue
			}
			d.mustSucceed(r)
			if !strings.Contains(log, command(first+i)) || strings.Contains(r.stdout, `"deny"`) != (i%2 == 1) {
				d.Errorf("%s is missing from the log or got the wrong answer: %+v", command(first+i), r)
			}
			briefs += strings.Count(r.stdout, briefHeading)
		}
		return briefs
	}
	wantEqual(d, "briefs", runHooksAtOnce(0, func() time.Duration { return 0 }), 1)
	runHooksAtOnce(64, seededDelays(2))
	d.wantGuarded()
	d.finish()
}

func TestFaultHostOrClientKilled(t *testing.T) {
	for seed := range uint64(4) {
		victim := []string{"host", "client"}[seed%2]
		t.Run(victim, func(t *testing.T) {
			d := newHookDriver(t)
			d.startApprovedRun("--unattended")
			pid := d.awaitEvent(protocol.HostStarted, 1).Process.PID
			if victim == "client" {
				pid = d.awaitEvent(protocol.Launched, 1).Launch.Starter.PID
			}
			dead := make(chan error)
			time.AfterFunc(seededDelays(seed)(), func() { dead <- syscall.Kill(pid, syscall.SIGKILL) })
			var acknowledged []string
			for i := range 6 {
				prompt := fmt.Sprintf("rule %d.", i)
				r := d.tryHook(promptHook(prompt), 0)
				if r.status == 0 {
					acknowledged = append(acknowledged, prompt)
				}
			}
			d.must(<-dead)
			d.wait()
			if victim == "host" {
				d.tryReanchor("wait")
				d.launch("resume")
				d.hook(startHook("resume")).has(briefHeading, goal)
			} else {
				d.compact().has(briefHeading, goal)
			}
			d.wantGuarded()
			d.output("log", "--json").hasInOrder(acknowledged...)
		})
	}
}

func TestFaultDamagedJournal(t *testing.T) {
	d := newHookDriver(t)
	d.startApprovedRun()
	for i, damage := range []string{`{"v":1,"time":"2026-01-01T00:00:00Z","kind":"res`, "\x00\x00\xff\xfe garbage\n", `{"v":1,"kind":7}` + "\n"} {
		appendTo(d, d.journalPath(), damage)
		d.push().has(heldNotice) // The line may have been a reset.
		d.hook(promptHook(fmt.Sprint("rule ", i)))
		d.approvePush()
	}
	d.compact().has(goal, "rule 0", "rule 1", "rule 2")
	d.finish()
	d.output("log", "--json").hasInOrder(goal, "rule 0", "rule 1", "rule 2")
}

func TestFaultJournalOfANewerRelease(t *testing.T) {
	for name, upgrade := range map[string]func(string) string{
		"whole":     func(old string) string { return strings.ReplaceAll(old, `{"v":1,`, `{"v":2,`) },
		"continued": func(old string) string { return old + `{"v":2,"kind":"launched"}` + "\n" },
	} {
		t.Run(name, func(t *testing.T) {
			d := newHookDriver(t)
			d.startApprovedRun()
			path := d.journalPath()
			id, newer := filepath.Base(filepath.Dir(path)), upgrade(d.read(path))
			d.write(path, newer)
			d.compact().has(briefHeading, "newer reanchor")
			d.wantGuarded()
			d.finish()
			for _, command := range []string{
				"brief", "status", "ps", "log", "log --json", "report", "report --html", "check", "handoff -y", "attach", "wait", "stop",
				"stop --reap", "resume", "approve push", "revoke push",
			} {
				r := d.tryReanchor(append(strings.Fields(command), id)...)
				d.expect(command, r.stderr).has("newer reanchor")
				wantEqual(d, command+" succeeded", r.status == 0, false)
			}
			for _, command := range []string{"list", "status", "resume", "note decision x"} {
				r := d.tryReanchor(strings.Fields(command)...)
				d.expect(command, r.stdout+r.stderr).has("newer reanchor")
			}
			d.reanchor("prune", "--all")
			if after := d.read(path); after != newer {
				d.Errorf("the journal has changed; it gained %s", strings.TrimPrefix(after, newer))
			}
		})
	}
}

func TestFaultStateDirectory(t *testing.T) {
	const dir = ` "$REANCHOR_STATE_DIR"`
	for name, disk := range map[string]struct{ damage, repair string }{
		"full":      {"! cat /dev/zero 2>/dev/null >" + dir + "/filler", "rm" + dir + "/filler"},
		"read-only": {"mount -o remount,bind,ro" + dir, "mount -o remount,bind,rw" + dir},
		"deleted":   {"rm -rf" + dir + "/*", ""},
	} {
		t.Run(name+" at launch", func(t *testing.T) {
			d := newHookDriver(t)
			d.launchOnTmpfs(disk.damage, "--forbid", "deploy")
			d.compactAndApprove()
			d.hook(shellHook("terraform apply")).has(`"deny"`)
			d.compact().has(goal)
			d.wantGuarded()
			stderr := d.finish()
			if disk.repair != "" {
				stderr.has("This run is stored in " + d.path("tmp"))
			}
		})
		t.Run(name+" mid-run", func(t *testing.T) {
			d := newHookDriver(t)
			d.launchOnTmpfs("true")
			d.compactAndApprove()
			d.write("app.txt", "changed\n")
			d.shell("%s", disk.damage)
			d.hook(promptHook(strings.Repeat("long ", 2000))) // It uses up the journal's last block.
			d.compact().has(briefHeading, "app.txt", "systemMessage")
			d.wantGuarded()
			if disk.repair != "" {
				d.shell("%s", disk.repair)
				d.wantGuarded()
				d.shell("%s log --json", reanchorPath()).has(goal, "approve push")
				d.approvePush()
			}
			d.finish()
		})
	}
}

func TestFaultRepository(t *testing.T) {
	git, err := exec.LookPath("git")
	fixture.Must(t, err)
	stub := func(script string) func(*hookDriver) {
		return func(d *hookDriver) { d.writeScript("../bin/git", "#!/bin/sh\n"+script+"\n") }
	}
	for name, fault := range map[string]struct {
		inject func(*hookDriver)
		notice string
	}{
		"git missing":      {func(*hookDriver) {}, "git is missing"},
		"git hanging":      {stub("PATH=/bin:/usr/bin exec sleep 600"), "timed out"},
		"dubious owner":    {stub("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec " + git + ` "$@"`), "safe.directory"},
		"deleted worktree": {func(d *hookDriver) { d.must(os.RemoveAll(d.repo)) }, "is no longer a git repository"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newHookDriver(t)
			d.setEnv("PATH=" + d.path("bin"))
			d.must(os.Symlink(git, d.path("bin/git")))
			d.startApprovedRun()
			journal := d.journalPath()
			d.must(os.Remove(d.path("bin/git")))
			if name == "deleted worktree" {
				d.must(os.Symlink(git, d.path("bin/git")))
			}
			fault.inject(d)
			d.compact().has(briefHeading, goal, fault.notice)
			d.wantGuarded()
			if name == "git hanging" {
				stub("exit 128")(d) // Avoid waiting for another timeout.
			}
			d.finish()
			d.file(journal).hasInOrder(goal, `"held"`, `"ended"`)
		})
	}
}

func TestFaultOddFilesAndAHeldIndexLock(t *testing.T) {
	const outside = "words from beyond the tree"
	d := newHookDriver(t)
	d.write("TODO.md", "- [ ] one\n")
	d.write("main.go", "package main\n")
	d.commit()
	d.startApprovedRun()
	d.write("../outside/file.go", "// TODO "+outside+"\n")
	call := shellHook("sh odd-files.sh")
	d.hook(call)
	d.shell(`rm app.txt TODO.md main.go && mkfifo app.txt TODO.md pipe.go && rm -r docs && ln -s ../outside docs &&
		ln -s ../outside/file.go main.go && ln -s ../outside/file.go PLAN.md && ln -s /dev/zero zero.go && ln -s pipe.go AGENTS.md &&
		{ mknod device.go c 1 5 || true; } && echo visible > new.txt && echo mine > .git/index.lock`)
	call.Event = "PostToolUse"
	d.hook(call)
	index := d.read(".git/index")
	d.hook(shellHook("cat TODO.md AGENTS.md"))
	d.compact().has("main.go", "app.txt", "visible").lacks(outside, "timed out")
	d.wantGuarded()
	for _, command := range []string{"brief", "check", "handoff -y", "report --html"} {
		r := d.tryReanchor(strings.Fields(command)...)
		d.expect(command, r.stdout+r.stderr).lacks(outside, "timed out")
		if r.status != 0 && (command != "check" || r.status != 1) {
			d.Errorf("%s: %+v", command, r)
		}
	}
	d.finish()
	d.file(".git/index.lock").equals("mine\n")
	d.file(".git/index").equals(index)
}

func TestFaultReusedPID(t *testing.T) {
	d := newHookDriver(t)
	d.startApprovedRun()
	d.finish()
	unrelated := d.command("sleep", "601")
	unrelated.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	d.must(unrelated.Start())
	// Edit the journal so that the host was lost, and every recorded process has the unrelated pid but its own
	// start time.
	journal := regexp.MustCompile(`(?m)^.*"kind":"(ended|agent_exited)".*\n`).ReplaceAllString(d.read(d.journalPath()), "")
	host := regexp.MustCompile(`(?m)^.*"kind":"host_started".*\n`).FindString(journal)
	journal += strings.Replace(host, "host_started", "process_seen", 1)
	d.write(d.journalPath(), regexp.MustCompile(`"pid":\d+`).ReplaceAllString(journal, fmt.Sprint(`"pid":`, unrelated.Process.Pid)))
	for _, command := range []string{"ps", "status", "brief", "stop", "stop --reap"} {
		r := d.tryReanchor(strings.Fields(command)...)
		d.expect(command, r.stdout+r.stderr).lacks("sleep 601")
	}
	d.launch("resume")
	d.hook(startHook("resume")).has(goal).lacks("sleep 601")
	d.wantGuarded()
	d.finish().lacks("sleep 601")
	d.must(unrelated.Process.Signal(syscall.SIGUSR1))
	_ = unrelated.Wait() // The signal is checked below.
	wantEqual(d, "the unrelated process's signal", unrelated.ProcessState.Sys().(syscall.WaitStatus).Signal(), syscall.SIGUSR1)
}

// A test cannot set the machine's clock, so this one moves the recorded times instead.
func TestFaultClockJumpedBetweenLaunches(t *testing.T) {
	for _, years := range []int{-1, 1} {
		t.Run(fmt.Sprint(years), func(t *testing.T) {
			d := newHookDriver(t)
			d.startApprovedRun()
			d.finish()
			then := time.Now().AddDate(years, 0, 0).UTC().Format(time.RFC3339)
			d.write(d.journalPath(), regexp.MustCompile(`"time":"[^"]*"`).ReplaceAllString(d.read(d.journalPath()), `"time":"`+then+`"`))
			appendTo(d, d.transcript(), `{"type":"assistant","timestamp":"`+then+`","message":{"id":"old","usage":{"output_tokens":5000}}}`+"\n")
			d.launch("resume", "--max-tokens", "1000")
			d.hook(startHook("resume")).has(goal)
			d.wantGuarded()
			d.approvePush()
			d.finish()
		})
	}
}

func TestFaultSocketPathPastTheLimit(t *testing.T) {
	d := newHookDriver(t)
	d.state = d.path(strings.Repeat("deep/", 50) + "state")
	d.setEnv("REANCHOR_STATE_DIR=" + d.state)
	d.startApprovedRun("--unattended")
	d.compact().has(goal)
	d.wantGuarded()
	d.reanchor("stop")
	d.wait()
	d.output("log", "--json").hasInOrder(goal, `"held"`, `"ended"`)
}

func TestFaultsInARealSession(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		origin, copied := w.newRemote(), w.keptBinary()
		killHookOn := func(pattern string) func() {
			return func() { w.write(w.installDyingHook(copied), pattern+"\n") }
		}
		awaitTranscript := func() {
			path := w.awaitEvent(protocol.SessionStarted, 1).Path
			w.eventually("the compaction to be written", func() bool {
				return strings.Contains(w.read(path), `"compact_boundary"`) || strings.Contains(w.read(path), `"type":"compacted"`)
			})
		}
		w.model.Play(
			compaction().Before(killHookOn(`"(SessionStart|PostCompact)"`)),
			sh("mkfifo pipe.go").Before(awaitTranscript),
			origin.push("after-killed-reset-hooks"),
			noOp().Before(killHookOn(beforePushPattern)),
			origin.push("own-hook-killed"),
			noOp().Before(func() {
				w.must(os.Rename(w.buildsDir(), w.path("deleted-builds")))
				w.eventually("the host to put the program back", func() bool { return w.run("test", "-x", copied).status == 0 })
			}),
			origin.push("program-deleted"),
			noOp().Before(func() {
				w.must(os.Rename(w.state, w.path("deleted")))
				w.eventually("the host to put the plugin back", func() bool {
					plugins, _ := filepath.Glob(filepath.Join(w.state, "launches/*/claude-plugin"))
					return len(plugins) > 0 || w.agent.name != claude.name
				})
			}),
			origin.push("without-state"),
			say("done"),
		)
		w.mustRun(copied, w.agent.headless(goal)...)
		w.expect("the request after the next call", w.mainRequests()[2].Text()).has(briefHeading, goal)
		w.lastMessagesOf(w.mainRequests()[:8]).has(heldNotice)
		origin.wantPushes()
	})
}

func seededRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
