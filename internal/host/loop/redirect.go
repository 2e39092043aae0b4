package loop

import (
	"io"
	"os"
	"os/exec"

	"reanchor/internal/config"
)

// redirect fits a process's streams to the fact that it may not be the only one.
func (s *runLoop) redirect(agent *exec.Cmd) {
	if s.restarted && s.watch.Headless {
		agent.Stdin = nil // What is left there is the original prompt, or would be waited for.
	}
	switch {
	case s.watch.Reviewing() && s.watch.Headless:
		agent.Stdin, agent.Stdout = nil, nil // The output stays the author's; the findings go into the report.
	case s.invocation.OneResult && (s.watch.Restart != config.RestartNever || s.watch.Until != ""):
		s.result.capture(agent)
	}
}

// lastResult holds back each process's standard output, for a script that expects one document.
type lastResult struct {
	destination io.Writer
	// earlier is the last output that was not empty before the latest.
	earlier, latest *os.File
}

func (r *lastResult) capture(agent *exec.Cmd) {
	file, err := os.CreateTemp("", "reanchor-result-")
	if err != nil {
		return // Two results are better than none.
	}
	_ = os.Remove(file.Name())
	r.keepLatest()
	r.destination, r.latest, agent.Stdout = agent.Stdout, file, file
}

func (r *lastResult) keepLatest() {
	if size, _ := r.latest.Seek(0, io.SeekEnd); size > 0 {
		r.earlier, r.latest = r.latest, r.earlier
	}
	_ = r.latest.Close() // It may be nil.
	r.latest = nil
}

// deliver prints the last result that there was.
func (r *lastResult) deliver() {
	r.keepLatest()
	if r.earlier != nil {
		_, _ = r.earlier.Seek(0, io.SeekStart)
		_, _ = io.Copy(r.destination, r.earlier) // A reader that has gone wants nothing.
		_ = r.earlier.Close()
	}
}
