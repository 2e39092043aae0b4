package state

import "reanchor/internal/text/english"

// Deprecated: use english.Rules.
func Rules(message string) []string { return english.Rules(message) }

// Deprecated: use english.Sentences.
func Sentences(s string) []string { return english.Sentences(s) }

// Deprecated: use english.Words.
func Words(s string) []string { return english.Words(s) }

// Deprecated: use english.ClosingQuestion.
func ClosingQuestion(message string) string { return english.ClosingQuestion(message) }
