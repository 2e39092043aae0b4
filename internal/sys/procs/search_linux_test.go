package procs

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"reanchor/internal/sys/shell"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// waiter prints its pid and then sleeps.
const waiter = `sh -c 'echo $$; exec sleep 600'`

// launch starts an agent whose script starts count waiters, with this process as its host.
func launch(t testing.TB, script string, count int) (scope Scope, waiters []int) {
	t.Helper()
	fixture.Must(t, Adopt())
	marker := fmt.Sprintf("PROCS_TEST=%d %s", os.Getpid(), t.Name())
	cmd := exec.Command("sh", "-c", script+"\necho ready; exec sleep 600")
	cmd.Env = append(os.Environ(), marker)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	fixture.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		for _, pid := range waiters {
			_ = unix.Kill(pid, unix.SIGKILL)
			_, _ = unix.Wait4(pid, nil, 0, nil)
		}
	})
	for range count + 1 {
		lines.Scan()
		waiters = append(waiters, parseInts([]string{lines.Text()})...)
	}
	slices.Sort(waiters)
	hostID, agentID := must(Identify(os.Getpid())), must(Identify(cmd.Process.Pid))
	return Scope{Host: hostID, Agent: agentID, Markers: []string{marker}, Signatures: RealSignatures}, waiters
}

func expectPIDs(t *testing.T, found []protocol.Process, want []int) {
	t.Helper()
	var pids []int
	for _, p := range found {
		pids = append(pids, p.PID)
	}
	slices.Sort(pids)
	if !slices.Equal(pids, want) {
		t.Errorf("found %+v, want pids %v", found, want)
	}
}

func TestDetachedProcessesAreFound(t *testing.T) {
	scope, waiters := launch(t, strings.ReplaceAll("W & (setsid nohup W &); (env -i W &)", "W", waiter), 3)
	inTree, found, children := waiters, waiters, 3
	if !Subreaps { // The orphans have left the tree, and only the one with the marker is found.
		inTree = slices.DeleteFunc(slices.Clone(waiters), func(pid int) bool { return must(readEntry(pid)).parent != scope.Agent.PID })
		found = slices.DeleteFunc(slices.Clone(waiters), func(pid int) bool { return !HasVariable(pid, "PROCS_TEST") })
		children = 1
		if len(inTree) != 1 || len(found) != 2 {
			t.Fatalf("of %v, %v are below the agent and %v have the marker", waiters, inTree, found)
		}
	}
	expectPIDs(t, must(Tree(scope)), inTree)
	expectPIDs(t, must(Snapshot(t.Context(), scope)), found)
	listed, scanned := Children(), scanChildren()(os.Getpid())
	slices.Sort(listed)
	if len(listed) != children || !slices.Equal(listed, slices.Sorted(slices.Values(scanned))) {
		t.Errorf("children are %v by the kernel's lists and %v by a scan", listed, scanned)
	}
}

// An empty environment looks the same as one that macOS hides.
func TestOrphanedScriptWithoutAnEnvironmentIsFoundWithItsChild(t *testing.T) {
	marker := "PROCS_BELOW=" + strconv.Itoa(os.Getpid())
	scope, waiters := launch(t, `export W="echo \$\$; exec sleep 600"; (setsid env -i /bin/sh -c 'echo $$; `+marker+` sh -c "$0"; exit' "$W" &)`, 2)
	scope.Markers = []string{marker}
	if !Subreaps && !slices.ContainsFunc(waiters, func(pid int) bool { return must(readEntry(pid)).parent == launchd }) {
		t.Skip("this machine gives orphans to a subreaper, and macOS gives them to process 1")
	}
	expectPIDs(t, must(Snapshot(t.Context(), scope)), waiters)
}

func TestHelpersAreLeftOut(t *testing.T) {
	scope, waiters := launch(t, strings.ReplaceAll("W & CLAUDE_PROJECT_DIR=/test setsid W & env -i setsid W &", "W", waiter), 3)
	scope.KnownAgent = true
	found := must(Tree(scope))
	if len(found) != 1 || !slices.Contains(waiters, found[0].PID) || hasMarker(environment(found[0].PID), scope.Markers) {
		t.Errorf("found %+v, want only the command", found)
	}
}

func TestProcessesAreFoundAfterTheHostIsGone(t *testing.T) {
	scope, waiters := launch(t, "env -i "+waiter+" &", 1)
	lost := Scope{Host: protocol.ProcessID{PID: scope.Host.PID, Start: "an earlier process"}}
	expectPIDs(t, must(Snapshot(t.Context(), lost)), nil)
	lost.Known = []protocol.ProcessID{must(Identify(waiters[0]))}
	expectPIDs(t, must(Snapshot(t.Context(), lost)), waiters)

	marked := "PROCS_MARK=" + strconv.Itoa(os.Getpid())
	_, waiters = launch(t, marked+` sh -c 'echo $$; read x < "$0"' `+fifo(t)+" &", 1)
	expectPIDs(t, must(Snapshot(t.Context(), Scope{Markers: []string{marked}})), waiters)
}

func fifo(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fifo")
	fixture.Must(t, unix.Mkfifo(path, 0o600))
	return path
}

func TestDetailsOfALiveProcessAndOfAZombie(t *testing.T) {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	socket := must(listener.File())
	master, tty, err := pty.Open()
	fixture.Must(t, err)
	defer func() { _, _, _, _ = listener.Close(), socket.Close(), master.Close(), tty.Close() }()
	dir := fixture.Dir(t)
	const name = "a) S (b"
	fixture.Must(t, os.Symlink(must(exec.LookPath("sh")), filepath.Join(dir, name)))
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, name), "-c", "echo; read x")
	cmd.Args[0], cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = "sh", dir, tty, tty, []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	before := time.Now().Add(-time.Minute)
	fixture.Must(t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	must(master.Read(make([]byte, 1)))

	id := must(Identify(cmd.Process.Pid))
	p := must(Snapshot(t.Context(), Scope{Known: []protocol.ProcessID{id}}))[0]
	got := fmt.Sprintln(p.Command, p.Dir, p.Terminal, p.Parent, p.Ports)
	want := fmt.Sprintln("echo; read x", dir, tty.Name(), os.Getpid(), []int{listener.Addr().(*net.TCPAddr).Port})
	if got != want || p.Started.Before(before) || !Alive(id) {
		t.Errorf("got %+v, want %s", p, want)
	}

	_ = cmd.Process.Kill()
	for unix.Waitid(unix.P_PID, id.PID, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		continue
	}
	zombie := must(Describe(id.PID))
	if Alive(id) || zombie.Command != name || zombie.ProcessID != id || !slices.Contains(Children(), id.PID) {
		t.Errorf("the zombie is %+v, alive: %v", zombie, Alive(id))
	}
}

func BenchmarkSearch(b *testing.B) {
	scope, _ := launch(b, strings.Repeat(waiter+" & ", 5), 5)
	b.Run("Tree", func(b *testing.B) {
		for b.Loop() {
			must(Tree(scope))
		}
	})
	b.Run("Snapshot", func(b *testing.B) {
		for b.Loop() {
			must(Snapshot(b.Context(), scope))
		}
	})
}

func TestShellThatOnlyRunsOneChildIsRecognized(t *testing.T) {
	_, waiters := launch(t, `sh -c 'echo $$; read x < "$0"' `+fifo(t)+" &", 1)
	child := shell.Join(arguments(waiters[0]))
	onlyChild, more := []string{"bash", "-c", child}, []string{"bash", "-c", child + "; make"}
	if !isShellForOneChild(onlyChild, waiters, nil) || isShellForOneChild(more, waiters, nil) {
		t.Error("want true only for the shell that runs nothing else")
	}
}

// countListedCommands searches in a loop while the agent runs chains of execs, and counts the commands found.
func countListedCommands(t *testing.T, variable string) map[string]int {
	t.Helper()
	done := filepath.Join(t.TempDir(), "done")
	execs := variable + " setsid " + strings.Repeat("env ", 10) + "true"
	scope, _ := launch(t, "echo ready; for i in $(seq 30); do "+execs+"; done; : > '"+done+"'", 0)
	scope.KnownAgent = true
	seen := map[string]int{}
	for err := os.ErrNotExist; err != nil && Alive(scope.Agent); _, err = os.Stat(done) {
		for _, p := range must(Tree(scope)) {
			seen[p.Command]++
		}
	}
	return seen
}

func TestHelperIsNotListedWhileItStartsOrEnds(t *testing.T) {
	if seen := countListedCommands(t, "CLAUDE_PROJECT_DIR=/test"); len(seen) > 0 {
		t.Errorf("got %v, want no work", seen)
	}
}

func TestWorkIsNamedInFullWhileItStartsOrEnds(t *testing.T) {
	for command, times := range countListedCommands(t, "CLAUDE_CODE_EXECPATH=/test") {
		if !strings.HasSuffix(command, "true") {
			t.Errorf("got %q %d times, want the whole command", command, times)
		}
	}
}
