package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/store/journal"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

const (
	// leakSamples is the number needed to distinguish a leak from a host that is warming up.
	leakSamples = 100
	// leakKB is the growth that is attributed to the garbage collector.
	leakKB = 2048
)

type soakStats struct {
	commandsIssued, resets int
	// These are measured from each kill of the agent.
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

func (s *soakRun) readJournal() {
	var err error
	s.offset, err = journal.Journal{Path: s.journalPath()}.Read(s.offset, func(e protocol.Event) { s.journal = append(s.journal, e) })
	s.must(err)
}

func (s *soakRun) latest(kind protocol.Kind) protocol.Event {
	s.readJournal()
	for _, e := range slices.Backward(s.journal) {
		if e.Kind == kind {
			return e
		}
	}
	s.fail("the journal has no %s", kind)
	return protocol.Event{}
}

// sampleHost fails on a zombie that has lasted a whole incident.
func (s *soakRun) sampleHost() {
	host := s.latest(protocol.HostStarted).Process.PID
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", host))
	s.must(err)
	sample := hostSample{descriptors: len(descriptors)}
	_, err = fmt.Sscan(statusOf(host, "VmRSS"), &sample.residentKB)
	s.must(err)
	for _, pid := range childrenOf(host) {
		if !strings.HasPrefix(statusOf(pid, "State"), "Z") {
			continue
		}
		if len(s.samples) > 0 && slices.Contains(last(s.samples).zombies, pid) {
			s.fail("the host leaves the zombie %d (%s)", pid, statusOf(pid, "Name"))
		}
		sample.zombies = append(sample.zombies, pid)
	}
	s.samples = append(s.samples, sample)
}

// checkResults makes the final checks, and logs the figures.
func (s *soakRun) checkResults(plan []incident) {
	s.origin.wantPushes(s.landed...)
	s.Logf("resets: %d, each briefed in its first request; %d pushes held", s.resets, s.heldPushes)
	s.checkInputs()
	s.checkJournal(plan)
	s.checkNoStrays()
	s.checkHostLeaks()
	if len(s.toStart) > 0 {
		s.Logf("from a kill of the agent to its next start: %s", formatDurations(s.toStart))
		s.Logf("from a kill of the agent to its next request: %s", formatDurations(s.toRequest))
	}
}

func (s *soakRun) checkJournal(plan []incident) {
	s.readJournal()
	planned := func(kinds ...incident) int {
		return countFunc(plan, func(i incident) bool { return slices.Contains(kinds, i) })
	}
	is := func(kind protocol.Kind, reason protocol.Reason) func(protocol.Event) bool {
		return func(e protocol.Event) bool { return e.Kind == kind && (reason == "" || e.Reason == reason) }
	}
	killed := func(e protocol.Event) bool { return e.Kind == protocol.AgentExited && *e.Exit == killedStatus }
	relaunched := func(e protocol.Event) bool { return e.Kind == protocol.Intervened && e.Name == protocol.Relaunch }
	for _, record := range []struct {
		what    string
		want    int
		matches func(protocol.Event) bool
	}{
		{"compactions", planned(contextFull), is(protocol.Compacting, "")},
		{"briefs after a compaction", planned(contextFull), is(protocol.Briefed, protocol.Compaction)},
		{"briefs", s.resets, is(protocol.Briefed, "")},
		{"held pushes", s.heldPushes, is(protocol.Held, "")},
		{"hosts", 1 + planned(hostKilled), is(protocol.HostStarted, "")},
		{"agents", 1 + s.resets - planned(contextFull), is(protocol.AgentStarted, "")},
		{"server errors", planned(providerError), is(protocol.Waiting, protocol.Server)},
		{"usage limits", planned(usageLimitHit), is(protocol.Waiting, protocol.Limit)},
		{"kills of the agent", planned(killedInCommand, killedBetweenCommands), killed},
		{"hung responses", planned(responseHung), relaunched},
	} {
		if got := countFunc(s.journal, record.matches); got != record.want {
			s.Errorf("the journal has %d %s, want %d", got, record.what, record.want)
		}
	}

	ran, lost := strings.Fields(s.read("../ran")), 0
	if len(ran) != s.commandsIssued {
		s.Errorf("%d commands ran, and the model issued %d", len(ran), s.commandsIssued)
	}
	for _, name := range ran {
		if !slices.ContainsFunc(s.journal, func(e protocol.Event) bool {
			return e.Kind == protocol.CommandStarted && strings.Contains(e.Text, name)
		}) {
			lost++
			s.Errorf("the journal lacks the command %s", name)
		}
	}
	damaged := countFunc(s.journal, is(protocol.Damaged, ""))
	if kills := planned(hostKilled, hookKilled); damaged > kills {
		s.Errorf("%d lines of the journal are damaged, and only %d of its writers were killed", damaged, kills)
	}
	for _, e := range s.journal {
		if e.Kind == protocol.Warned {
			s.Logf("warning in the journal: %s", e.Text)
		}
	}
	s.Logf("journal: %d events, %d damaged; %d of %d commands", len(s.journal), damaged, len(ran)-lost, len(ran))
}

func (s *soakRun) checkNoStrays() {
	strays := processesIn(s.dir)
	for _, pid := range strays {
		process, _ := procs.Describe(pid, registry.Signatures()...) // On an error, only the pid is reported.
		s.Errorf("stray process %d: %s", pid, process.Command)
	}
	s.Logf("stray processes: %d", len(strays))
}

// checkHostLeaks compares the second quarter of the last host's life with the fourth. The first is its warm-up.
func (s *soakRun) checkHostLeaks() {
	quarter := len(s.samples) / 4
	if quarter == 0 {
		return
	}
	early, late := medianSample(s.samples[quarter:2*quarter]), medianSample(s.samples[len(s.samples)-quarter:])
	s.Logf("the last host, over %d incidents: %d kB then %d kB resident, %d then %d descriptors",
		len(s.samples), early.residentKB, late.residentKB, early.descriptors, late.descriptors)
	switch {
	case len(s.samples) < leakSamples:
		s.Logf("too few samples to detect a leak: that takes %d incidents", leakSamples)
	case late.residentKB > early.residentKB+leakKB, late.descriptors > early.descriptors:
		s.Errorf("the host leaks memory or descriptors")
	}
}

func medianSample(samples []hostSample) hostSample {
	var resident, descriptors []int
	for _, sample := range samples {
		resident, descriptors = append(resident, sample.residentKB), append(descriptors, sample.descriptors)
	}
	return hostSample{residentKB: median(resident), descriptors: median(descriptors)}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func formatDurations(times []time.Duration) string {
	return fmt.Sprintf("median %.2f s, max %.2f s, of %d", median(times).Seconds(), slices.Max(times).Seconds(), len(times))
}

func statusOf(pid int, field string) string {
	_, rest, _ := strings.Cut("\n"+procFile(pid, "status"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// isHook reports whether pid is a hook of this soak. Other tests run the same program.
func (s *soakRun) isHook(pid int) bool {
	return procLink(pid, "cwd") == s.repo && strings.Contains(procFile(pid, "cmdline"), "/reanchor\x00hook\x00")
}

func childrenOf(parent int) []int {
	return slices.DeleteFunc(allProcesses(), func(pid int) bool { return statusOf(pid, "PPid") != strconv.Itoa(parent) })
}
