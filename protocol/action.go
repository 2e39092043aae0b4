package protocol

// Action is a class of step that needs a person's approval.
type Action string

// The actions whose approval ends at a reset.
const (
	Commit  Action = "commit"
	Push    Action = "push"
	Publish Action = "publish"
	Deploy  Action = "deploy"
	Delete  Action = "delete"
	Mutate  Action = "mutate"
)

// The actions that do not depend on a reset.
const (
	// Edit is a change to a protected path, which is its target. It is held from the first turn.
	Edit Action = "edit"
	// Impersonate is a command with which the agent would send a message or an approval as the user. It is always
	// denied.
	Impersonate Action = "impersonate"
)

// Actions returns every action whose approval a reset ends.
func Actions() []Action {
	return []Action{Commit, Push, Publish, Deploy, Delete, Mutate}
}

// Step is an action on a target: one that a command would take, or one that a person approves.
type Step struct {
	// Action is the type of step, such as `push`.
	Action Action `json:"action"`
	// Target is a remote and branch, a package, a cluster or a path. In an approval it is a pattern, and an empty one
	// matches any target.
	Target string `json:"target,omitempty"`
	// Repo is the git directory in which an everyday step takes place.
	Repo string `json:"repo,omitempty"`
	// Everyday means that the step is local or easily undone. Approving one such step approves all of them in Repo.
	Everyday bool `json:"everyday,omitempty"`
}

// String returns ACTION or ACTION:TARGET.
func (s Step) String() string {
	if s.Target == "" {
		return string(s.Action)
	}
	return string(s.Action) + ":" + s.Target
}
