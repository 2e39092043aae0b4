// Package grant records the approvals that a person gives or revokes from a terminal, and ties a
// step to its repository.
package grant
