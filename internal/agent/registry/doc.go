// Package registry lists the agents that reanchor has an adapter for.
package registry
