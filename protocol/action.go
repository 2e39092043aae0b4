package protocol

// Action is a class of step that needs a person's approval.
type Action string

// The actions.
const (
	Commit  Action = "commit"
	Push    Action = "push"
	Publish Action = "publish"
	Deploy  Action = "deploy"
	Delete  Action = "delete"
	Mutate  Action = "mutate"
)

// Edit is a change to a protected path, which is its target. It is held from the first turn, and is not among Actions.
const Edit Action = "edit"

// Impersonate is a command with which the agent would speak or approve as the person. It is always denied.
const Impersonate Action = "impersonate"

// Actions returns every action whose approval a reset ends.
func Actions() []Action {
	return []Action{Commit, Push, Publish, Deploy, Delete, Mutate}
}

// Step is an action on a target: one that a command would take, or one that a person approves.
type Step struct {
	Action Action `json:"action"`
	// Target is a remote and branch, a package, a cluster or a path. In an approval it is a
	// pattern, and empty for any target.
	Target string `json:"target,omitempty"`
	// Repo is the git directory of a commit, a push or another everyday step.
	Repo string `json:"repo,omitempty"`
	// Everyday is set for a step that is local or easily undone. An approval of one covers them all in Repo.
	Everyday bool `json:"everyday,omitempty"`
}

// String returns ACTION or ACTION:TARGET.
func (s Step) String() string {
	if s.Target == "" {
		return string(s.Action)
	}
	return string(s.Action) + ":" + s.Target
}
