// Package manual generates the parts of the README and docs that come from the code or from a real
// run, and finds the examples in them. Only tests import it: they fail on a stale page, and under
// scripts/generate they write it anew.
package manual
