// Package checkoutput reads the result of a check from what it printed, for command lines that hide its exit status.
//
// It also reads how many tests ran, and whether a commit, a push or a new pull request took place.
//
// One failure line is enough for a failure. A pass needs evidence for every check on the line, and filters that would
// have let a failure through. formats.go lists what each runner prints, and testdata/cases.txt has samples.
package checkoutput
