package checkpointstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/text/textfile"
)

// Version is the format of an index and of the lists that it refers to.
const Version = 1

const maxIndex = 64 << 20

// Index has a run's checkpoints, oldest first.
type Index struct {
	Version     int          `json:"v"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	Losses      []Loss       `json:"losses,omitempty"`
	// Excluded has the lines of each version of the agents' ignore files that the run has seen, written as
	// from a worktree's root, and lists of the saved files that a filter may encrypt.
	Excluded [][]string `json:"excluded,omitempty"`
	// Bytes is the disk space that the run has added to the store.
	Bytes int64 `json:"bytes"`
	// MadeRoom is when space was last freed because of a limit.
	MadeRoom time.Time `json:"made_room,omitzero"`
}

// Checkpoint is the uncommitted work of a run at one moment.
type Checkpoint struct {
	Number   int       `json:"number"`
	Time     time.Time `json:"time"`
	Occasion string    `json:"occasion"`
	Command  string    `json:"command,omitempty"` // the start of the one that it was taken for, masked
	Trees    []Tree    `json:"trees"`
	// OnlyCopy is set once it is known to hold something that the next checkpoint lacks.
	OnlyCopy bool `json:"only_copy,omitempty"`
}

// Tree is one worktree in a checkpoint.
type Tree struct {
	Root      string   `json:"root"`
	CommonDir string   `json:"git_dir"` // it has the committed files, also after the worktree is removed
	Branch    string   `json:"branch,omitempty"`
	Head      string   `json:"head,omitempty"`
	Operation string   `json:"operation,omitempty"` // the merge or the like that was under way
	Stashes   []string `json:"stashes,omitempty"`
	List      string   `json:"list,omitempty"` // the ID of its files
	Files     int      `json:"files"`
	Unsaved   int      `json:"unsaved,omitempty"`
}

// Loss is work that left a worktree between two checkpoints.
type Loss struct {
	Time       time.Time `json:"time"`
	Root       string    `json:"root"`
	CommonDir  string    `json:"git_dir"`
	Checkpoint int       `json:"checkpoint,omitempty"` // it has the files; 0 if only Stash does
	List       string    `json:"list"`                 // the ID of the files that have not come back
	Stash      string    `json:"stash,omitempty"`      // the stash that they went into
	Commit     string    `json:"commit,omitempty"`     // or the commit
	OffBranch  bool      `json:"off_branch,omitempty"` // HEAD did not have that commit
	Command    string    `json:"command,omitempty"`    // the start of the one after which it was noticed, masked
	// BetweenTurns is set if the agent was not working at the time.
	BetweenTurns bool `json:"between_turns,omitempty"`
}

// Latest returns a zero Checkpoint if there is none.
func (x Index) Latest() Checkpoint {
	if len(x.Checkpoints) == 0 {
		return Checkpoint{}
	}
	return x.Checkpoints[len(x.Checkpoints)-1]
}

func (x Index) Find(number int) (Checkpoint, bool) {
	i := slices.IndexFunc(x.Checkpoints, func(c Checkpoint) bool { return c.Number == number })
	if i < 0 {
		return Checkpoint{}, false
	}
	return x.Checkpoints[i], true
}

// Tree returns a zero Tree if the checkpoint does not cover root.
func (c Checkpoint) Tree(root string) Tree {
	if i := slices.IndexFunc(c.Trees, func(t Tree) bool { return t.Root == root }); i >= 0 {
		return c.Trees[i]
	}
	return Tree{}
}

// lists returns the ID of each list that the index refers to.
func (x Index) lists() (ids []string) {
	for _, c := range x.Checkpoints {
		for _, t := range c.Trees {
			ids = append(ids, t.List)
		}
	}
	for _, loss := range x.Losses {
		ids = append(ids, loss.List)
	}
	return ids
}

// ReadIndex returns an empty index if there is no file.
func ReadIndex(path string) (x Index, err error) {
	content, err := textfile.Read(path, maxIndex)
	if errors.Is(err, fs.ErrNotExist) {
		return Index{}, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(content), &x)
	}
	if err == nil && x.Version < 1 {
		err = errors.New("it has no version number")
	}
	switch {
	case x.Version > Version:
		return Index{}, fmt.Errorf("%s was written by a newer reanchor; upgrade to open it", path)
	case err != nil:
		return Index{}, fmt.Errorf("cannot read %s: %w; repair it, or remove it to discard that run's checkpoints", path, err)
	}
	return x, nil
}

// Write replaces the file whole, or not at all.
func (x Index) Write(path string) error {
	x.Version = Version
	data, err := json.Marshal(x)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
