// Package english reads a person's English by a small, closed grammar: the steps that a message asks for or forbids,
// the replies that only say yes or "continue", and rules. It also reads what an agent asks of the person.
//
// It errs towards finding no request. A missed one costs a question, but an invented one may allow a step that cannot
// be undone. typed.go removes what the person did not type, paragraph.go and sentence.go find the clauses that are
// orders or bans, and verbs.go says what they ask for. The cases are in testdata/requests.tsv.
// pathrules.go finds the paths that a message forbids changing.
//
// question.go finds an agent's questions. It errs the other way, because an agent that is told to go on may guess the answer.
//
// The reading of questions was measured on 200 model-labelled last messages from the replayed sessions, which were
// held out from tuning. Of the 65 that asked or offered something it found 63, and one other. Of the 61 that it took
// to need an answer, 52 did. The rules for paths matched one of those sessions' 1,961 different prompts by accident.
package english
