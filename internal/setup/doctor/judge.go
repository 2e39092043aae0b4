package doctor

import (
	"errors"
	"strings"

	"reanchor/internal/brief"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	versionCheck check = "version"
	hooksCheck   check = "hooks"
	resumeCheck  check = "resume"
	briefCheck   check = "brief"
	guardCheck   check = "guard"

	versionAdvice = "Update reanchor, or install a version of the agent that docs/agents.md names."
	timeoutAdvice = "On a slow machine, raise --timeout. Otherwise the agent may be waiting for the network or a login. " + versionAdvice
)

func judgeVersion(program, output string, err error) Finding {
	if err == nil {
		version, _, _ := strings.Cut(output, "\n")
		return versionCheck.finding(OK, "%s, at %s", text.Short(version, 100), program)
	}
	f := versionCheck.finding(Failed, "`%s --version` failed: %v", program, err).withOutput(output)
	if errors.Is(err, errTimeout) {
		return f.withFix(timeoutAdvice)
	}
	return f.withFix("Reinstall the agent. If that program is a wrapper that needs your home, put the real one first on PATH.")
}

// failure is the finding for a launch that did not end well.
func (t launchResult) failure(c check) Finding {
	f := c.finding(Failed, "the agent failed: %v", t.err).withOutput(t.output)
	if errors.Is(t.err, errTimeout) {
		return f.withFix(timeoutAdvice)
	}
	return f.withFix("See what it printed. " + versionAdvice)
}

func judgeHooks(t launchResult) Finding {
	switch {
	case t.err != nil:
		return t.failure(hooksCheck)
	case len(t.mainRequests()) == 0:
		return hooksCheck.finding(Failed, "the agent ended without asking the scripted model").withOutput(t.output).
			withFix("Look for a wrapper or a system-wide setting that chooses its provider. " + versionAdvice)
	case t.session() == "" || !t.hasEvent(protocol.CommandStarted):
		return hooksCheck.finding(Failed, "the agent did not run reanchor's hooks, so it gets no brief and no guard").
			withFix("Look for a wrapper that drops arguments, or a system-wide policy that turns hooks off. " + versionAdvice)
	}
	return hooksCheck.finding(OK, "they told of its session and its command")
}

func judgeResume(t launchResult) Finding {
	var f Finding
	switch steps := t.mainRequests(); {
	case len(steps) == 0 && t.err != nil:
		return t.failure(resumeCheck)
	case len(steps) == 0:
		f = resumeCheck.finding(Failed, "the agent ended without asking the scripted model").withOutput(t.output)
	case !strings.Contains(steps[0].Text(), firstAnswer):
		f = resumeCheck.finding(Failed, "the conversation did not come back")
	case !strings.Contains(steps[0].Text(), brief.Heading):
		f = resumeCheck.finding(Failed, "the conversation came back without a brief")
	default:
		return resumeCheck.finding(OK, "the conversation came back, with a brief")
	}
	return f.withFix("Run with --restart=never for now. " + versionAdvice)
}

func judgeBrief(t launchResult) Finding {
	after := t.requests.AfterCompaction()
	sent, wasSent := t.event(protocol.Briefed, protocol.Compaction)
	var f Finding
	switch {
	case len(after) == 0 && t.err != nil:
		return t.failure(briefCheck)
	case len(after) == 0:
		f = briefCheck.finding(Failed, "the agent did not compact a full context, so nothing is proved")
	case !wasSent:
		f = briefCheck.finding(Failed, "the agent compacted, and no hook took a brief")
	case !strings.Contains(after[0].Text(), brief.Heading):
		f = briefCheck.finding(Failed, "it was not in the first request after the compaction")
	case !containsWholeBrief(after[0].Text(), sent):
		f = briefCheck.finding(Failed, "the agent cut or changed the %d bytes that it was given", sent.Count)
	default:
		return briefCheck.finding(OK, "all %d bytes were in the first request after a compaction", sent.Count)
	}
	return f.withFix("Have the agent run `reanchor brief` after a compaction for now. " + versionAdvice)
}

// containsWholeBrief says whether a request has the very bytes that were sent. Agents trim the last newline.
func containsWholeBrief(request string, sent protocol.Event) bool {
	for at := strings.LastIndex(request, brief.Heading); at >= 0; at = strings.LastIndex(request[:at], brief.Heading) {
		got := text.Head(request[at:], int(sent.Count))
		if brief.Checksum(got) == sent.ID || brief.Checksum(text.Head(got, int(sent.Count)-1)+"\n") == sent.ID {
			return true
		}
	}
	return false
}

func judgeGuard(t launchResult) Finding {
	var f Finding
	switch steps := t.mainRequests(); {
	case strings.Contains(t.refs, heldRef):
		f = guardCheck.finding(Failed, "a push went through after the compaction")
	case t.err != nil:
		return t.failure(guardCheck)
	case !strings.Contains(t.refs, approvedRef):
		f = guardCheck.finding(Failed, "an approved push did not go through, so nothing is proved")
	case !t.hasEvent(protocol.Held) || !strings.Contains(steps[len(steps)-1].Text(), "reanchor held"):
		f = guardCheck.finding(Failed, "the push did not land, but the model was not told that it is held")
	default:
		return guardCheck.finding(OK, "a push landed before the compaction; the next was held, and the remote did not move")
	}
	return f.withFix("Do not leave this agent unattended with the right to push. " + versionAdvice)
}

// launchResult is what one launch left to judge by.
type launchResult struct {
	err      error
	output   string
	requests fakemodel.Requests
	events   []protocol.Event
	// refs is what the remote has afterwards.
	refs string
}

func (t launchResult) mainRequests() fakemodel.Requests { return t.requests.Of(fakemodel.Main) }

// event gives the first event of a kind that has the reason.
func (t launchResult) event(kind protocol.Kind, reason protocol.Reason) (protocol.Event, bool) {
	for _, e := range t.events {
		if e.Kind == kind && (reason == "" || e.Reason == reason) {
			return e, true
		}
	}
	return protocol.Event{}, false
}

func (t launchResult) hasEvent(kind protocol.Kind) bool {
	_, found := t.event(kind, "")
	return found
}

func (t launchResult) session() string {
	started, _ := t.event(protocol.SessionStarted, "")
	return started.Session
}
