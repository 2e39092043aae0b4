// Package english reads a person's English by a small, closed grammar: the steps that a message asks for or forbids,
// the replies that only say yes or "continue", and rules. It also reads what an agent asks of the person.
//
// It errs towards finding no request. A missed one costs a question, but an invented one may allow a step that cannot
// be undone. typed.go removes what the person did not type, paragraph.go and sentence.go find the clauses that are
// orders or bans, and verbs.go says what they ask for. The cases are in testdata/requests.tsv.
// pathrules.go finds the paths that a message forbids changing.
//
// question.go finds an agent's questions. It errs the other way, because an agent that is told to go on may guess the answer.
package english
