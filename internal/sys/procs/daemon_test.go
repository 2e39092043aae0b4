package procs

import (
	"slices"
	"testing"
)

func TestDaemonAndOtherSessionsAreNotListed(t *testing.T) {
	signature := ProcessSignature{
		Program: "agent", CommandVar: "COMMAND", WorkerVar: "JOB", SessionVar: "SESSION",
		IsDaemon: func(args []string) bool { return slices.Contains(args, "daemon") },
	}
	classifier := roleClassifier{signatures: []ProcessSignature{signature}, knownAgent: true, conversations: []string{"ours"}}
	for name, c := range map[string]struct {
		args, env    []string
		parent, want role
	}{
		"the daemon":               {args: []string{"agent", "daemon"}, parent: agent, want: shared},
		"one that a command began": {args: []string{"agent", "daemon"}, parent: work, want: shared},
		"whatever is below it":     {env: []string{"COMMAND=1"}, parent: shared, want: shared},
		"another session's orphan": {env: []string{"COMMAND=1", "JOB=j", "SESSION=theirs"}, parent: host, want: shared},
		"our worker's orphan":      {env: []string{"COMMAND=1", "JOB=j", "SESSION=ours"}, parent: host, want: work},
		"a nested agent's orphan":  {env: []string{"COMMAND=1", "SESSION=nested"}, parent: host, want: work},
	} {
		p := candidate{args: c.args, knownWork: true, env: func() []string { return c.env }}
		if got := classifier.role(p, candidate{role: c.parent}); got != c.want {
			t.Errorf("%s: got role %d, want %d", name, got, c.want)
		}
	}
}
