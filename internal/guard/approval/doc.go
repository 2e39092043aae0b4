// Package approval decides whether a step may go ahead, and parses the approvals in a person's messages. It has no
// side effects.
package approval
