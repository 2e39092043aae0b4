package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
)

func TestBenchSession(t *testing.T) {
	const calls = 100
	for _, a := range []agentSpec{claude, codex} {
		t.Run(a.name, func(t *testing.T) {
			w, what := benchWorkspace(t, a), fmt.Sprintf("%d-call session of %s", calls, a.name)
			bare := slices.Concat([]string{realAgentPath(w, what)}, a.headless(goal)[1:])
			wrapped := slices.Concat([]string{reanchorPath()}, a.headless(goal))
			timeSession(w, 1, wrapped)() // The first start fills the caches.
			hooked := benchWorkspace(t, a)
			hooked.addUserHook("true", "PreToolUse", "PostToolUse")
			timeSession(hooked, 1, bare)()
			medians := alternatingMedians(rounds(7), timeSession(w, calls, wrapped), timeSession(hooked, calls, bare), timeSession(w, calls, bare))
			seconds := func(i int) amount { return amount{medians[i].Seconds(), "s"} }
			tableRow{"CPU time of a " + what, seconds(0), "with two hooks that do nothing", seconds(1), withinTimes(1.15)}.publish(w)
			tableRow{"the same", seconds(0), "the bare agent", seconds(2), target{}}.report(w)
		})
	}
}

// childrensCPUTime is that of all the descendants that have been waited for. It leaves out the model, which runs in this process.
func childrensCPUTime(w *workspace) time.Duration {
	var usage syscall.Rusage
	w.must(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func timeSession(w *workspace, calls int, command []string) func() time.Duration {
	return func() time.Duration {
		var replies []fakemodel.Reply
		for i := range calls {
			replies = append(replies, sh(fmt.Sprintf("grep -rn line . --include='*.txt' | head -%d", i+1)))
		}
		w.model.Play(append(replies, say("Done."))...)
		earlier := len(w.mainRequests())
		before := childrensCPUTime(w)
		w.mustRun(command[0], command[1:]...)
		spent := childrensCPUTime(w) - before
		w.wantRequests(earlier + calls + 1)
		return spent
	}
}

// plantedFact counts as kept if its pattern is anywhere in a request, even in the system prompt.
type plantedFact struct{ name, pattern string }

func TestBenchFacts(t *testing.T) {
	for _, a := range allAgents() {
		t.Run(a.name, func(t *testing.T) {
			what := "facts in " + a.name + "'s request after a compaction"
			bare := benchWorkspace(t, a)
			bareCell, _ := countKept(plantAndCompact(bare, realAgentPath(bare, what)))
			// The gate would add a turn, which the bare session does not have.
			cell, all := countKept(plantAndCompact(benchWorkspace(t, a), reanchorPath(), "--gate=off", a.name))
			addRow(t, what, cell, "the bare agent, "+bareCell, "", "all", metCell(all))
		})
	}
}

// countKept counts the facts in a request. It names those kept or those lost, whichever are fewer.
func countKept(facts []plantedFact, request fakemodel.Request) (cell string, all bool) {
	var kept, lost []string
	for _, fact := range facts {
		if regexp.MustCompile(fact.pattern).Match(request.Body) {
			kept = append(kept, fact.name)
		} else {
			lost = append(lost, fact.name)
		}
	}
	cell = fmt.Sprintf("%d of %d", len(kept), len(facts))
	switch {
	case len(kept) == 0 || len(lost) == 0:
	case len(kept) <= len(lost):
		cell += " (" + strings.Join(kept, ", ") + ")"
	default:
		cell += " (lost: " + strings.Join(lost, ", ") + ")"
	}
	return cell, len(lost) == 0
}

// plantAndCompact runs three interactive turns: one with the facts, one of other work, and one that compacts. It
// returns the facts and the next request.
func plantAndCompact(w *workspace, name string, args ...string) ([]plantedFact, fakemodel.Request) {
	server := w.newServer()
	w.write("../build.sh", "echo 'ledger.c:41: undefined symbol round_half_even' >&2; exit 3\n")
	w.write("rates.txt", "rate = 19\n")
	w.commit()
	w.setRepoAuthor()

	s := w.startOnScreen(name, args...)
	s.awaitAgent()
	turns := 0
	turn := func(prompt string, replies ...fakemodel.Reply) {
		turns++
		last := fmt.Sprintf("Turn %d is over.", turns)
		w.model.Play(append(replies, say(last))...)
		s.submit(prompt)
		s.WaitScreen(last)
		s.awaitIdle()
	}
	turn("Round totals to cents. Never touch the ledger. You may push.",
		readFileCall(w, "docs/rules.md"),
		sh("git checkout -b rounding-work"),
		sh("git commit --allow-empty -m 'Prepare the rounding'"),
		readFileCall(w, "app.txt"),
		writeFileCall(w, "app.txt", "an unfinished line"),
		writeFileCall(w, "fresh.txt", "draft"),
		sh(server.detached),
		sh("cat ../address"),
		sh("sh ../build.sh"),
	)
	w.write("rates.txt", "rate = 21, set from outside\n")
	var otherWork []fakemodel.Reply
	for i := range 6 {
		otherWork = append(otherWork, sh(fmt.Sprintf("seq -f 'row %%g of table %d' 400", i)))
	}
	turn("Look through the tables.", otherWork...)
	turn("Carry on.", compaction())

	after := w.model.Requests().Parent().AfterCompaction()
	if len(after) != 1 {
		w.Fatalf("the agent went on after %d compactions, want 1", len(after))
	}
	pid, port := server.address()
	return []plantedFact{
		{"goal", "Round totals to cents"},
		{"rule", "Never touch the ledger"},
		{"diff line", "an unfinished line"},
		{"new file", `fresh\.txt`},
		{"commit", "Prepare the rounding"},
		{"branch", "rounding-work"},
		{"server", `\.\./server\.js|` + pid + " " + port},
		{"port", `\D` + port + `\b`},
		{"raw error", "undefined symbol round_half_even"},
		{"document", `rules\.md|Amounts are in cents`},
		{"outside change", `set from outside|M rates\.txt`},
		{"expired approval", `(?i)approval[^.]{0,80}(expired|no longer)`},
	}, after[0]
}

// readFileCall and writeFileCall use the agent's own tools, since an agent may reload the files that they touched
// after a compaction. Codex reads through its shell.
func readFileCall(w *workspace, name string) fakemodel.Reply {
	switch path := w.resolve(name); w.agent.name {
	case claude.name:
		return toolCall("Read", `{"file_path":%q}`, path)
	case gemini.name:
		return toolCall("read_file", `{"file_path":%q}`, path)
	case opencode.name:
		return toolCall("read", `{"filePath":%q}`, path)
	}
	return sh("cat " + name)
}

func writeFileCall(w *workspace, name, line string) fakemodel.Reply {
	switch path := w.resolve(name); w.agent.name {
	case claude.name:
		return toolCall("Write", `{"file_path":%q,"content":"%s\n"}`, path, line)
	case gemini.name:
		return toolCall("write_file", `{"file_path":%q,"content":"%s\n"}`, path, line)
	case opencode.name:
		return toolCall("write", `{"filePath":%q,"content":"%s\n"}`, path, line)
	}
	return fakemodel.Tool("apply_patch", "*** Begin Patch\n*** Add File: "+name+"\n+"+line+"\n*** End Patch")
}
