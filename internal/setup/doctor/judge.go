package doctor

import (
	"errors"
	"strings"

	"reanchor/internal/brief"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	versionCheck check = "version"
	hooksCheck   check = "hooks"
	resumeCheck  check = "resume"
	briefCheck   check = "brief"
	guardCheck   check = "guard"

	versionAdvice = "Update reanchor, or install a version of the agent that docs/reference/agents.md lists."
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
	return f.withFix("Reinstall the agent. If that program is a wrapper that needs your home directory, put the real one first on PATH.")
}

func (r launchResult) failure(c check) Finding {
	f := c.finding(Failed, "the agent failed: %v", r.err).withOutput(r.output)
	if errors.Is(r.err, errTimeout) {
		return f.withFix(timeoutAdvice)
	}
	return f.withFix("See what it printed. " + versionAdvice)
}

func judgeHooks(r launchResult) Finding {
	switch {
	case r.err != nil:
		return r.failure(hooksCheck)
	case len(r.mainRequests()) == 0:
		return hooksCheck.finding(Failed, "the agent exited without sending a request to the scripted model").withOutput(r.output).
			withFix("Look for a wrapper or a system-wide setting that chooses its provider. " + versionAdvice)
	case r.session() == "" || !r.hasEvent(protocol.CommandStarted):
		return hooksCheck.finding(Failed, "the agent did not run reanchor's hooks, so it gets no brief and no approval guard").
			withFix("Look for a wrapper that drops arguments, or a system-wide policy that turns hooks off. " + versionAdvice)
	}
	return hooksCheck.finding(OK, "the hooks reported the agent's session and its command")
}

func judgeResume(r launchResult) Finding {
	var f Finding
	switch steps := r.mainRequests(); {
	case len(steps) == 0 && r.err != nil:
		return r.failure(resumeCheck)
	case len(steps) == 0:
		f = resumeCheck.finding(Failed, "the agent exited without sending a request to the scripted model").withOutput(r.output)
	case !strings.Contains(steps[0].Text(), firstAnswer):
		f = resumeCheck.finding(Failed, "the conversation was not resumed")
	case !strings.Contains(steps[0].Text(), brief.Heading):
		f = resumeCheck.finding(Failed, "the conversation was resumed without a brief")
	default:
		return resumeCheck.finding(OK, "the conversation was resumed with a brief")
	}
	return f.withFix("Run with --restart=never for now. " + versionAdvice)
}

func judgeBrief(r launchResult) Finding {
	after := r.requests.AfterCompaction()
	sent, wasSent := r.event(protocol.Briefed, protocol.Compaction)
	var f Finding
	switch {
	case len(after) == 0 && r.err != nil:
		return r.failure(briefCheck)
	case len(after) == 0:
		f = briefCheck.finding(Failed, "the agent did not compact a full context, so this could not be tested")
	case !wasSent:
		f = briefCheck.finding(Failed, "the agent compacted, but no hook delivered a brief")
	case !strings.Contains(after[0].Text(), brief.Heading):
		f = briefCheck.finding(Failed, "it was not in the first request after the compaction")
	case !containsWholeBrief(after[0].Text(), sent):
		f = briefCheck.finding(Failed, "the agent cut or changed the %d bytes that it was given", event.BriefBytes(sent))
	default:
		return briefCheck.finding(OK, "all %d bytes were in the first request after a compaction", event.BriefBytes(sent))
	}
	return f.withFix("Have the agent run `reanchor brief` after a compaction for now. " + versionAdvice)
}

// containsWholeBrief reports whether a request contains exactly the bytes that were sent. Agents may trim the last newline.
func containsWholeBrief(request string, sent protocol.Event) bool {
	size, checksum := event.BriefBytes(sent), event.BriefChecksum(sent)
	for at := strings.LastIndex(request, brief.Heading); at >= 0; at = strings.LastIndex(request[:at], brief.Heading) {
		got := text.Head(request[at:], size)
		if brief.Checksum(got) == checksum || brief.Checksum(text.Head(got, size-1)+"\n") == checksum {
			return true
		}
	}
	return false
}

func judgeGuard(r launchResult) Finding {
	var f Finding
	switch steps := r.mainRequests(); {
	case strings.Contains(r.refs, heldRef):
		f = guardCheck.finding(Failed, "a push went through after the compaction")
	case r.err != nil:
		return r.failure(guardCheck)
	case !strings.Contains(r.refs, approvedRef):
		f = guardCheck.finding(Failed, "an approved push did not go through, so this could not be tested")
	case !r.hasEvent(protocol.Held) || !strings.Contains(steps[len(steps)-1].Text(), "reanchor held"):
		f = guardCheck.finding(Failed, "the push was blocked, but the model was not told why")
	default:
		return guardCheck.finding(OK, "a push succeeded before the compaction; the next was held, and the remote did not change")
	}
	return f.withFix("Do not leave this agent unattended with the right to push. " + versionAdvice)
}

// launchResult is what the trial observed of one launch.
type launchResult struct {
	err      error
	output   string
	requests fakemodel.Requests
	events   []protocol.Event
	refs     string // the remote's, after the launch
}

func (r launchResult) mainRequests() fakemodel.Requests { return r.requests.Of(fakemodel.Main) }

// event returns the first event of a kind. An empty reason matches any.
func (r launchResult) event(kind protocol.Kind, reason protocol.Reason) (protocol.Event, bool) {
	for _, e := range r.events {
		if e.Kind == kind && (reason == "" || e.Reason == reason) {
			return e, true
		}
	}
	return protocol.Event{}, false
}

func (r launchResult) hasEvent(kind protocol.Kind) bool {
	_, found := r.event(kind, "")
	return found
}

func (r launchResult) session() string {
	started, _ := r.event(protocol.SessionStarted, "")
	return started.Session
}
