package probe

import (
	"cmp"
	"os"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
)

// Run is the input of the probes. For a directory without a run, State is empty.
type Run struct {
	Run    store.Run
	State  *state.State
	Config config.Config
	Dir    string
}

// OfRun loads a run, with the configuration in its journal. Inside the run's launch it also applies the notes
// that wait in the inbox.
func OfRun(run store.Run) (Run, error) {
	s, err := run.State()
	if err != nil {
		return Run{}, err
	}
	if launch, inside := store.CurrentLaunch(); inside && launch.ID() == s.Launch {
		notes, _ := inbox.Current().Waiting()
		for _, note := range notes {
			s.Apply(note)
		}
	}
	saved, _ := config.Thaw(s.Latest.Config) // For a damaged configuration, Thaw returns one that hides every file's contents.
	return Run{Run: run, State: s, Config: saved, Dir: cmp.Or(s.SessionDir, s.Dir)}, nil
}

// OfDir returns a Run for a directory without one, and the warnings about its configuration.
func OfDir(dir string) (Run, []string) {
	loaded, warnings := config.Load(store.Worktree(dir))
	return Run{State: &state.State{}, Config: loaded, Dir: dir}, warnings
}

// OfLaunch loads a launch's run, with the launch's unmasked configuration.
func OfLaunch(launch store.Launch) (Run, error) {
	run, err := launch.Run()
	if err != nil {
		return Run{}, err
	}
	r, err := OfRun(run)
	if err != nil {
		return r, err
	}
	r.Config, err = launch.Config()
	return r, err
}

// Timeout bounds the probes that the agent waits for.
const Timeout = 10 * time.Second

// IsHost reports whether the calling process is the run's host.
func (r Run) IsHost() bool { return r.State.Host.PID == os.Getpid() }
