package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"reanchor/internal/config"
	"reanchor/internal/sys/fsutil"
	"reanchor/protocol"
)

// Launch is one start of reanchor. It stands apart from its run because which conversation it
// continues may only be known once the agent is up.
type Launch struct{ Dir string }

// OpenLaunch is the launch in dir.
func OpenLaunch(dir string) Launch { return Launch{dir} }

// ID is the launch's id.
func (l Launch) ID() string { return filepath.Base(l.Dir) }

// File is the path of one of the launch's files.
//
// Deprecated: use a method of files.go.
func (l Launch) File(name string) string { return filepath.Join(l.Dir, name) }

// Marker is the environment entry that the launch's processes carry.
func (l Launch) Marker() string { return LaunchVariable + "=" + l.Dir }

// Bind makes run the one that the launch records in.
func (l Launch) Bind(run Run) error {
	if err := renameio.Symlink(filepath.Join("..", "..", "runs", run.ID()), l.runLink()); err != nil {
		return fmt.Errorf("cannot write in the state directory: %w", err)
	}
	return nil
}

// Run is the run that the launch records in.
func (l Launch) Run() (Run, error) {
	target, err := os.Readlink(l.runLink())
	if err != nil {
		return Run{}, fmt.Errorf("cannot find this launch's run: %w", err)
	}
	return Run{filepath.Join(l.Dir, target)}, nil
}

// Record appends to the journal of the launch's run.
func (l Launch) Record(events ...protocol.Event) error {
	run, err := l.Run()
	if err != nil {
		return err
	}
	return run.Record(events...)
}

// Lock takes the lock that proves the host alive. The system drops it however the host ends.
func (l Launch) Lock() (release func(), err error) {
	// The wait only has to outlast a reader's test of the lock.
	return fsutil.Lock(l.hostLock(), time.Second)
}

// Locked says whether a host holds the launch.
func (l Launch) Locked() bool { return fsutil.Locked(l.hostLock()) }

// MarkVerifying shows the host, until done is called, that a hook is running --verify.
func (l Launch) MarkVerifying() (done func()) {
	if unlock, err := fsutil.Lock(l.verifyLock(), time.Second); err == nil {
		return unlock
	}
	return func() {}
}

// Verifying says whether a hook is.
func (l Launch) Verifying() bool { return fsutil.Locked(l.verifyLock()) }

// SaveConfig keeps the launch's configuration for its hooks. The journal's copy is masked, which
// could spoil a command.
func (l Launch) SaveConfig(c config.Config) error {
	if err := os.WriteFile(l.configFile(), c.Freeze(), 0o600); err != nil {
		return fmt.Errorf("cannot write in the state directory: %w", err)
	}
	return nil
}

// Config is the launch's configuration. With an error it is a cautious stand-in.
func (l Launch) Config() (config.Config, error) {
	frozen, _ := os.ReadFile(l.configFile()) // Thaw refuses an empty one.
	return config.Thaw(frozen)
}

// PerCall is a part of Config, or nothing with an error.
func (l Launch) PerCall() (part config.PerCall, err error) {
	frozen, _ := os.ReadFile(l.configFile()) // An empty one does not decode.
	err = json.Unmarshal(frozen, &part)
	return part, err
}

// MarkLostReset leaves word of a reset that the journal did not take. A link needs no free block,
// and the temporary directory may be on another disk.
func (l Launch) MarkLostReset() {
	for _, path := range l.lostResetMarkers() {
		if os.Symlink("reset", path) == nil {
			return
		}
	}
}

// TakeLostReset says whether there is such word, and clears it.
func (l Launch) TakeLostReset() (lost bool) {
	for _, path := range l.lostResetMarkers() {
		lost = syscall.Unlink(path) == nil || lost
	}
	return lost
}

// Begin makes the launch's directory, and runs setUp while no other hook does.
func (l Launch) Begin(setUp func() error) error {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot write in the state directory: %w", err)
	}
	unlock, err := fsutil.Lock(l.setupLock(), 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	return setUp()
}

func (l Launch) awaitRelease() error {
	lock := flock.New(l.hostLock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	return lock.RLock()
}
