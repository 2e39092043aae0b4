package attach

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/host/process"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
)

// onBarePTY starts a script, which must first print a line, with no emulator to slow the reading.
// An empty pty leaves the script unsupervised.
func onBarePTY(b *testing.B, pty, script string) (master *os.File, pid int) {
	b.Helper()
	master, tty, err := terminal.OpenPTY()
	fixture.Must(b, err)
	cmd := exec.Command("bash", "-c", script)
	if pty != "" {
		cmd = supervised(pty, script)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	fixture.Must(b, cmd.Start())
	b.Cleanup(func() { _, _, _ = tty.Close(), master.Close(), cmd.Wait() })
	_, err = bufio.NewReader(master).ReadString('\n')
	fixture.Must(b, err)
	return master, cmd.Process.Pid
}

func compareWithUnwrapped(b *testing.B, script string, measure func(*testing.B, *os.File)) {
	b.Helper()
	for _, c := range [][2]string{{"unwrapped", ""}, {"relayed", "auto"}} {
		b.Run(c[0], func(b *testing.B) {
			master, _ := onBarePTY(b, c[1], script)
			measure(b, master)
		})
	}
}

func BenchmarkThroughput(b *testing.B) {
	compareWithUnwrapped(b, `exec yes "an ordinary line of a build's log, about as long as such lines tend to be"`, func(b *testing.B, master *os.File) {
		buf := make([]byte, 1<<20)
		b.SetBytes(int64(len(buf)))
		for b.Loop() {
			if _, err := io.ReadFull(master, buf); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkEcho(b *testing.B) {
	compareWithUnwrapped(b, `stty raw -echo; echo; exec cat`, func(b *testing.B, master *os.File) {
		key := []byte("x")
		for b.Loop() {
			_, _ = master.Write(key)
			if _, err := master.Read(key); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkResidentMemory adds up both of our processes, counting the pages that they share twice.
func BenchmarkResidentMemory(b *testing.B) {
	for _, pty := range []string{"auto", "never"} {
		b.Run(pty, func(b *testing.B) {
			master, pid := onBarePTY(b, pty, `exec yes "a line of output"`)
			for b.Loop() {
				_, _ = io.CopyN(io.Discard, master, 1<<20)
			}
			total := 0
			for _, pid := range append(process.ChildrenOf(pid), pid) {
				if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); strings.HasPrefix(string(name), "yes") {
					continue
				}
				var size, resident int
				statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
				if _, err := fmt.Fscan(bytes.NewReader(statm), &size, &resident); err != nil {
					b.Fatal(err)
				}
				total += resident * os.Getpagesize()
			}
			b.ReportMetric(float64(total)/1e6, "MB")
		})
	}
}
