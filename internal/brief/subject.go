package brief

import (
	"cmp"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
)

// OfRun is a run as a subject, with the configuration that it was launched with.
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
	frozen, _ := config.Thaw(s.Latest.Config) // What it gives for a damaged one shows no contents.
	return Run{Run: run, State: s, Config: frozen, Dir: cmp.Or(s.SessionDir, s.Dir)}, nil
}

// OfDir is a directory with no run as a subject.
func OfDir(dir string) (Run, []string) {
	loaded, warnings := config.Load(store.Worktree(dir))
	return Run{State: &state.State{}, Config: loaded, Dir: dir}, warnings
}

// OfLaunch is a launch's run as a subject, with the launch's own unmasked configuration.
func OfLaunch(launch store.Launch) (Run, error) {
	run, err := launch.Run()
	if err != nil {
		return Run{}, err
	}
	subject, err := OfRun(run)
	if err != nil {
		return subject, err
	}
	subject.Config, err = launch.Config()
	return subject, err
}
