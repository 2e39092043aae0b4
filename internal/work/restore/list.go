package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
)

// The names that stand for a checkpoint.
const (
	Start    = "start"
	LastPass = "last-pass"
)

// maxListed is how many of a worktree's files the list has for one checkpoint.
const maxListed = 1000

// Caller is who asks about a run's checkpoints, and from where.
type Caller struct {
	Run     probe.Run
	IsAgent bool
	Dir     string
}

// Listing is a run's checkpoints, oldest first.
type Listing struct {
	Run         string   `json:"run"`
	Checkpoints []Listed `json:"checkpoints"`
	probe.SavedWork

	notes []string
}

type Listed struct {
	ID       int       `json:"id"`
	Names    []string  `json:"names,omitempty"`
	Time     time.Time `json:"time"`
	Occasion string    `json:"occasion"`
	Command  string    `json:"command,omitempty"`
	// Files are relative to the first worktree, or absolute. Those that changed last come first.
	Files     []string   `json:"files"`
	FileCount int        `json:"file_count"`
	Worktrees []Worktree `json:"worktrees"`
}

type Worktree struct {
	Root   string `json:"root"`
	Branch string `json:"branch,omitempty"`
	Head   string `json:"head,omitempty"`
}

func (c Caller) List(ctx context.Context) (Listing, error) {
	index, err := c.Run.Checkpoints().Index()
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Run: c.Run.Run.ID(), Checkpoints: []Listed{}, SavedWork: c.Run.SavedWork(ctx)}
	if c.IsAgent {
		listing.SavedWork = probe.SavedWork{Losses: c.Run.ForAgent(listing.Losses)}
	}
	for i, taken := range index.Checkpoints {
		listed := c.listed(taken)
		if i == 0 {
			listed.Names = append(listed.Names, Start)
		}
		if taken.Number == c.Run.State.LastPass {
			listed.Names = append(listed.Names, LastPass)
		}
		listing.Checkpoints = append(listing.Checkpoints, listed)
	}
	for _, loss := range listing.Losses {
		listing.notes = append(listing.notes, loss.Summary())
	}
	for _, line := range checkpoint.DescribeUnsaved(listing.Unsaved, c.Run.Config.CheckpointLimits) {
		listing.notes = append(listing.notes, "Not saved: "+line)
	}
	if len(index.Checkpoints) == 0 {
		listing.notes = append(listing.notes, c.whyNone())
	}
	return listing, nil
}

func (c Caller) whyNone() string {
	reason := "none has been taken"
	if _, err := git.Find(c.Run.Dir); !c.Run.Config.Checkpoints {
		reason = "they are turned off"
	} else if err != nil {
		reason = redact.Line(c.Run.Dir) + " is not in a git repository"
	}
	return "Run " + c.Run.Run.ID() + " has no checkpoints: " + reason + "."
}

func (c Caller) listed(taken checkpointstore.Checkpoint) Listed {
	listed := Listed{ID: taken.Number, Time: taken.Time, Occasion: taken.Occasion, Command: taken.Command, Files: []string{}, Worktrees: []Worktree{}}
	var all checkpointstore.Files
	for _, tree := range taken.Trees {
		listed.FileCount += tree.Files
		listed.Worktrees = append(listed.Worktrees, Worktree{tree.Root, tree.Branch, tree.Head})
		files, _ := c.Run.Checkpoints().Store().ListStart(tree.List, maxListed) // Restoring reports the damage.
		for _, f := range files {
			if !c.IsAgent || !c.Run.IsPrivate(tree.Root, f) {
				f.Path = shownPath(taken.Trees[0].Root, filepath.Join(tree.Root, f.Path))
				all = append(all, f)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b checkpointstore.File) int { return cmp.Compare(b.Changed, a.Changed) })
	for _, f := range all {
		listed.Files = append(listed.Files, f.Path)
	}
	return listed
}

// shownPath is relative to dir, unless it is outside.
func shownPath(dir, path string) string {
	if relative, isBelow := fsutil.Below(dir, path); isBelow {
		return relative
	}
	return path
}

func (l Listing) Text(now time.Time) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	if len(l.Checkpoints) > 0 {
		fmt.Fprintln(table, "ID\tTIME\tOCCASION\tFILES")
	}
	for _, c := range l.Checkpoints {
		layout := time.TimeOnly
		if c.Time.Local().Format(time.DateOnly) != now.Local().Format(time.DateOnly) {
			layout = time.DateTime
		}
		files := strconv.Itoa(c.FileCount)
		if len(c.Files) > 0 {
			files += ": " + text.Some(c.Files, c.FileCount, 3)
		}
		occasion := c.Occasion
		if c.Command != "" {
			occasion = strings.TrimSuffix(occasion, " call") + " `" + text.Short(c.Command, 40) + "`"
		}
		cells := []string{strings.Join(append([]string{strconv.Itoa(c.ID)}, c.Names...), " "), c.Time.Local().Format(layout), occasion, files}
		fmt.Fprintln(table, strings.Join(text.Map(cells, func(cell string) string { return strings.ReplaceAll(redact.Line(cell), "\t", " ") }), "\t"))
	}
	_ = table.Flush() // A strings.Builder takes all.
	if len(l.Checkpoints) > 0 && len(l.notes) > 0 {
		out.WriteString("\n")
	}
	for _, note := range l.notes {
		out.WriteString(note + "\n")
	}
	return out.String()
}

// find returns the checkpoint that a name stands for. Start has each worktree as the run first saw it.
func (c Caller) find(index checkpointstore.Index, name string) (checkpointstore.Checkpoint, error) {
	if len(index.Checkpoints) == 0 {
		return checkpointstore.Checkpoint{}, errors.New(strings.TrimSuffix(c.whyNone(), "."))
	}
	number, err := strconv.Atoi(strings.TrimPrefix(name, "#"))
	switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
	case Start:
		first := index.Checkpoints[0]
		for _, later := range index.Checkpoints {
			for _, tree := range later.Trees {
				if first.Tree(tree.Root).Root == "" {
					first.Trees = append(slices.Clip(first.Trees), tree)
				}
			}
		}
		return first, nil
	case LastPass:
		number, err = c.Run.State.LastPass, nil
		if number == 0 {
			return checkpointstore.Checkpoint{}, fmt.Errorf("no check has passed in run %s; `reanchor restore` lists its checkpoints", c.Run.Run.ID())
		}
	}
	found, exists := index.Find(number)
	switch {
	case err != nil:
		return found, fmt.Errorf("%q is not a checkpoint; give an id from `reanchor restore`, %s or %s, and then the paths", name, Start, LastPass)
	case !exists && number > 0 && number < index.Latest().Number:
		return found, fmt.Errorf("checkpoint %d was removed to save space; `reanchor restore` lists the remaining ones", number)
	case !exists:
		return found, fmt.Errorf("run %s has no checkpoint %d; `reanchor restore` lists them", c.Run.Run.ID(), number)
	}
	return found, nil
}
