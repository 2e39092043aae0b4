// Package report shows a run to a person. Each view is a struct that is its own --json form, with
// a method that formats it as text.
package report
