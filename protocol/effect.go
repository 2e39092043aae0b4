package protocol

// Effect describes an action of a command line, and holds what is needed to tell whether it succeeded.
type Effect struct {
	// Text is a description that begins with a verb, such as "push fix-tax to origin".
	Text string `json:"text,omitempty"`

	// Position is the index of the action's command within the command line.
	Position int `json:"position,omitempty"`
	// GuardsUntil is an index in the command line. The commands between Position and this index run only if the action's
	// command succeeds.
	GuardsUntil int `json:"guards_until,omitempty"`
	// Proven means that if the whole line succeeds, so did this command.
	Proven bool `json:"proven,omitempty"`
	// Decisive means that, in addition, the line fails only if this command fails or does not run.
	Decisive bool `json:"decisive,omitempty"`

	// Prints is what the command prints when it succeeds: `commit`, `url`, or `ref` followed by the name of a ref.
	Prints string `json:"prints,omitempty"`
	// Unfiltered means that no filter can hide that output from the agent.
	Unfiltered bool `json:"unfiltered,omitempty"`

	// Result is what the output shows: `passed`, `failed`, or `missing` if it lacks what a success prints.
	Result string `json:"result,omitempty"`
	// Detail is a commit's hash and subject, a URL, or the reason that a push sent nothing.
	Detail string `json:"detail,omitempty"`
}
