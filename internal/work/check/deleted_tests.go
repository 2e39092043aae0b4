package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const maxTestName = 80

var (
	// testDefinition captures the name of a test that one line declares.
	testDefinition = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:func (?:\([^)]*\) )?((?:Test|Fuzz|test)\w*)\(|(?:async )?def (test\w*)|(?:public )?function (test\w*)|` +
			`[xf]?(?:it|test)(?:\.(?:skip|only|fixme|concurrent))?[( ]\s*(?:"(.+?)"|'(.+?)'|` + "`(.+?)`" + `))`)
	})
	// functionName captures the name of a function that an attribute marks as a test.
	functionName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:fn|fun|void|Task) (\w+)`) })
)

type testDecl struct {
	name, file string
	line, hunk int
}

// testChanges tells deleted tests from moved and renamed ones.
type testChanges struct {
	added, removed []testDecl
	attribute      git.Line // the latest line such as #[test], which marks the next function
}

func (t *testChanges) addLine(s *source, l git.Line) {
	if !s.mayHaveTests() || len(l.Text) > maxCodeLine {
		return
	}
	line, declaration := strings.TrimSpace(l.Text), testDefinition()
	if matchPrefix(line, "#[test] #[tokio::test @Test @ParameterizedTest [Fact [Test]") != "" {
		t.attribute = l
	}
	if t.attribute.Path == l.Path && t.attribute.Hunk == l.Hunk && t.attribute.Removed == l.Removed {
		declaration = functionName()
	}
	groups := declaration.FindStringSubmatch(line)
	if groups == nil {
		return
	}
	t.attribute = git.Line{}
	list := &t.added
	if l.Removed {
		list = &t.removed
	}
	if name := strings.Join(groups[1:], ""); len(*list) < maxHits && name != "TestMain" {
		*list = append(*list, testDecl{strings.Clone(name), l.Path, l.Number, l.Hunk})
	}
}

// deleted returns the removed tests that were neither added elsewhere nor replaced in their hunk.
func (t *testChanges) deleted() []testDecl {
	added, removed := t.added, t.removed
	for _, key := range []func(testDecl) string{
		func(t testDecl) string { return t.file + "\x00" + t.name },
		func(t testDecl) string { return t.name },
		func(t testDecl) string { return t.file + "\x00" + strconv.Itoa(t.hunk) },
	} {
		inAdded, inRemoved := multisetOf(added, key), multisetOf(removed, key)
		added = slices.DeleteFunc(added, func(t testDecl) bool { return inRemoved.remove(key(t)) })
		removed = slices.DeleteFunc(removed, func(t testDecl) bool { return inAdded.remove(key(t)) })
	}
	return removed
}

func (t testDecl) hit(paths redact.Paths) hit {
	message := "deleted test"
	if !paths.Hidden(t.file) {
		message += " (" + text.Short(oneLine(t.name), maxTestName) + ")"
	}
	return newHit(Finding{t.file, t.line, config.FindingDeletedTest, Note, message}, t.name)
}

func oneLine(s string) string { return redact.Text(redact.Line(s)) }
