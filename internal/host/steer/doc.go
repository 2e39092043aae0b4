// Package steer sends the person's messages and approvals to a run.
//
// An input is one event in the journal, and stays unread until a hook has given it to the model. The host only starts
// a turn in an idle agent and never carries the text, so no restart can lose or repeat it.
//
// A hook that is killed between its answer and its exit can still repeat a message, or leave it to the next brief.
package steer
