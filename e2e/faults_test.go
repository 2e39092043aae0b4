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

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const compactionRow = `{"type":"system","subtype":"compact_boundary"}` + "\n"

// seededDelays gives moments within a hook's life, most of them early.
func seededDelays(seed uint64) func() time.Duration {
	random := rand.New(rand.NewPCG(seed, 0))
	return func() time.Duration { return time.Duration(1 + random.Int64N(int64(time.Millisecond)<<random.IntN(7))) }
}

func TestFaultHooksKilledOnACompaction(t *testing.T) {
	p := newHookDriver(t)
	p.startApprovedRun()
	delay := seededDelays(1)
	for round := range 10 {
		p.hook(hookPayload{Event: "PreCompact"})
		var read string
		if round > 0 { // The first time, neither hook gets as far as to start.
			if r := p.tryHook(startHook("compact"), delay()); r.status == 0 {
				read = r.stdout
			}
			p.tryHook(hookPayload{Event: "PostCompact"}, delay())
		}
		p.appendTo(p.transcript(), compactionRow)
		p.push().has(heldNotice)
		p.expect("what the model read", read+p.hook(shellHook("ls")).body).has(briefHeading)
		p.approvePush()
	}
	p.hook(hookPayload{Event: "PreCompact"}) // One that fails is no reset.
	p.push().lacks(heldNotice, briefHeading)
	p.finish()
}

func TestFaultStartHookNeverRuns(t *testing.T) {
	for name, again := range map[string]func(p *hookDriver){
		"continue": func(p *hookDriver) { p.startApprovedRun(); p.finish(); p.launch(claude.resumeLatest("go on")...) },
		"resume":   func(p *hookDriver) { p.startApprovedRun(); p.finish(); p.launch("resume") },
		"restart":  func(p *hookDriver) { p.startApprovedRun(); p.killAgent(); p.connect() },
		"fresh": func(p *hookDriver) {
			p.startApprovedRun()
			p.finish()
			p.launch("resume", "--fresh")
			p.session = "second"
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newHookDriver(t)
			again(p)
			if name != "continue" { // A real agent takes far longer to start than its host to record that.
				p.awaitEvent(protocol.AgentStarted, 2)
			}
			p.hook(promptHook("go on")).has(briefHeading, goal)
			p.wantGuarded()
			p.finish()
		})
	}
}

func TestFaultManyHooksAtOnceSomeKilled(t *testing.T) {
	p := newHookDriver(t)
	p.startApprovedRun()
	p.hook(hookPayload{Event: "PreCompact"})
	p.hook(hookPayload{Event: "PostCompact"})
	command := func(i int) string { return fmt.Sprintf([]string{"echo n%d.", "git push origin n%d."}[i%2], i) }
	volley := func(first int, killAfter func() time.Duration) (briefs int) {
		var hooks sync.WaitGroup
		results := make([]result, 64)
		for i := range results {
			delay := killAfter()
			hooks.Go(func() { results[i] = p.tryHook(shellHook(command(first+i)), delay) })
		}
		hooks.Wait()
		log := p.journalText().body
		for i, r := range results {
			if r.status == -1 && first > 0 {
				continue
			}
			p.mustSucceed(r)
			if !strings.Contains(log, command(first+i)) || strings.Contains(r.stdout, `"deny"`) != (i%2 == 1) {
				p.Errorf("%s is lost or misjudged: %+v", command(first+i), r)
			}
			briefs += strings.Count(r.stdout, briefHeading)
		}
		return briefs
	}
	if briefs := volley(0, func() time.Duration { return 0 }); briefs != 1 {
		p.Errorf("%d briefs, want 1", briefs)
	}
	volley(64, seededDelays(2))
	p.wantGuarded()
	p.finish()
}

func TestFaultHostOrClientKilled(t *testing.T) {
	for seed := range uint64(4) {
		victim := []string{"host", "client"}[seed%2]
		t.Run(victim, func(t *testing.T) {
			p := newHookDriver(t)
			p.startApprovedRun("--unattended")
			pid := p.awaitEvent(protocol.HostStarted, 1).Process.PID
			if victim == "client" {
				pid = p.awaitEvent(protocol.Launched, 1).Launch.Starter.PID
			}
			dead := make(chan error)
			time.AfterFunc(seededDelays(seed)(), func() { dead <- syscall.Kill(pid, syscall.SIGKILL) })
			var acknowledged []string
			for i := range 6 {
				if prompt := fmt.Sprintf("rule %d.", i); p.tryHook(promptHook(prompt), 0).status == 0 {
					acknowledged = append(acknowledged, prompt)
				}
			}
			p.must(<-dead)
			p.wait()
			if victim == "host" {
				p.run(reanchorPath(), "wait")
				p.launch("resume")
				p.hook(startHook("resume")).has(briefHeading, goal)
			} else {
				p.compact().has(briefHeading, goal)
			}
			p.wantGuarded()
			p.journalText().hasInOrder(acknowledged...)
		})
	}
}

func TestFaultDamagedJournal(t *testing.T) {
	p := newHookDriver(t)
	p.startApprovedRun()
	for i, damage := range []string{`{"v":1,"time":"2026-01-01T00:00:00Z","kind":"res`, "\x00\x00\xff\xfe garbage\n", `{"v":1,"kind":7}` + "\n"} {
		p.appendTo(p.journalPath(), damage)
		p.push().has(heldNotice) // The line may have been a reset.
		p.hook(promptHook(fmt.Sprint("rule ", i)))
		p.approvePush()
	}
	p.compact().has(goal, "rule 0", "rule 1", "rule 2")
	p.finish()
	p.journalText().hasInOrder(goal, "rule 0", "rule 1", "rule 2")
}

func TestFaultJournalOfANewerRelease(t *testing.T) {
	for name, upgrade := range map[string]func(string) string{
		"whole":    func(old string) string { return strings.ReplaceAll(old, `{"v":1,`, `{"v":2,`) },
		"taken up": func(old string) string { return old + `{"v":2,"kind":"launched"}` + "\n" },
	} {
		t.Run(name, func(t *testing.T) {
			p := newHookDriver(t)
			p.startApprovedRun()
			path := p.journalPath()
			id, newer := filepath.Base(filepath.Dir(path)), upgrade(p.read(path))
			p.write(path, newer)
			p.compact().has(briefHeading, "newer reanchor")
			p.wantGuarded()
			p.finish()
			for _, command := range []string{
				"brief", "status", "ps", "log", "log --json", "report", "report --html", "check", "handoff -y", "attach", "wait", "stop",
				"stop --reap", "resume", "approve push", "revoke push",
			} {
				r := p.run(reanchorPath(), append(strings.Fields(command), id)...)
				p.expect(command, r.stderr).has("newer reanchor")
				if r.status == 0 {
					p.Errorf("%s succeeded", command)
				}
			}
			for _, command := range []string{"list", "status", "resume", "note decision x"} {
				r := p.run(reanchorPath(), strings.Fields(command)...)
				p.expect(command, r.stdout+r.stderr).has("newer reanchor")
			}
			p.reanchor("prune", "--all")
			if after := p.read(path); after != newer {
				p.Errorf("the journal has changed; it gained %s", strings.TrimPrefix(after, newer))
			}
		})
	}
}

func TestFaultStateDirectory(t *testing.T) {
	const dir = ` "$REANCHOR_STATE_DIR"`
	for name, disk := range map[string]struct{ spoil, mend string }{
		"full":      {"! cat /dev/zero 2>/dev/null >" + dir + "/filler", "rm" + dir + "/filler"},
		"read-only": {"mount -o remount,bind,ro" + dir, "mount -o remount,bind,rw" + dir},
		"deleted":   {"rm -rf" + dir + "/*", ""},
	} {
		t.Run(name+" at launch", func(t *testing.T) {
			p := newHookDriver(t)
			p.launchOnTmpfs(disk.spoil, "--forbid", "deploy")
			p.compactAndApprove()
			p.hook(shellHook("terraform apply")).has(`"deny"`)
			p.compact().has(goal)
			p.wantGuarded()
			if said := p.finish(); disk.mend != "" {
				said.has("This run is kept in " + p.path("tmp"))
			}
		})
		t.Run(name+" mid-run", func(t *testing.T) {
			p := newHookDriver(t)
			p.launchOnTmpfs("true")
			p.compactAndApprove()
			p.write("app.txt", "changed\n")
			p.shell("%s", disk.spoil)
			p.hook(promptHook(strings.Repeat("long ", 2000))) // It uses up the journal's last block.
			p.compact().has(briefHeading, "app.txt", "systemMessage")
			p.wantGuarded()
			if disk.mend != "" {
				p.shell("%s", disk.mend)
				p.wantGuarded()
				p.shell("%s log --json", reanchorPath()).has(goal, "approve push")
				p.approvePush()
			}
			p.finish()
		})
	}
}

func TestFaultRepository(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	stub := func(script string) func(*hookDriver) {
		return func(p *hookDriver) { p.must(os.WriteFile(p.path("bin/git"), []byte("#!/bin/sh\n"+script+"\n"), 0o700)) }
	}
	for name, fault := range map[string]struct {
		inject func(*hookDriver)
		told   string
	}{
		"git missing":      {func(*hookDriver) {}, "git is missing"},
		"git hanging":      {stub("PATH=/bin:/usr/bin exec sleep 600"), "timed out"},
		"dubious owner":    {stub("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec " + git + ` "$@"`), "safe.directory"},
		"deleted worktree": {func(p *hookDriver) { p.must(os.RemoveAll(p.repo)) }, "is one no longer"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newHookDriver(t)
			p.env = append(p.env, "PATH="+p.path("bin"))
			p.must(os.Symlink(git, p.path("bin/git")))
			p.startApprovedRun()
			journal := p.journalPath()
			p.must(os.Remove(p.path("bin/git")))
			if name == "deleted worktree" {
				p.must(os.Symlink(git, p.path("bin/git")))
			}
			fault.inject(p)
			p.compact().has(briefHeading, goal, fault.told)
			p.wantGuarded()
			if name == "git hanging" {
				stub("exit 128")(p) // One wait has shown it.
			}
			p.finish()
			p.expect("the journal", p.read(journal)).hasInOrder(goal, `"held"`, `"ended"`)
		})
	}
}

func TestFaultOddFilesAndAHeldIndexLock(t *testing.T) {
	const outside = "words from beyond the tree"
	p := newHookDriver(t)
	p.write("TODO.md", "- [ ] one\n")
	p.write("main.go", "package main\n")
	p.commit()
	p.startApprovedRun()
	p.write(p.path("outside/file.go"), "// TODO "+outside+"\n")
	p.shell(`rm app.txt TODO.md main.go && mkfifo app.txt TODO.md pipe.go && rm -r docs && ln -s ../outside docs &&
		ln -s ../outside/file.go main.go && ln -s ../outside/file.go PLAN.md && ln -s /dev/zero zero.go && ln -s pipe.go AGENTS.md &&
		{ mknod device.go c 1 5 || true; } && echo visible > new.txt && echo mine > .git/index.lock`)
	index := p.read(".git/index")
	p.hook(shellHook("cat TODO.md AGENTS.md"))
	p.compact().has("main.go", "app.txt", "visible").lacks(outside, "timed out")
	p.wantGuarded()
	for _, command := range []string{"brief", "check", "handoff -y", "report --html"} {
		r := p.run(reanchorPath(), strings.Fields(command)...)
		p.expect(command, r.stdout+r.stderr).lacks(outside, "timed out")
		if r.status != 0 && (command != "check" || r.status != 1) {
			p.Errorf("%s: %+v", command, r)
		}
	}
	p.finish()
	if p.read(".git/index.lock") != "mine\n" || p.read(".git/index") != index {
		p.Error("the index or its lock was touched")
	}
}

func TestFaultReusedPID(t *testing.T) {
	p := newHookDriver(t)
	p.startApprovedRun()
	p.finish()
	stranger := p.command("sleep", "601")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.must(stranger.Start())
	// The host was lost, and each process on record has the stranger's pid, with its own start.
	journal := regexp.MustCompile(`(?m)^.*"kind":"(ended|agent_exited)".*\n`).ReplaceAllString(p.read(p.journalPath()), "")
	host := regexp.MustCompile(`(?m)^.*"kind":"host_started".*\n`).FindString(journal)
	journal += strings.Replace(host, "host_started", "process_seen", 1)
	p.write(p.journalPath(), regexp.MustCompile(`"pid":\d+`).ReplaceAllString(journal, fmt.Sprint(`"pid":`, stranger.Process.Pid)))
	for _, command := range []string{"ps", "status", "brief", "stop", "stop --reap"} {
		r := p.run(reanchorPath(), strings.Fields(command)...)
		p.expect(command, r.stdout+r.stderr).lacks("sleep 601")
	}
	p.launch("resume")
	p.hook(startHook("resume")).has(goal).lacks("sleep 601")
	p.wantGuarded()
	p.finish().lacks("sleep 601")
	p.must(stranger.Process.Signal(syscall.SIGUSR1))
	_ = stranger.Wait() // The signal tells.
	if signal := stranger.ProcessState.Sys().(syscall.WaitStatus).Signal(); signal != syscall.SIGUSR1 {
		p.Errorf("the stranger got %v", signal)
	}
}

// No test may set the machine's clock, so what is on record moves instead.
func TestFaultClockJumpedBetweenLaunches(t *testing.T) {
	for _, years := range []int{-1, 1} {
		t.Run(fmt.Sprint(years), func(t *testing.T) {
			p := newHookDriver(t)
			p.startApprovedRun()
			p.finish()
			then := time.Now().AddDate(years, 0, 0).UTC().Format(time.RFC3339)
			p.write(p.journalPath(), regexp.MustCompile(`"time":"[^"]*"`).ReplaceAllString(p.read(p.journalPath()), `"time":"`+then+`"`))
			p.appendTo(p.transcript(), `{"type":"assistant","timestamp":"`+then+`","message":{"id":"old","usage":{"output_tokens":5000}}}`+"\n")
			p.launch("resume", "--max-tokens", "1000")
			p.hook(startHook("resume")).has(goal)
			p.wantGuarded()
			p.approvePush()
			p.finish()
		})
	}
}

func TestFaultSocketPathPastTheLimit(t *testing.T) {
	p := newHookDriver(t)
	p.state = p.path(strings.Repeat("deep/", 50) + "state")
	p.env = append(p.env, "REANCHOR_STATE_DIR="+p.state)
	p.startApprovedRun("--unattended")
	p.compact().has(goal)
	p.wantGuarded()
	p.reanchor("stop")
	p.wait()
	p.journalText().hasInOrder(goal, `"held"`, `"ended"`)
}

func TestFaultsInARealSession(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		origin, copied := w.newRemote(), w.keptBinary()
		doom := func(pattern string) func(fakemodel.Request) {
			return func(fakemodel.Request) { w.write(w.installDyingHook(copied), pattern+"\n") }
		}
		awaitTranscript := func(fakemodel.Request) {
			path := w.awaitEvent("session_started", 1).Path
			w.eventually("the compaction to be written", func() bool {
				return strings.Contains(w.read(path), `"compact_boundary"`) || strings.Contains(w.read(path), `"type":"compacted"`)
			})
		}
		w.model.Play(
			compaction().Before(doom(`"(SessionStart|PostCompact)"`)),
			fakemodel.Shell("mkfifo pipe.go").Before(awaitTranscript),
			origin.push("after-killed-reset-hooks"),
			fakemodel.Shell("true").Before(doom(beforePushPattern)),
			origin.push("own-hook-killed"),
			fakemodel.Shell("true").Before(func(fakemodel.Request) {
				w.must(os.Rename(w.buildsDir(), w.path("deleted-builds")))
				w.eventually("the host to put the program back", func() bool { return w.run("test", "-x", copied).status == 0 })
			}),
			origin.push("program-deleted"),
			fakemodel.Shell("true").Before(func(fakemodel.Request) {
				w.must(os.Rename(w.state, w.path("deleted")))
				w.eventually("the host to put the plugin back", func() bool {
					plugins, _ := filepath.Glob(filepath.Join(w.state, "launches/*/claude-plugin"))
					return len(plugins) > 0 || w.agent.name != claude.name
				})
			}),
			origin.push("without-state"),
			fakemodel.Say("done"),
		)
		w.mustSucceed(w.run(copied, w.agent.headless(goal)...))
		w.expect("the request after the next call", w.model.Requests().Parent().Of(fakemodel.Main)[2].Text()).has(briefHeading, goal)
		w.expect("the request after the deletion", w.lastMessagesOf(w.model.Requests().Parent().Of(fakemodel.Main)[:8]).body).has(heldNotice)
		origin.wantPushes()
	})
}
