// Package checkoutput reads the result of a check from what it printed, for command lines that hide its exit status.
//
// It also reads how many tests ran, and whether a commit, a push or a new pull request took place.
//
// One failure line is enough for a failure. A pass needs evidence for every check on the line, and filters that would
// have let a failure through. formats.go lists what each runner prints, and testdata/cases.txt has samples.
//
// A pass behind a filter that may rewrite lines, such as sed, is unknown, and a log that a later call reads gives no
// result. The formats of Maven and Gradle are tested on published logs. Those of minitest, Playwright, nextest,
// black, pyright, pylint, rubocop and shellcheck are not tested.
package checkoutput
