package store

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/lazyjson"
	"reanchor/protocol"
)

// Launch is one start of reanchor. It is separate from its run, because the conversation that it continues may
// be known only once the agent has started.
type Launch struct{ Dir string }

func OpenLaunch(dir string) Launch { return Launch{dir} }

func (l Launch) ID() string { return filepath.Base(l.Dir) }

// Marker returns the environment entry that the launch's processes carry.
func (l Launch) Marker() string { return LaunchVariable + "=" + l.Dir }

// Bind makes run the one that the launch records in.
func (l Launch) Bind(run Run) error {
	return writeError(renameio.Symlink(filepath.Join("..", "..", "runs", run.ID()), l.runLink()))
}

func (l Launch) Run() (Run, error) {
	target, err := os.Readlink(l.runLink())
	if err != nil {
		return Run{}, fmt.Errorf("cannot find this launch's run: %w", err)
	}
	return Run{filepath.Join(l.Dir, target)}, nil
}

// CurrentOrEmpty returns the state of the launch's run, or an empty one if that cannot be read.
func (l Launch) CurrentOrEmpty() *state.Current {
	if run, err := l.Run(); err == nil {
		if current, err := run.Current(); err == nil {
			return current
		}
	}
	return &state.Current{}
}

func (l Launch) Record(events ...protocol.Event) error {
	run, err := l.Run()
	if err != nil {
		return err
	}
	return run.Record(events...)
}

// Remove deletes the launch's directory, unless it is kept. Anything left is pruned later.
func (l Launch) Remove() {
	if !l.isKept() {
		_ = os.RemoveAll(l.Dir)
	}
}

// keptFor is how long after its last use a background session can be opened again with its hooks.
const keptFor = 90 * 24 * time.Hour

// Keep lets the launch's hooks, their program and its configuration outlast it, for its background sessions.
func (l Launch) Keep(program string) error {
	if kept, err := os.Readlink(l.keptLink()); err == nil {
		program = kept
	}
	return writeError(renameio.Symlink(program, l.keptLink()))
}

func (l Launch) isKept() bool {
	info, err := os.Lstat(l.keptLink())
	return err == nil && time.Since(info.ModTime()) < keptFor
}

// Store returns the state directory that has the launch.
func (l Launch) Store() StateDir { return StateDir{filepath.Dir(filepath.Dir(l.Dir))} }

// Lock takes the lock that shows that the host is alive. The system releases it even after a crash.
func (l Launch) Lock() (release func(), err error) {
	// The wait only has to outlast a reader's test of the lock.
	return fsutil.Lock(l.hostLock(), time.Second)
}

func (l Launch) Locked() bool { return fsutil.Locked(l.hostLock()) }

// MarkVerifying shows the host, until done is called, that a hook is running --verify.
func (l Launch) MarkVerifying() (done func()) {
	if unlock, err := fsutil.Lock(l.verifyLock(), time.Second); err == nil {
		return unlock
	}
	return func() {}
}

func (l Launch) Verifying() bool { return fsutil.Locked(l.verifyLock()) }

// MarkLogging shows, until done is called, that the output log is still growing. Its closing lines describe the
// run's end, so they are written after that is recorded.
func (l Launch) MarkLogging() (done func()) {
	if l.Dir != "" {
		if unlock, err := fsutil.Lock(l.outputLock(), time.Second); err == nil {
			return unlock
		}
	}
	return func() {}
}

// maxLoggingWait bounds awaitLogging, because a slow reader of the starter's pipe can delay the closing lines.
const maxLoggingWait = 10 * time.Second

func (l Launch) awaitLogging() {
	for began := time.Now(); fsutil.Locked(l.outputLock()) && time.Since(began) < maxLoggingWait; {
		time.Sleep(10 * time.Millisecond)
	}
}

// SaveConfig stores the configuration for the hooks. They cannot use the journal's copy, because masking may
// have changed a command in it.
func (l Launch) SaveConfig(c config.Config) error {
	return writeError(os.WriteFile(l.configFile(), c.Freeze(), 0o600))
}

// Config returns the launch's configuration. With an error, it returns defaults that hide every file.
func (l Launch) Config() (config.Config, error) {
	frozen, _ := os.ReadFile(l.configFile()) // Thaw refuses an empty one.
	return config.Thaw(frozen)
}

func (l Launch) PerCall() (part config.PerCall, err error) {
	frozen, _ := os.ReadFile(l.configFile()) // An empty one does not decode.
	err = lazyjson.Decode(frozen, &part)
	return part, err
}

// MarkLostReset notes a reset that could not be written to the journal. It may work even on a full disk: a
// symbolic link needs no free block, and the temporary directory may be elsewhere.
func (l Launch) MarkLostReset() {
	for _, path := range l.lostResetMarkers() {
		if err := os.Symlink("reset", path); err == nil {
			return
		}
	}
}

// TakeLostReset removes that mark, and reports whether there was one.
func (l Launch) TakeLostReset() (lost bool) {
	for _, path := range l.lostResetMarkers() {
		if err := syscall.Unlink(path); err == nil {
			lost = true
		}
	}
	return lost
}

// Begin makes the launch's directory, and runs setUp while no other hook does.
func (l Launch) Begin(setUp func() error) error {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return writeError(err)
	}
	unlock, err := fsutil.Lock(l.setupLock(), 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	return setUp()
}

// awaitRelease blocks while a host holds the launch, and reports whether it could wait for one.
func (l Launch) awaitRelease() bool {
	if !l.Locked() {
		return false
	}
	lock := flock.New(l.hostLock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return lock.RLock() == nil
}
