package protocol

// What is recorded once a launch has ended.
const (
	// Judged follows the Ended of the launch ID. Name is the outcome on the files as they were then, Text is the reason
	// for it, and Judgement has the rest. It has the time of that end, and is missing if reanchor was killed first.
	// `log --follow` may stop before it.
	Judged Kind = "judged"
)

// Judgement is what a list of runs shows of one that has ended, so that it needs neither the worktree nor the whole journal.
type Judgement struct {
	Request string `json:"request,omitempty"` // the start of what the person asked for
	Branch  string `json:"branch,omitempty"`
	// HasQuestions is set if the agent left a question, a blocker or a dialog that nobody had answered.
	HasQuestions bool `json:"has_questions,omitempty"`
	HasLostWork  bool `json:"has_lost_work,omitempty"`
	// BrokenFiles counts the protected files that the agent changed, and Weakened the changes that weaken a check.
	BrokenFiles int       `json:"broken_files,omitempty"`
	Weakened    int       `json:"weakened,omitempty"`
	Changes     []Changes `json:"changes,omitempty"`
}

// Changes is what a run has changed in one worktree, whether it is committed or not.
type Changes struct {
	Root string `json:"root"`
	// Repo is the git directory that the worktrees of a repository share.
	Repo string `json:"repo,omitempty"`
	// Base is the commit that the run began on there.
	Base string `json:"base,omitempty"`
	// Files has the paths, from Root, of the first of the FileCount files.
	Files       []string `json:"files,omitempty"`
	FileCount   int      `json:"file_count,omitempty"`
	CommitCount int      `json:"commit_count,omitempty"`
}
