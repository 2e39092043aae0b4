// Package manual generates the parts of the README and docs that come from the code or from a real run, and
// finds the examples in them. Only tests import it. They fail on a stale page, or rewrite it when
// scripts/generate runs them.
package manual
