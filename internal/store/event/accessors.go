package event

import (
	"strconv"
	"strings"
	"time"

	"reanchor/protocol"
)

// BriefBytes returns the size of the text that a Briefed event delivered.
func BriefBytes(briefed Event) int { return int(briefed.Count) }

func BriefChecksum(briefed Event) string { return briefed.ID }

// TranscriptOffset returns the byte up to which a TranscriptRead event has read.
func TranscriptOffset(read Event) int64 { return read.Count }

// BackgroundTasks returns how many tasks will wake the agent after a TurnEnded event.
func BackgroundTasks(turnEnded Event) int { return int(turnEnded.Count) }

// FailuresInARow returns how many failures led to a Restarting event. It is 0 for a planned restart.
func FailuresInARow(restarting Event) int { return int(restarting.Count) }

// IsNextRound reports whether a Restarting event begins a round or phase.
func IsNextRound(restarting Event) bool { return restarting.Name == protocol.NextRound }

// Blocker returns the agent's reason for giving up at a TurnEnded event, or "" if it did not.
func Blocker(turnEnded Event) string {
	if turnEnded.Reason != protocol.Blocked {
		return ""
	}
	return turnEnded.Name
}

// CheckBegan returns when the command of a Verified event began. Older journals do not have it.
func CheckBegan(verified Event) (began time.Time, known bool) {
	return verified.Time.Add(-time.Duration(verified.Count) * time.Millisecond), verified.Count > 0
}

func ShownDigests(findingsShown Event) []string { return strings.Fields(findingsShown.Digest) }

// TaskCommits returns how many commits a task that was left open has made.
func TaskCommits(taskEnded Event) int { return int(taskEnded.Count) }

func Round(roundEnded Event) int { return int(roundEnded.Count) }

// IsRetrying reports whether the agent continues by itself after a Failed event.
func IsRetrying(failed Event) bool { return failed.Name == protocol.ByItself }

// ByMachine reports whether no person wrote the prompt of a Prompted, Transcribed or TurnBegan event.
func ByMachine(prompt Event) bool { return prompt.Reason == protocol.Machine }

// ByPerson reports whether the person, and not the agent, wrote a Noted event.
func ByPerson(noted Event) bool { return noted.Reason == protocol.Terminal }

// IsOutline reports whether the Steps of an Approved event only outline what the person's words cover.
func IsOutline(approved Event) bool {
	return approved.Reason == protocol.Requested && approved.Name == ""
}

// ExpiresOnReset reports whether a reset drops the message of a Posted event.
func ExpiresOnReset(posted Event) bool { return posted.Reason == protocol.Terminal }

// DeliveredCount returns how many messages a Delivered event covers.
func DeliveredCount(delivered Event) int { return int(delivered.Count) }

// LastDelivered returns the number of the newest message that a Delivered event covers. Older
// journals do not have it.
func LastDelivered(delivered Event) (number int, known bool) {
	number, err := strconv.Atoi(delivered.ID)
	return number, err == nil
}

// OpenTaskKeys returns the keys of the tasks that were open at a TaskBegan event.
func OpenTaskKeys(taskBegan Event) []string { return strings.Fields(taskBegan.Digest) }

// CodeDigest returns the part of a worktree's digest that ignores documents. The digest has two
// hashes, separated by a slash; the second covers only the code.
func CodeDigest(treeDigest string) string {
	_, code, _ := strings.Cut(treeDigest, "/")
	return code
}

// ProcessID returns the ID of an event's process, or zero if it has none.
func ProcessID(e Event) protocol.ProcessID {
	if e.Process == nil {
		return protocol.ProcessID{}
	}
	return e.Process.ProcessID
}
