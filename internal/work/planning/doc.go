// Package planning finds a project's planning documents, and reads and ticks Markdown checklists.
package planning
