package protocol

// Effect describes an action of a command line, and holds what is needed to tell whether it succeeded.
type Effect struct {
	Text string `json:"text,omitempty"` // it begins with a verb, as in "push fix-tax to origin"

	// Position is the place of its command in the line. The later commands before GuardsUntil run only if it succeeds.
	Position    int `json:"position,omitempty"`
	GuardsUntil int `json:"guards_until,omitempty"`
	// Proven is set if the line succeeds only if its command does, and Decisive if the line also fails only if that does not.
	Proven   bool `json:"proven,omitempty"`
	Decisive bool `json:"decisive,omitempty"`

	// Prints is what its command prints on success: "commit", "url", or "ref" and the name of a ref.
	// Unfiltered is set if that is sure to reach the agent.
	Prints     string `json:"prints,omitempty"`
	Unfiltered bool   `json:"unfiltered,omitempty"`

	// Result is what the output shows: "passed", "failed", or "missing" if it lacks what success prints.
	// Detail is a commit's hash and subject, a URL, or why a push sent nothing.
	Result string `json:"result,omitempty"`
	Detail string `json:"detail,omitempty"`
}
