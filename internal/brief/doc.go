// Package brief builds the text that an agent gets after a reset. Gather collects the Facts with
// package probe, and the rest is a pure function of them. Facts.render lists the sections.
//
// Nothing shows whether a request is finished or a rule withdrawn, so the brief claims neither. It gives the person's
// messages in order, and says that later ones outrank earlier ones. A paste is recognised by its shape, so a sentence
// inside a log counts as pasted. Whether a branch is pushed is read from local refs, and is only as recent as the
// last fetch or push.
package brief
