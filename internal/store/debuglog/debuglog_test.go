package debuglog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
)

func TestValuesOfTheVariable(t *testing.T) {
	for value, want := range map[string]string{
		"": "", "0": "", "Off": "", "FALSE": "",
		"1": "the debug log is ", "True": "the debug log is ",
		"debug.log":        `there is no debug log: REANCHOR_DEBUG is "debug.log"; set it to 1 or to an absolute path`,
		"/no/such/dir/log": "there is no debug log: open /no/such/dir/log: no such file",
	} {
		stateDir := store.StateDir{Dir: filepath.Join(t.TempDir(), "new")}
		t.Setenv(store.StateDirVariable, stateDir.Dir)
		t.Setenv(Variable, value)
		notice := strings.Join(Begin(store.Run{}, []string{"claude"}), "")
		if !strings.HasPrefix(notice, want) || want == "" && notice != "" {
			t.Errorf("%q: the notice is %q, want %q", value, notice, want)
		}
		if _, err := os.Stat(stateDir.DebugLog()); (err == nil) != strings.HasSuffix(notice, stateDir.DebugLog()) {
			t.Errorf("%q: the notice is %q, but looking for the log gave %v", value, notice, err)
		}
	}
}

func TestAFullLogIsRenamed(t *testing.T) {
	stateDir := store.StateDir{Dir: t.TempDir()}
	t.Setenv(store.StateDirVariable, stateDir.Dir)
	t.Setenv(Variable, "1")
	Write("first")
	fixture.Must(t, os.Truncate(stateDir.DebugLog(), maxSize+1))
	Write("second", "why")
	older, newer := fixture.ReadFile(t, stateDir.DebugLog()+".1"), fixture.ReadFile(t, stateDir.DebugLog())
	if !strings.Contains(older, " first\n") || !strings.HasSuffix(newer, " second | why\n") || strings.Contains(newer, "first") {
		t.Errorf("the new log is %.100q, and the older one %.100q", newer, older)
	}
}
