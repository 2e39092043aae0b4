package protocol

// The outcome of a launch.
const (
	// Judged means that the outcome of the launch ID was recorded, with the time of its Ended event. Name is the
	// outcome, Text is the reason for it, and Judgement has the details. It is missing if reanchor was killed first, and
	// `log --follow` may exit before it.
	Judged Kind = "judged"
)

// Judgement summarises a run that has ended, so that `reanchor list` needs neither its worktree nor its whole journal.
type Judgement struct {
	// Request is the beginning of the user's request.
	Request string `json:"request,omitempty"`
	// Branch is the branch that the run worked on.
	Branch string `json:"branch,omitempty"`
	// HasQuestions means that the agent left an unanswered question, a blocker or a dialog.
	HasQuestions bool `json:"has_questions,omitempty"`
	// HasLostWork means that uncommitted work vanished and was not restored.
	HasLostWork bool `json:"has_lost_work,omitempty"`
	// BrokenFiles is the number of protected files that the agent changed.
	BrokenFiles int `json:"broken_files,omitempty"`
	// Weakened is the number of changes that weaken a check.
	Weakened int `json:"weakened,omitempty"`
	// Changes is what the run changed in each worktree.
	Changes []Changes `json:"changes,omitempty"`
}

// Changes is what a run has changed in one worktree, whether it is committed or not.
type Changes struct {
	// Root is the root of the worktree.
	Root string `json:"root"`
	// Repo is the git directory that the worktrees of a repository share.
	Repo string `json:"repo,omitempty"`
	// Base is the commit on which the run began in this worktree.
	Base string `json:"base,omitempty"`
	// Files is the list of changed files, relative to Root. A long list is cut short.
	Files []string `json:"files,omitempty"`
	// FileCount is the total number of changed files.
	FileCount int `json:"file_count,omitempty"`
	// CommitCount is the number of commits that the run made.
	CommitCount int `json:"commit_count,omitempty"`
}
