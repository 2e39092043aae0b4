package layout

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A scenario may leave the default run only if tests that stay in it check the same.
func TestScenariosThatNeedARealAgentAreCoveredInTheFirstTier(t *testing.T) {
	test := regexp.MustCompile(`(?m)^func (Test\w+)\(t \*testing.T\) \{(?:\n\tneedsRealAgent\(t(.*)\))?`)
	inFirstTier, coveredBy, calls := map[string]bool{}, map[string][]string{}, 0
	root := os.DirFS("../../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		calls += strings.Count(string(source), "\tneedsRealAgent(")
		for _, match := range test.FindAllStringSubmatch(string(source), -1) {
			if strings.Contains(match[0], "needsRealAgent(") {
				coveredBy[match[1]] = regexp.MustCompile(`Test\w+`).FindAllString(match[2], -1)
			} else {
				inFirstTier[match[1]] = true
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if calls == 0 || calls != len(coveredBy) {
		t.Errorf("%d of %d calls of needsRealAgent are the first line of a test, want all", len(coveredBy), calls)
	}
	for scenario, names := range coveredBy {
		if len(names) == 0 {
			t.Errorf("%s names no test that covers it", scenario)
		}
		for _, name := range names {
			if !inFirstTier[name] {
				t.Errorf("%s is said to be covered by %s, which is no test of the first tier", scenario, name)
			}
		}
	}
}
