// Package registry lists the agents that reanchor supports. No other package imports an agent's package.
package registry
