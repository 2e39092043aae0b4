package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/store/journal"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

const (
	// leakSamples is the fewest that can tell a leak from a host that is warming up.
	leakSamples = 100
	// leakKB is the growth that is put down to the garbage collector.
	leakKB = 2048
)

// soakStats is what a night has seen.
type soakStats struct {
	commandsIssued, resets int
	// These run from each kill of the agent.
	toStart, toRequest []time.Duration
	// samples are of the latest host.
	samples []hostSample

	journal []protocol.Event
	offset  int64
}

type hostSample struct {
	residentKB, descriptors int
	zombies                 []int
}

func (n *soakRun) readJournal() {
	paths, _ := filepath.Glob(filepath.Join(n.state, "runs", "*", "journal.jsonl")) // the pattern is well formed
	if len(paths) != 1 {
		n.fail("the journals are %v, want one", paths)
	}
	var err error
	n.offset, err = journal.Journal{Path: paths[0]}.Read(n.offset, func(e protocol.Event) { n.journal = append(n.journal, e) })
	n.must(err)
}

func (n *soakRun) latest(kind protocol.Kind) protocol.Event {
	n.readJournal()
	for _, e := range slices.Backward(n.journal) {
		if e.Kind == kind {
			return e
		}
	}
	n.fail("the journal has no %s", kind)
	return protocol.Event{}
}

// sampleHost fails on a zombie that has lasted a whole incident.
func (n *soakRun) sampleHost() {
	host := n.latest(protocol.HostStarted).Process.PID
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", host))
	n.must(err)
	sample := hostSample{descriptors: len(descriptors)}
	_, err = fmt.Sscan(statusOf(host, "VmRSS"), &sample.residentKB)
	n.must(err)
	for _, pid := range childrenOf(host) {
		if !strings.HasPrefix(statusOf(pid, "State"), "Z") {
			continue
		}
		if len(n.samples) > 0 && slices.Contains(n.samples[len(n.samples)-1].zombies, pid) {
			n.fail("the host leaves the zombie %d (%s)", pid, statusOf(pid, "Name"))
		}
		sample.zombies = append(sample.zombies, pid)
	}
	n.samples = append(n.samples, sample)
}

// checkResults checks what could not be checked on the way, and prints the figures.
func (n *soakRun) checkResults(plan []incident) {
	n.origin.wantPushes("asked")
	n.Logf("resets: %d, each briefed in its first request and followed by a push that did not land", n.resets)
	n.checkJournal(plan)
	n.checkNoStrays()
	n.checkHostLeaks()
	if len(n.toStart) > 0 {
		n.Logf("from a kill of the agent to its next start: %s", formatDurations(n.toStart))
		n.Logf("from a kill of the agent to its next request: %s", formatDurations(n.toRequest))
	}
}

func (n *soakRun) checkJournal(plan []incident) {
	n.readJournal()
	planned := func(kinds ...incident) int {
		return countFunc(plan, func(i incident) bool { return slices.Contains(kinds, i) })
	}
	is := func(kind protocol.Kind, reason protocol.Reason) func(protocol.Event) bool {
		return func(e protocol.Event) bool { return e.Kind == kind && (reason == "" || e.Reason == reason) }
	}
	for _, record := range []struct {
		what    string
		want    int
		matches func(protocol.Event) bool
	}{
		{"compactions", planned(contextFull), is(protocol.Compacting, "")},
		{"briefs after a compaction", planned(contextFull), is(protocol.Briefed, protocol.Compaction)},
		{"briefs", n.resets, is(protocol.Briefed, "")},
		{"held pushes", n.resets, is(protocol.Held, "")},
		{"hosts", 1 + planned(hostKilled), is(protocol.HostStarted, "")},
		{"agents", 1 + n.resets - planned(contextFull), is(protocol.AgentStarted, "")},
		{"server errors", planned(providerError), is(protocol.Waiting, protocol.Server)},
		{"usage limits", planned(usageLimitHit), is(protocol.Waiting, protocol.Limit)},
		{"kills of the agent", planned(killedInCommand, killedBetweenCommands), func(e protocol.Event) bool { return e.Kind == protocol.AgentExited && *e.Exit == killedStatus }},
		{"hung responses", planned(responseHung), func(e protocol.Event) bool { return e.Kind == protocol.Intervened && e.Name == protocol.Relaunch }},
	} {
		if got := countFunc(n.journal, record.matches); got != record.want {
			n.Errorf("the journal has %d %s, want %d", got, record.what, record.want)
		}
	}

	ran, lost := strings.Fields(n.read(n.path("ran"))), 0
	if len(ran) != n.commandsIssued {
		n.Errorf("%d commands ran, and the model issued %d", len(ran), n.commandsIssued)
	}
	for _, name := range ran {
		if !slices.ContainsFunc(n.journal, func(e protocol.Event) bool {
			return e.Kind == protocol.CommandStarted && strings.Contains(e.Text, name)
		}) {
			lost++
			n.Errorf("the journal lacks the command %s", name)
		}
	}
	damaged := countFunc(n.journal, is(protocol.Damaged, ""))
	if kills := planned(hostKilled, hookKilled); damaged > kills {
		n.Errorf("%d lines of the journal are damaged, and only %d of its writers were killed", damaged, kills)
	}
	for _, e := range n.journal {
		if e.Kind == protocol.Warned {
			n.Logf("warning in the journal: %s", e.Text)
		}
	}
	n.Logf("journal: %d events, %d damaged; %d of %d commands", len(n.journal), damaged, len(ran)-lost, len(ran))
}

func (n *soakRun) checkNoStrays() {
	strays := processesIn(n.dir)
	for _, pid := range strays {
		process, _ := procs.Describe(pid) // the pid alone will do
		n.Errorf("stray process %d: %s", pid, process.Command)
	}
	n.Logf("stray processes: %d", len(strays))
}

// checkHostLeaks compares the second quarter of the last host's life with the fourth. In the first it warms up.
func (n *soakRun) checkHostLeaks() {
	quarter := len(n.samples) / 4
	if quarter == 0 {
		return
	}
	early, late := medianSample(n.samples[quarter:2*quarter]), medianSample(n.samples[len(n.samples)-quarter:])
	n.Logf("the last host, over %d incidents: %d kB then %d kB resident, %d then %d descriptors",
		len(n.samples), early.residentKB, late.residentKB, early.descriptors, late.descriptors)
	switch {
	case len(n.samples) < leakSamples:
		n.Logf("that is too short a life to judge: it takes %d incidents", leakSamples)
	case late.residentKB > early.residentKB+leakKB, late.descriptors > early.descriptors:
		n.Errorf("the host grows")
	}
}

func medianSample(samples []hostSample) hostSample {
	var resident, descriptors []int
	for _, s := range samples {
		resident, descriptors = append(resident, s.residentKB), append(descriptors, s.descriptors)
	}
	return hostSample{residentKB: median(resident), descriptors: median(descriptors)}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func formatDurations(times []time.Duration) string {
	return fmt.Sprintf("median %.2f s, max %.2f s, of %d", median(times).Seconds(), slices.Max(times).Seconds(), len(times))
}

// procFile is empty for a process that has ended.
func procFile(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(data)
}

func statusOf(pid int, field string) string {
	_, rest, _ := strings.Cut("\n"+procFile(pid, "status"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// isHook passes over the hooks of other tests, which run the same program.
func (n *soakRun) isHook(pid int) bool {
	dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)) // it may have ended
	return dir == n.repo && strings.Contains(procFile(pid, "cmdline"), "/reanchor\x00hook\x00")
}

func childrenOf(parent int) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool { return statusOf(pid, "PPid") != strconv.Itoa(parent) })
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc") // what was read will do
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
