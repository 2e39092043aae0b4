package attach

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"reanchor/internal/host/link"
	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
)

// These are the first lines that the released build's server and client send.
const (
	oldOffer = `{"Offer":{"Screen":true}}` + "\n"
	oldSize  = `{"Size":{"Row":24,"Col":80,"Xpixel":0,"Ypixel":0}}` + "\n"
)

// runOldServer serves one connection as the released build does, and prints what it was sent.
func runOldServer(launchDir string) {
	_ = os.Chdir(launchDir)
	listener, _ := net.Listen("unix", store.SocketName)
	fmt.Println("listening")
	conn, _ := listener.Accept()
	_, _ = io.WriteString(conn, oldOffer)
	sent, _ := io.ReadAll(conn)
	fmt.Printf("got %q\n", sent)
	_, _ = io.ReadAll(os.Stdin)
	os.Exit(0)
}

// runOldAttach needs its own file, as the released build does to start its rescuer.
func runOldAttach(runID string) {
	path, _ := os.Executable()
	_, err := os.Stat(path)
	fmt.Fprintln(os.Stderr, "old attach", runID, err, path)
	os.Exit(7)
}

func TestAttachRunsTheBuildOfAnOldServer(t *testing.T) {
	for _, fate := range []string{"kept", "deleted", "replaced"} {
		t.Run(fate, func(t *testing.T) {
			if fate != "kept" && runtime.GOOS != "linux" {
				t.Skip("only Linux can read a deleted executable")
			}
			s := newServerTest(t)
			s.recordLaunch()
			s.lockLaunch()
			oldBuild := filepath.Join(fixture.Dir(t), "reanchor")
			fixture.Must(t, exec.Command("cp", os.Args[0], oldBuild).Run())
			server := exec.Command(oldBuild, "old-server", s.log.launch.Dir)
			stdin, _ := server.StdinPipe()
			stdout, _ := server.StdoutPipe()
			fixture.Must(t, server.Start())
			defer func() { _, _ = stdin.Close(), server.Wait() }()
			lines := bufio.NewScanner(stdout)
			lines.Scan()

			wantPath := oldBuild
			if fate != "kept" {
				fixture.Must(t, os.Remove(oldBuild))
				wantPath = "!" + oldBuild
			}
			if fate == "replaced" {
				fixture.Write(t, oldBuild, "another build")
			}
			said := fixture.StderrOf(t, func() {
				if status, err := Attach(s.run.ID()); status != 7 || err != nil {
					t.Errorf("got %d, %v; want the old attach's status", status, err)
				}
			})
			fixture.WantText(t, said, "old attach "+s.run.ID()+" <nil>", wantPath)
			lines.Scan()
			fixture.WantText(t, lines.Text(), `got ""`) // A size would have replaced the attached client.
		})
	}
}

func TestOldAttachIsRefusedAndReplacesNoClient(t *testing.T) {
	s := newServerTest(t)
	s.listen()
	attached, _ := s.attach()
	t.Chdir(s.log.launch.Dir)
	old, err := net.Dial("unix", store.SocketName)
	fixture.Must(t, err)
	defer old.Close()
	var first, second struct{ Offer, Outcome map[string]any }
	lines := json.NewDecoder(old)
	fixture.Must(t, lines.Decode(&first))
	_, _ = io.WriteString(old, oldSize)
	fixture.Must(t, lines.Decode(&second))
	if first.Offer == nil || second.Outcome["Status"] != 1.0 {
		t.Errorf("got %v and %v, want an offer and status 1", first, second)
	}
	fixture.WantText(t, fmt.Sprint(second.Outcome["Error"]), "a newer reanchor")
	_, _ = io.ReadAll(old) // The server hangs up.
	s.show([]byte("later"), false)
	wantMessage(t, attached, link.Output("later"))
}
