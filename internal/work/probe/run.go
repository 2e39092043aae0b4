package probe

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
	"reanchor/internal/work/planning"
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
	return Run{Run: run, State: s, Config: saved.With(s.RepositorySettings, s.Roots), Dir: cmp.Or(s.SessionDir, s.Dir)}, nil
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
	frozen, err := launch.Config()
	r.Config = frozen.With(r.State.RepositorySettings, r.State.Roots)
	return r, err
}

// Timeout bounds the probes that the agent waits for.
const Timeout = 10 * time.Second

// IsHost reports whether the calling process is the run's host.
func (r Run) IsHost() bool { return r.State.Host.PID == os.Getpid() }

const maxDocumentBytes = 8 << 20

// FileDigest returns a file's size and checksum.
func FileDigest(path string) (string, error) {
	data, err := textfile.ReadBytes(path, maxDocumentBytes)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x.%x", len(data), crc32.ChecksumIEEE(data)), nil
}

// Document is a document or skill that the agent has read.
type Document struct {
	state.Document
	Change string `json:"change,omitempty"` // "changed" or "deleted", since the agent read it
	// ByOthers is set if the last change was certainly someone else's.
	ByOthers bool `json:"by_someone_else,omitempty"`
}

// Documents compares each document that the agent has read with the file on disk.
func (r Run) Documents() (documents []Document) {
	wasIdle := r.idleTest()
	for _, read := range r.State.Documents {
		document := Document{Document: read}
		digest, err := FileDigest(read.Path)
		switch {
		case read.Digest == "":
		case errors.Is(err, fs.ErrNotExist):
			document.Change = "deleted"
		case digest != read.Digest:
			document.Change, document.ByOthers = "changed", wasIdle(fsutil.Resolve(read.Path))
		}
		documents = append(documents, document)
	}
	return documents
}

// PlanningDocuments returns the planning documents that relate to the work in the first repository,
// or in r.Dir if there is none. It leaves out the paths that the configuration hides.
func (r Run) PlanningDocuments(repositories []Repository, taskFile string) []planning.Document {
	main := Repository{Snapshot: git.Snapshot{Root: r.Dir}}
	if len(repositories) > 0 {
		main = repositories[0]
	}
	changed := text.Map(main.Changes, func(c git.Change) string { return c.Path })
	documents := r.RelevantPlans(main.Root, main.Branch, append(changed, taskFile), main.Hides)
	if len(documents) == 0 {
		return documents
	}
	hider := r.Config.Hider(main.Root)
	return slices.DeleteFunc(documents, func(d planning.Document) bool { return hider.Hides(d.Path) })
}

// RelevantPlans returns the planning documents that relate to some files, or to the documents that the agent has read.
// It leaves out an untracked one that is none of these.
func (r Run) RelevantPlans(root, branch string, files []string, isUntouched func(path string) bool) []planning.Document {
	for _, document := range r.State.Documents {
		files = append(files, document.Path)
	}
	return slices.DeleteFunc(planning.Relevant(root, r.Config.Planning, files, branch), func(d planning.Document) bool {
		isIt := func(file string) bool { return file == d.Path || fsutil.Resolve(file) == filepath.Join(root, d.Path) }
		return isUntouched(d.Path) && !slices.ContainsFunc(files, isIt)
	})
}
