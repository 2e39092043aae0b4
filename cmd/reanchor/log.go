package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

func logCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "log [RUN]",
		Short:   "Show a run's journal; with --json, one event a line",
		Example: "  reanchor log -f\n  reanchor log --output\n  reanchor log --json | jq 'select(.kind == \"reset\")'",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(command)
	follow := command.Flags().BoolP("follow", "f", false, "go on until the run ends")
	output := command.Flags().Bool("output", false, "show what the agent of a detached run printed")
	command.MarkFlagsMutuallyExclusive("json", "output")
	command.RunE = func(command *cobra.Command, args []string) error {
		run, err := findRun(args)
		if err != nil {
			return err
		}
		drive := func(catchUp func() error) error { return catchUp() }
		if *follow {
			drive = run.Follow
		}
		if *output {
			err = showOutput(run, drive)
		} else {
			err = drive(journalPrinter(run, command.OutOrStdout(), *asJSON))
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
	return command
}

// logEntry is a line of `log --json`. Run and Seq let a collector tell each event from every other.
type logEntry struct {
	protocol.Event
	Run string `json:"run"`
	Seq int    `json:"seq"`
}

// journalPrinter gives a function that prints the events that are new since its last call.
func journalPrinter(run store.Run, to io.Writer, asJSON bool) func() error {
	out := bufio.NewWriter(to) // It keeps a write's error for Flush.
	show := func(e protocol.Event) { _, _ = out.WriteString(report.LogLine(e)) }
	if encoder := jsonEncoder(out); asJSON {
		line := logEntry{Run: run.ID()}
		show = func(e protocol.Event) {
			line.Event, line.Seq = e, line.Seq+1
			_ = encoder.Encode(line)
		}
	}
	var offset int64
	return func() (err error) {
		offset, err = run.Journal().Read(offset, show)
		if err != nil {
			return err
		}
		return out.Flush()
	}
}

func showOutput(run store.Run, drive func(func() error) error) error {
	var out io.Writer = os.Stdout
	if terminal.Is(os.Stdout) {
		plain := &plainWriter{to: out}
		defer plain.finish()
		out = plain
	}
	output := run.ReadOutput()
	defer output.Close()
	err := drive(func() error { return output.CatchUp(out) })
	if err == nil && !output.Found() {
		return fmt.Errorf("run %s has no captured output; a run started with -d has", run.ID())
	}
	return err
}

// plainWriter strips control sequences. It works on whole lines, so as not to cut one in two.
type plainWriter struct {
	to      io.Writer
	pending []byte
}

func (w *plainWriter) Write(p []byte) (int, error) {
	const maxHeld = 64 << 10
	w.pending = append(w.pending, p...)
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	if len(w.pending)-end > maxHeld {
		end = len(w.pending)
	}
	_, err := io.WriteString(w.to, redact.Plain(string(w.pending[:end])))
	w.pending = w.pending[end:]
	return len(p), err
}

func (w *plainWriter) finish() {
	if len(w.pending) > 0 {
		_, _ = w.Write([]byte("\n"))
	}
}
