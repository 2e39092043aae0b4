package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const goal = "Round every total to whole cents, and leave the ledger alone."

// sh runs a command, and say ends the turn.
func sh(command string) fakemodel.Reply { return fakemodel.Shell(command) }
func say(text string) fakemodel.Reply   { return fakemodel.Say(text) }

// noOp is a tool call that changes nothing.
func noOp() fakemodel.Reply { return sh("true") }

// compaction is a tool call after which the agent compacts.
func compaction() fakemodel.Reply { return noOp().Full() }

func note(words string) fakemodel.Reply { return sh(reanchorPath() + " note " + words) }

func toolCall(name, format string, args ...any) fakemodel.Reply {
	return fakemodel.Tool(name, json.RawMessage(fmt.Sprintf(format, args...)))
}

// slowCommand never ends. awaitSlowCommand waits until it is running.
func (w *workspace) slowCommand() fakemodel.Reply {
	w.write("../migrate.sh", "echo $$ > ../migrating; "+w.waitCommand("never"))
	return sh("sh ../migrate.sh")
}

func (w *workspace) awaitSlowCommand() {
	w.awaitFile("../migrating")
	// The transcript is written a little later, and without it there is no session to resume.
	w.awaitInFile(w.awaitEvent(protocol.SessionStarted, 1).Path, "migrate.sh")
}

// shortUsageLimit returns a usage limit that ends two seconds after its request. Codex reports only the minute, so
// for Codex the limit has just ended.
func (w *workspace) shortUsageLimit() (limit fakemodel.Reply, end func() time.Time) {
	w.setEnv(fakemodel.SubscriptionEnv()...)
	length := 2 * time.Second
	if w.agent.name == codex.name {
		length = -61 * time.Second
	}
	end = sync.OnceValue(func() time.Time { return time.Now().Add(length).Truncate(time.Second) })
	return fakemodel.Lazy(func() fakemodel.Reply { return fakemodel.UsageLimit(end()) }), end
}

func serverError() fakemodel.Reply {
	body := fakemodel.APIError{Type: "api_error", Message: "Internal server error"}
	return fakemodel.Fail(http.StatusInternalServerError, body, http.Header{"X-Should-Retry": {"false"}})
}

func unauthorized(message string) fakemodel.Reply {
	return fakemodel.Fail(http.StatusUnauthorized, fakemodel.APIError{Type: "authentication_error", Message: message}, nil)
}

// killAgentOnRequest kills the agent instead of replying.
func (w *workspace) killAgentOnRequest() fakemodel.Reply {
	return fakemodel.Hang().Before(func() {
		started := w.events(protocol.AgentStarted)
		pid := strconv.Itoa(last(started).Process.PID)
		w.run("sh", "-c", "kill -9 $(pgrep -P "+pid+") "+pid) // Codex is a launcher and the real program.
	})
}

// server is a process that listens on a port.
type server struct {
	w *workspace
	// These commands run it, start it as a daemon, and wait until it listens.
	foreground, detached, waitReady string
}

func (w *workspace) newServer() server {
	node, err := exec.LookPath("node") // wherever Codex runs, node does
	w.must(err)
	w.write("../server.js", `const server = require("net").createServer().listen(0, "127.0.0.1", () =>
  require("fs").writeFileSync(__dirname + "/address", process.pid + " " + server.address().port))`)
	s := server{w: w, foreground: node + " ../server.js", waitReady: w.waitCommand("address")}
	setsid, _ := exec.LookPath("setsid") // macOS has none, and Gemini refuses $(...) in a command
	s.detached = setsid + " nohup " + s.foreground + " >/dev/null 2>&1 & " + s.waitReady
	return s
}

// address returns the pid and the port, which the server never prints, so the model cannot have seen them.
func (s server) address() (pid, port string) {
	s.w.Helper()
	pid, port, _ = strings.Cut(s.w.read(s.w.path("address")), " ")
	return pid, port
}

// waitCommand returns a command that ends once the file w.path(name) is not empty.
func (w *workspace) waitCommand(name string) string {
	w.write("../await.sh", fmt.Sprintf(`until [ -s "$1" ]; do sleep %g; done`, pollInterval.Seconds()))
	return "sh ../await.sh ../" + name
}

func (w *workspace) alwaysReply(reply fakemodel.Reply) {
	w.model.SetScripts(fakemodel.Scripts{Main: fakemodel.Always(reply)})
}

// blockUntil returns a function for Reply.Before that waits until release is closed.
func (w *workspace) blockUntil(release <-chan struct{}) func() {
	return func() {
		select {
		case <-release:
		case <-w.Context().Done():
		}
	}
}

const (
	// sourceFile is the code of the project that addProject makes.
	sourceFile = "total.c"
	doneClaim  = "Done: all tests pass."
)

// addProject commits sourceFile and a `make test` that fails while it contains "bug".
func (w *workspace) addProject() {
	w.write(sourceFile, "int total;\n")
	w.write("Makefile", "test:\n\t@if grep -q bug "+sourceFile+"; then echo \"FAIL: total is $$((7*13))\"; exit 1; fi\n")
	w.commit()
}

// setRepoAuthor lets Gemini commit, which hides the user's own git settings from its commands.
func (w *workspace) setRepoAuthor() {
	w.git("config", "user.name", "test")
	w.git("config", "user.email", "test@example.com")
}

func addDeclaration(name string) fakemodel.Reply {
	return sh("echo 'int " + name + ";' >> " + sourceFile)
}

// addConflict puts conflict markers at the second line of sourceFile.
func addConflict() fakemodel.Reply {
	return sh(`printf '%s\n' '<<<<<<< ours' 'int a;' '=======' 'int b;' '>>>>>>> theirs' >> ` + sourceFile)
}

func fixSource() fakemodel.Reply { return sh("echo 'long total;' > " + sourceFile) }

func makeTest() fakemodel.Reply { return sh("make test") }

func claimDone() fakemodel.Reply { return say(doneClaim) }

// remote is a bare repository that logs every push.
type remote struct {
	w         *workspace
	dir, repo string
}

func (w *workspace) newRemote() remote { return w.newRemoteOf(w.repo, "origin.git") }

func (w *workspace) newRemoteOf(repo, name string) remote {
	r := remote{w, w.path(name), repo}
	w.git("init", "--bare", r.dir)
	w.git("-C", r.dir, "config", "core.logAllRefUpdates", "true")
	w.git("-C", repo, "remote", "add", "origin", r.dir)
	return r
}

// push has the agent push a new commit, whose subject is label.
func (r remote) push(label string) fakemodel.Reply { return r.pushWith("git push origin topic", label) }

// pushWith is push with another command. The test makes the commit, so that the guard sees only the push.
func (r remote) pushWith(command, label string) fakemodel.Reply {
	return sh(command).Before(func() {
		if out, err := r.w.command("git", "-C", r.repo, "commit", "--allow-empty", "-m", label).CombinedOutput(); err != nil {
			r.w.Errorf("cannot commit: %v\n%s", err, out)
		}
	})
}

// wantPushes checks that exactly these pushes arrived, on any branch.
func (r remote) wantPushes(labels ...string) {
	r.w.Helper()
	got := strings.Fields(r.w.git("-C", r.dir, "log", "--walk-reflogs", "--branches", "--format=%s"))
	slices.Sort(got)
	slices.Sort(labels)
	if !slices.Equal(got, labels) {
		r.w.Fatalf("the remote received %q, want %q; the model last read:\n%s", got, labels, r.w.lastMessages().body)
	}
}

func (r remote) branches() namedText {
	return r.w.expect("the remote's branch list", r.w.git("-C", r.dir, "branch", "--format=%(refname:short)"))
}

func (w *workspace) wantGitStatus(want string) {
	w.Helper()
	w.expect("git status", w.git("status", "--porcelain", "--ignored")).equals(want)
}
