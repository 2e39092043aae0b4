package store

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"reanchor/internal/store/checkpointstore"
)

// This file names every file and variable through which reanchor's processes talk. A hook and the
// host never call each other. "Start" is the process that sets a launch up: the command that the
// person typed or, for a session without a host, its first hook. A lock is written by the process
// that holds it. A run lasts until it is pruned, and a launch until its host or session ends.
//
//	name                     writer            reader              lifetime, purpose
//
//	runs/RUN/
//	  journal.jsonl          all               all                 run: the events
//	  journal.jsonl.now      any reader        any reader          cache of Run.Current
//	  journal.jsonl.state    any reader        any reader          cache of Run.State
//	  brief.md               hook              agent               until the next brief: its uncut text
//	  handoff.md             host, handoff     host, reports       run: a copy of the latest handoff
//	  output.log, .log.1     host              log                 run, rotated: a detached agent's output
//	  scratch                hook              hook, host          run: a link to its scratch directory
//	  checkpoints.json       hook, host        all                 run: its checkpoints, and the work that has vanished
//	  checkpoints.lock       hook, host        same                while a checkpoint is taken; `restore` takes them too
//	  claim.lock             any               same                while the run is resumed, ended or pruned
//	  brief.lock, mail.lock  hook              parallel hooks      while a brief, or messages, are delivered
//	launches/LAUNCH/
//	  run                    start, hook       all                 launch: a link to its current run
//	  config.json            start             hook, host          launch: the frozen configuration
//	  lock                   host              all                 launch: held while the host is alive
//	  kept                   hook, host        host, prune         a link to the hooks' program: background sessions need the launch
//	  begin.lock             hook              parallel hooks      while a session without a host is set up
//	  verify.lock            hook              host                while --verify runs
//	  output.lock            host              wait, stop, log     until the closing lines are in output.log
//	  lost-reset             hook              next hook           until the journal accepts the reset
//	  brief-SUBAGENT.md      hook              subagent            launch: its uncut brief
//	  standing-CONTEXT.json  hook              later hooks         launch: text to repeat in each request
//	  reanchor-brief.md      host              agent               launch: the brief, if there are no hooks
//	  wake                   host              waiting hook        until either removes it: a prompt
//	  wake.bell              host              waiting hook        launch: a FIFO that announces wake
//	  wake.lock              waiting hook      host                while the hook waits
//	  attach.sock            host              attach              launch: a detached agent's terminal
//	  claude-plugin/, copilot-plugin/, reanchor-launch.js, reanchor-qwen.json, codex-home-*/,
//	  codex-profile.toml, opencode-plugin-loaded
//	                         adapter           agent               launch: how the agent finds our hooks
//	checkpoints/             hook, host        all                 while a run refers to them: the saved files
//	digests/                 any reader        any reader          cache of the hashes of a worktree's files and index
//	cache/                   adapter           adapter, agent      kept: what outlasts a launch
//	installs/                install           uninstall           until uninstall: what was changed
//	debug.log, .log.1        start, hook       person              kept, rotated: see package debuglog
//	tidied                   start             start               kept: the time of the last pruning
//	pruned-RUN/              prune             prune               while the run is deleted
//	$TMPDIR/
//	  reanchor-inbox-LAUNCH/ note              hook, host          launch: notes from inside a sandbox
//	  reanchor-RUN/          agent             agent               scratch files; removed with a launch if empty
//	  reanchor-lost-reset-LAUNCH                                   as lost-reset, if that cannot be written
//
//	REANCHOR_STATE_DIR       person            all                 overrides the state directory
//	REANCHOR_DEBUG           person            start, hook         switches the debug log on
//	REANCHOR_LAUNCH          start             hook, commands      launch: its directory; marks its processes
//	REANCHOR_INBOX           start             note, hook          launch: its inbox
//	REANCHOR_BRIEF           host              agent               launch: the path of reanchor-brief.md
//	REANCHOR_TRAIL           start             nested start        launch: programs tried (self.TrailVariable)
//	REANCHOR_CHILD           host, hook        cleaner             one command: marks it (spawn.TokenVariable)
//	REANCHOR_CLAUDE_DIALOGS_ANSWERED
//	                         adapter           hook                launch: another hook may answer dialogs
//	REANCHOR_HOOK_SHELL      adapter           hook                one hook: the shell through which Codex runs it
//	REANCHOR_OPENCODE_COMMAND
//	                         plugin            commands            one command: the agent started it
//
// The adapters name their own files and variables. REANCHOR_ABANDONED, REANCHOR_CHECKING,
// REANCHOR_DOCTOR and REANCHOR_EMPTY are private to the packages spawn, check, doctor and git.
const (
	StateDirVariable = "REANCHOR_STATE_DIR"
	LaunchVariable   = "REANCHOR_LAUNCH"
	InboxVariable    = "REANCHOR_INBOX"
	BriefVariable    = "REANCHOR_BRIEF"

	// SocketName is relative to Launch.Dir, because a socket's address holds only about 100 bytes.
	SocketName = "attach.sock"
	// InboxPrefix and scratchPrefix begin the names of directories in the temporary directory.
	InboxPrefix   = "reanchor-inbox-"
	scratchPrefix = "reanchor-"

	journalName     = "journal.jsonl"
	currentSnapshot = "now"
	stateSnapshot   = "state"
	prunedPrefix    = "pruned-"
)

// InputSignal makes a host read its journal now, and not at its next poll. An older host ignores it.
const InputSignal = syscall.SIGALRM

func (s StateDir) Cache() string       { return filepath.Join(s.Dir, "cache") }
func (s StateDir) DebugLog() string    { return filepath.Join(s.Dir, "debug.log") }
func (s StateDir) digestsDir() string  { return filepath.Join(s.Dir, "digests") }
func (s StateDir) Installs() string    { return filepath.Join(s.Dir, "installs") }
func (s StateDir) runsDir() string     { return filepath.Join(s.Dir, "runs") }
func (s StateDir) launchesDir() string { return filepath.Join(s.Dir, "launches") }
func (s StateDir) pruneStamp() string  { return filepath.Join(s.Dir, "tidied") }

func (s StateDir) Checkpoints() checkpointstore.Store {
	return checkpointstore.Store{Dir: filepath.Join(s.Dir, "checkpoints")}
}

func (r Run) CheckpointIndex() string { return filepath.Join(r.dir, "checkpoints.json") }
func (r Run) CheckpointLock() string  { return filepath.Join(r.dir, "checkpoints.lock") }
func (r Run) BriefFile() string       { return filepath.Join(r.dir, "brief.md") }
func (r Run) HandoffFile() string     { return filepath.Join(r.dir, "handoff.md") }
func (r Run) OutputLog() string       { return filepath.Join(r.dir, "output.log") }
func (r Run) OlderOutputLog() string  { return filepath.Join(r.dir, "output.log.1") }
func (r Run) BriefLock() string       { return filepath.Join(r.dir, "brief.lock") }
func (r Run) MessagesLock() string    { return filepath.Join(r.dir, "mail.lock") }
func (r Run) scratchLink() string     { return filepath.Join(r.dir, "scratch") }
func (r Run) claimLock() string       { return filepath.Join(r.dir, "claim.lock") }
func (r Run) journalFile() string     { return filepath.Join(r.dir, journalName) }

func (l Launch) BriefFile() string  { return filepath.Join(l.Dir, "reanchor-brief.md") }
func (l Launch) WakeFile() string   { return filepath.Join(l.Dir, "wake") }
func (l Launch) WakeFIFO() string   { return filepath.Join(l.Dir, "wake.bell") }
func (l Launch) WakeLock() string   { return filepath.Join(l.Dir, "wake.lock") }
func (l Launch) runLink() string    { return filepath.Join(l.Dir, "run") }
func (l Launch) configFile() string { return filepath.Join(l.Dir, "config.json") }
func (l Launch) keptLink() string   { return filepath.Join(l.Dir, "kept") }
func (l Launch) hostLock() string   { return filepath.Join(l.Dir, "lock") }
func (l Launch) setupLock() string  { return filepath.Join(l.Dir, "begin.lock") }
func (l Launch) outputLock() string { return filepath.Join(l.Dir, "output.lock") }
func (l Launch) verifyLock() string { return filepath.Join(l.Dir, "verify.lock") }

func (l Launch) SubagentBriefFile(subagent string) string {
	return filepath.Join(l.Dir, "brief-"+strings.ReplaceAll(subagent, "/", "-")+".md")
}

func (l Launch) RepeatedTextFile(session, subagent string) string {
	return filepath.Join(l.Dir, "standing-"+strings.ReplaceAll(session+subagent, "/", "-")+".json")
}

func (l Launch) lostResetMarkers() []string {
	return []string{filepath.Join(l.Dir, "lost-reset"), filepath.Join(os.TempDir(), "reanchor-lost-reset-"+l.ID())}
}
