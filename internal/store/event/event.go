package event

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/config"
	"reanchor/protocol"
)

type (
	Event  = protocol.Event
	Reason = protocol.Reason
)

// Of returns an event of a kind that has no fields of its own, such as Compacting or ToolUsed, or
// that has only a worktree, which probe.WithTree adds.
func Of(kind protocol.Kind) Event { return Event{Kind: kind} }

func List(events ...Event) []Event { return events }

// At sets the time of an event that happened before it is recorded.
func At(at time.Time, e Event) Event {
	e.Time = at
	return e
}

// Damaged stands for a line of the journal that cannot be parsed. It is never stored.
func Damaged() Event { return Event{Version: protocol.Version, Kind: protocol.Damaged} }

// The launch and its processes.

func Launched(launch *protocol.Launch) Event { return Event{Kind: protocol.Launched, Launch: launch} }
func HostStarted(p protocol.Process) Event   { return Event{Kind: protocol.HostStarted, Process: &p} }
func AgentStarted(p protocol.Process) Event  { return Event{Kind: protocol.AgentStarted, Process: &p} }
func AgentExited(status int) Event           { return Event{Kind: protocol.AgentExited, Exit: &status} }
func Warned(warning string) Event            { return Event{Kind: protocol.Warned, Text: warning} }
func ProcessSeen(p protocol.Process) Event   { return Event{Kind: protocol.ProcessSeen, Process: &p} }

func SessionMoved(from, transcript string, to protocol.ProcessID) Event {
	return Event{Kind: protocol.SessionMoved, Parent: from, Path: transcript, Process: &protocol.Process{ProcessID: to}}
}

// KindCommandRan is never recorded. The host makes it for a command that a transcript shows, with the time of the reply before it.
const KindCommandRan protocol.Kind = "command_ran"

func CommandRan(id string) Event { return Event{Kind: KindCommandRan, ID: id} }

// HooksOff is the warning that the agent works without our hooks.
func HooksOff(warning string) Event {
	return Event{Kind: protocol.Warned, Reason: protocol.HooksOff, Text: warning}
}

// ProcessEnded may also have Exit, or Reason Stopped if reanchor stopped the process.
func ProcessEnded(p protocol.Process) Event { return Event{Kind: protocol.ProcessEnded, Process: &p} }

// Ended has reanchor's own exit status. The reason and cause are empty unless reanchor ended the launch.
func Ended(status int, why Reason, cause string) Event {
	return Event{Kind: protocol.Ended, Exit: &status, Reason: why, Text: cause}
}

// Sessions, subagents and resets.

func SessionSeen(session string) Event { return Event{Kind: protocol.SessionSeen, ID: session} }
func Reset(why Reason) Event           { return Event{Kind: protocol.Reset, Reason: why} }

// SessionStarted may also have Dir, Process, and in Parent the session that it was forked from.
func SessionStarted(transcript string) Event {
	return Event{Kind: protocol.SessionStarted, Path: transcript}
}

// SessionEnded has the reason Quit if the person left, and otherwise none.
func SessionEnded(why Reason) Event { return Event{Kind: protocol.SessionEnded, Reason: why} }

func SubagentStarted(agentType, task string) Event {
	return Event{Kind: protocol.SubagentStarted, Name: agentType, Text: task}
}

func Summarized(messageID, textDigest string) Event {
	return Event{Kind: protocol.Summarized, ID: messageID, Digest: textDigest}
}

// SummaryWritten has a summary's text, which the hook reduces to its details.
func SummaryWritten(summary string) Event { return Event{Kind: protocol.SummaryWritten, Text: summary} }

// Briefed has the size and checksum of the delivered text, and the file that holds the uncut brief.
func Briefed(reset Reason, uncutFile string, bytes int, checksum string) Event {
	return Event{Kind: protocol.Briefed, Reason: reset, Path: uncutFile, Count: int64(bytes), ID: checksum}
}

func HistoryFound(database string) Event { return Event{Kind: protocol.HistoryFound, Path: database} }

func TranscriptRead(transcript string, offset int64) Event {
	return Event{Kind: protocol.TranscriptRead, Path: transcript, Count: offset}
}

func Measured(requestID string, used protocol.Tokens) Event {
	return Event{Kind: protocol.Measured, ID: requestID, Tokens: used}
}

// Pressed records a response to a nearly full context: Checkpoint, Suggest or Renew.
func Pressed(response string, used protocol.Tokens) Event {
	return Event{Kind: protocol.Pressed, Name: response, Tokens: used}
}

// Prompts, questions and goals.

func Said(message string) Event     { return Event{Kind: protocol.Said, Text: message} }
func Assigned(message string) Event { return Event{Kind: protocol.Assigned, Text: message} }
func Withdrawn(prompt string) Event { return Event{Kind: protocol.Withdrawn, Text: prompt} }
func Scheduled(prompt string) Event { return Event{Kind: protocol.Scheduled, Text: prompt} }
func Asked(question string) Event   { return Event{Kind: protocol.Asked, Text: question} }
func PlanCarried(plan string) Event { return Event{Kind: protocol.PlanCarried, Text: plan} }

func Planned(plan, file string) Event { return Event{Kind: protocol.Planned, Text: plan, Path: file} }
func GoalSet(goal string) Event       { return Event{Kind: protocol.GoalSet, Text: goal} }
func GoalEnded(outcome Reason) Event  { return Event{Kind: protocol.GoalEnded, Reason: outcome} }

func Prompted(prompt string, byMachine bool) Event {
	return Event{Kind: protocol.Prompted, Text: prompt, Reason: reasonIf(byMachine, protocol.Machine)}
}

// Transcribed is a prompt as the transcript shows it, at a position in the conversation.
func Transcribed(position, prompt string, byMachine bool) Event {
	return Event{Kind: protocol.Transcribed, Parent: position, Text: prompt, Reason: reasonIf(byMachine, protocol.Machine)}
}

// Branched is a Transcribed event without a prompt: the conversation continues from position.
func Branched(position string) Event { return Transcribed(position, "", false) }

func Answered(question, answer string) Event {
	return Event{Kind: protocol.Answered, Name: question, Text: answer}
}

// PermissionAnswered has the words that the person typed when they allowed or refused a tool call.
func PermissionAnswered(command, words string, allowed bool) Event {
	answered := Answered(command, words)
	answered.Reason = protocol.Refused
	if allowed {
		answered.Reason = protocol.Dialog
	}
	return answered
}

// ReadLate marks an Answered event that only the transcript shows, with the call that it belongs to.
func ReadLate(callID string, answered Event) Event {
	answered.Parent = callID
	return answered
}

// DialogOpened has the ID of the tool call that waits for the answer, if that is known.
func DialogOpened(callID, toolOrType, question string) Event {
	return Event{Kind: protocol.DialogOpened, ID: callID, Name: toolOrType, Text: question}
}

// Turns.

func SentBack(causes string) Event { return Event{Kind: protocol.SentBack, Text: causes} }

// TurnEnded gets Reason Background from the gate if the agent only waits for its background tasks.
func TurnEnded(lastMessage string, backgroundTasks int) Event {
	return Event{Kind: protocol.TurnEnded, Text: lastMessage, Count: int64(backgroundTasks)}
}

// AsBlocked marks a TurnEnded event whose last step was a `blocked` note.
func AsBlocked(turnEnded Event, why string) Event {
	turnEnded.Reason, turnEnded.Name = protocol.Blocked, why
	return turnEnded
}

func FindingsShown(digests []string) Event {
	return Event{Kind: protocol.FindingsShown, Digest: strings.Join(digests, " ")}
}

// Failed may also have Until, the time at which a limit ends.
func Failed(class Reason, message string) Event {
	return Event{Kind: protocol.Failed, Reason: class, Text: message}
}

// FailedAndRetrying is a Failed event after which the agent continues by itself.
func FailedAndRetrying(class Reason, message string) Event {
	return Event{Kind: protocol.Failed, Name: protocol.ByItself, Reason: class, Text: message}
}

// Verified may also have, in Text, the output of a command that failed.
func Verified(command, dir, treeDigest string, status int) Event {
	return Event{Kind: protocol.Verified, Name: command, Dir: dir, Digest: treeDigest, Exit: &status}
}

// Lasting gives a Verified event the present time, and the milliseconds since its command began.
func Lasting(began time.Time, verified Event) Event {
	verified.Time = time.Now()
	verified.Count = verified.Time.Sub(began).Milliseconds() + 1
	return verified
}

func Incomplete(handoff, treeDigest string) Event {
	return Event{Kind: protocol.Incomplete, Text: handoff, Digest: treeDigest}
}

// Tools. The hook adds what it finds out itself, such as digests and the steps of a command.

func FileRead(path string) Event   { return Event{Kind: protocol.FileRead, Path: path} }
func FileEdited(path string) Event { return Event{Kind: protocol.FileEdited, Path: path} }

// DetachedCall stands for a process that a command may have left running, and that cannot be followed.
func DetachedCall() Event { return Event{Kind: protocol.CallStarted, Reason: protocol.Background} }

func WorkedIn(root string) Event      { return Event{Kind: protocol.WorkedIn, Dir: root} }
func CallStarted(callID string) Event { return Event{Kind: protocol.CallStarted, ID: callID} }
func CallEnded(callID string) Event   { return Event{Kind: protocol.CallEnded, ID: callID} }
func FilesChanged(files protocol.Repository, how Reason) Event {
	return Event{Kind: protocol.FilesChanged, Reason: how, Repository: &files}
}
func SkillLoaded(name, path string) Event {
	return Event{Kind: protocol.SkillLoaded, Name: name, Path: path}
}
func Noted(noteType, text string) Event {
	return Event{Kind: protocol.Noted, Name: noteType, Text: text}
}

// AsByPerson marks a Noted event as written by the person, and not by the agent.
func AsByPerson(noted Event) Event {
	noted.Reason = protocol.Terminal
	return noted
}

// CallReturned has no digest if the call's result is not known.
func CallReturned(callID, tool, digest string) Event {
	return Event{Kind: protocol.CallReturned, ID: callID, Name: tool, Digest: digest}
}

// AsWait marks a CallReturned event as a wait or a poll.
func AsWait(returned Event) Event {
	returned.Reason = protocol.Wait
	return returned
}

func IsWait(returned Event) bool { return returned.Reason == protocol.Wait }

func CommandStarted(callID, command, dir string) Event {
	return Event{Kind: protocol.CommandStarted, ID: callID, Text: command, Dir: dir}
}

// The values of a CommandEnded event's Result.
const (
	ResultPassed  = "passed"
	ResultFailed  = "failed"
	ResultMissing = "missing" // the check's program, path or task was not found
)

// CommandEnded may also have Exit and Result, or Reason Refused, Interrupted or Background.
func CommandEnded(callID, output string) Event {
	return Event{Kind: protocol.CommandEnded, ID: callID, Text: output}
}

// CommandEndedAs is a CommandEnded event without output: Refused, Interrupted or Background. It
// identifies the command by its call, by its name as a background task, or by both.
func CommandEndedAs(outcome Reason, callID, task string) Event {
	return Event{Kind: protocol.CommandEnded, Reason: outcome, ID: callID, Name: task}
}

func ServiceStarted(serviceType, name, command string) Event {
	return Event{Kind: protocol.ServiceStarted, Name: serviceType, ID: name, Text: command}
}

// ServiceStopped without a name stops every service of the type.
func ServiceStopped(serviceType, name string) Event {
	return Event{Kind: protocol.ServiceStopped, Name: serviceType, ID: name}
}

// ItemSet adds or changes an item of the agent's to-do list. An empty text or status is left unchanged.
func ItemSet(id, text, status string) Event {
	return Event{Kind: protocol.ItemSet, ID: id, Text: text, Name: status}
}

// The guard.

func Revoked(steps ...protocol.Step) Event { return Event{Kind: protocol.Revoked, Steps: steps} }

// Approved has the digest of the person's message that gave the approval, if a message did.
func Approved(how Reason, messageDigest string, steps ...protocol.Step) Event {
	return Event{Kind: protocol.Approved, Reason: how, Digest: messageDigest, Steps: steps}
}

// Requested records a plain request, whose words say which steps it covers. outline is for display.
func Requested(messageDigest, clause string, outline protocol.Step) Event {
	return Event{Kind: protocol.Approved, Reason: protocol.Requested, Digest: messageDigest, Text: clause, Steps: []protocol.Step{outline}}
}

// RequestedCommand records an order to run a command, which covers exactly that command's steps.
func RequestedCommand(messageDigest, command string, steps []protocol.Step) Event {
	return Event{Kind: protocol.Approved, Reason: protocol.Requested, Digest: messageDigest, Name: "command", Text: command, Steps: steps}
}

func Protected(p protocol.Protection, messageDigest string) Event {
	return Event{Kind: protocol.Protected, Path: p.Pattern, Text: p.Words, Digest: messageDigest}
}

func SettingsFound(r config.Repository) Event {
	settings, _ := json.Marshal(r) // A Repository always encodes.
	return Event{Kind: protocol.SettingsFound, Dir: r.Root, Settings: settings}
}

// Held may also have Reason Forbidden, or Dialog if the person was asked.
func Held(callID, command, dir string, steps []protocol.Step) Event {
	return Event{Kind: protocol.Held, ID: callID, Text: command, Dir: dir, Steps: steps}
}

const destructive = "destructive"

// AsDestructive marks a Held event whose command discards or deletes something, with its effects and the files
// that it would destroy.
func AsDestructive(held Event, effects []protocol.Effect, files []string) Event {
	const maxNamed = 20
	held.Effects = effects
	held.Name, held.Count, held.Paths = destructive, int64(len(files)), files[:min(len(files), maxNamed)]
	return held
}

func IsDestructive(held Event) bool { return held.Name == destructive }

// WindowSet is a setting of the agent's that makes it compact at a size.
func WindowSet(model string, tokens int64) Event {
	return Event{Kind: protocol.WindowFound, Name: model, Count: tokens}
}

func WindowUnset(model string) Event {
	return Event{Kind: protocol.WindowFound, Name: model, Reason: protocol.Cleared}
}

// WindowCapped is the latest that the agent can compact with its model.
func WindowCapped(tokens int64) Event {
	return Event{Kind: protocol.WindowFound, Count: tokens, Reason: protocol.Capped}
}

// WindowObserved is the size at which the agent has compacted by itself.
func WindowObserved(tokens int64) Event {
	return Event{Kind: protocol.WindowFound, Count: tokens, Reason: protocol.Compaction}
}

// Messages that wait for a hook to deliver them to the agent.

func Posted(message string) Event { return Event{Kind: protocol.Posted, Text: message} }

// PostedUntilReset is a Posted event whose message is dropped if a reset comes before its delivery.
func PostedUntilReset(message string) Event {
	return Event{Kind: protocol.Posted, Text: message, Reason: protocol.Terminal}
}

// Delivered records that count messages were delivered, up to the one numbered lastNumber.
func Delivered(count, lastNumber int) Event {
	return Event{Kind: protocol.Delivered, Count: int64(count), ID: strconv.Itoa(lastNumber)}
}

// The host's decisions.

// Placed records where the work is. Outside a repository, root is empty.
func Placed(dir, root, branch string) Event {
	e := Event{Kind: protocol.Placed, Dir: dir}
	if root != "" {
		e.Repository = &protocol.Repository{Root: root, Branch: branch}
	}
	return e
}

// Restarting announces the agent's next start, which begins with the reset Restart or Fresh.
func Restarting(reset Reason, cause string, failuresInARow int) Event {
	return Event{Kind: protocol.Restarting, Reason: reset, Text: cause, Count: int64(failuresInARow)}
}

// AsNextRound marks a Restarting event as a new round or phase, which does not count as a restart.
func AsNextRound(restarting Event) Event {
	restarting.Name = protocol.NextRound
	return restarting
}

func Waiting(class Reason, message string, until time.Time) Event {
	return Event{Kind: protocol.Waiting, Reason: class, Text: message, Until: until}
}

// Intervened records the host's response, such as Nudge, to a problem, such as Stall.
func Intervened(problem Reason, response, description string) Event {
	return Event{Kind: protocol.Intervened, Reason: problem, Name: response, Text: description}
}

// RoundEnded takes its status and tree from the Verified event of the --until command.
func RoundEnded(round int, verified Event) Event {
	return Event{Kind: protocol.RoundEnded, Count: int64(round), Exit: verified.Exit, Digest: verified.Digest}
}

// TaskBegan has a position such as "2 of 3", and the keys of all the checklist's open tasks.
func TaskBegan(key, checklist, position, text string, openKeys []string) Event {
	return Event{Kind: protocol.TaskBegan, ID: key, Path: checklist, Name: position, Text: text, Digest: strings.Join(openKeys, " ")}
}

// TaskEnded closes a task. If it did not pass its verification, the person ticked it.
func TaskEnded(key string, passed bool) Event {
	return Event{Kind: protocol.TaskEnded, ID: key, Reason: reasonIf(passed, protocol.Met)}
}

// TaskLeftOpen closes a task that --keep-going passes over. The checkpoint has the files that were put aside.
func TaskLeftOpen(key string, why Reason, cause string, checkpoint int, files []string, commits int) Event {
	return Event{Kind: protocol.TaskEnded, ID: key, Reason: why, Text: cause, Checkpoint: checkpoint, Paths: files, Count: int64(commits)}
}

// ReviewEnded has the outcome Met if the reviewer finished, and otherwise Interrupted.
func ReviewEnded(authorSession string, outcome Reason) Event {
	return Event{Kind: protocol.ReviewEnded, Session: authorSession, Reason: outcome}
}

func reasonIf(applies bool, reason Reason) Reason {
	if applies {
		return reason
	}
	return ""
}
