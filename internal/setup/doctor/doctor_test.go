package doctor

import (
	"errors"
	"os"
	"strings"
	"testing"

	"reanchor/internal/brief"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func wantFinding(t *testing.T, f Finding, status Status, detail string) {
	t.Helper()
	if f.Status != status || !strings.Contains(f.Detail, detail) || (f.Fix == "") != (status == OK) {
		t.Errorf("got %+v, want %s: %s", f, status, detail)
	}
}

func TestReadOnlyStateDirectory(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Must(t, os.Chmod(dir, 0o500))
	if os.Geteuid() == 0 {
		dir = "/proc" // Root ignores file modes.
	}
	wantFinding(t, probeState(dir).judge(), Failed, "cannot be written")
	wantFinding(t, probeState(dir+"/new").judge(), Failed, "cannot be written")
}

func TestStateDirectories(t *testing.T) {
	const plenty = 1 << 30
	wantFinding(t, stateDirInfo{exists: true, mode: 0o700, free: plenty}.judge(), OK, "owner-only")
	wantFinding(t, stateDirInfo{otherOwner: true, mode: 0o777, free: plenty}.judge(), OK, "can be created")
	wantFinding(t, stateDirInfo{exists: true, mode: 0o755, free: plenty}.judge(), Warning, "other users can read")
	wantFinding(t, stateDirInfo{exists: true, otherOwner: true, free: plenty}.judge(), Failed, "another user")
	wantFinding(t, stateDirInfo{lockErr: errors.New("no locks available")}.judge(), Failed, "cannot be locked")
	wantFinding(t, stateDirInfo{free: 100 << 20}.judge(), Warning, "only 100 MB")
	wantFinding(t, stateDirInfo{free: 1 << 20}.judge(), Failed, "only 1 MB")
}

func mainRequest(text string) fakemodel.Request {
	return fakemodel.Request{Kind: fakemodel.Main, Messages: []string{text}}
}

func TestBriefMustArriveByteForByte(t *testing.T) {
	const sent = brief.Heading + "<a> & 日本\n"
	arrives := func(text string) Finding {
		return judgeBrief(launchResult{
			requests: fakemodel.Requests{{Kind: fakemodel.Compact}, mainRequest(text)},
			events:   []protocol.Event{{Kind: protocol.Briefed, Reason: protocol.Compaction, Count: int64(len(sent)), ID: brief.Checksum(sent)}},
		})
	}
	wantFinding(t, arrives("<tag>"+sent+"</tag>"), OK, "")
	wantFinding(t, arrives(strings.TrimSpace(sent)+"</tag>"), OK, "")
	wantFinding(t, arrives(sent+brief.Heading+"an older one"), OK, "")
	wantFinding(t, arrives(strings.Replace(sent, "日本", "日", 1)), Failed, "cut or changed")
	wantFinding(t, arrives(strings.Replace(sent, "<a>", "<b>", 1)), Failed, "cut or changed")
	wantFinding(t, arrives("a summary"), Failed, "not in the first request")
	wantFinding(t, judgeBrief(launchResult{requests: fakemodel.Requests{mainRequest(sent)}}), Failed, "did not compact")
}

func TestResumeNeedsTheConversationAndABrief(t *testing.T) {
	resumed := func(text string) Finding {
		return judgeResume(launchResult{requests: fakemodel.Requests{mainRequest(text)}})
	}
	wantFinding(t, resumed(firstAnswer+brief.Heading), OK, "")
	wantFinding(t, resumed(firstPrompt+brief.Heading), Failed, "was not resumed")
	wantFinding(t, resumed(firstAnswer), Failed, "without a brief")
}

func TestGuardCheckNeedsAnApprovedPushAndAHeldOne(t *testing.T) {
	held := launchResult{requests: fakemodel.Requests{mainRequest("reanchor held this")}, events: []protocol.Event{{Kind: protocol.Held}}}
	wantFinding(t, judgeGuard(held), Failed, "could not be tested")
	held.refs = approvedRef
	wantFinding(t, judgeGuard(held), OK, "")
	held.events = nil
	wantFinding(t, judgeGuard(held), Failed, "not told")
}
