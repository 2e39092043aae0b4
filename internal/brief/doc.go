// Package brief builds the text that an agent gets after a reset. Gather collects the Facts with
// package probe, and the rest is a pure function of them. Facts.render lists the sections.
package brief
