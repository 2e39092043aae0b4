package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/text/color"
	"reanchor/internal/work/probe"
)

// view is the output of a command. With --json the value itself is encoded.
type view interface{ Text(now time.Time) string }

// viewCommand adds --json to cmd and prints the view that build returns, even along with an error. By
// default the command takes one optional argument.
func viewCommand(cmd *cobra.Command, build func(args []string) (view, error)) *cobra.Command {
	asJSON := jsonFlag(cmd)
	if cmd.Args == nil {
		cmd.Args = cobra.MaximumNArgs(1)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		shown, err := build(args)
		if shown == nil {
			return err
		}
		if *asJSON {
			return errors.Join(err, printJSON(cmd.OutOrStdout(), shown))
		}
		_, failed := io.WriteString(cmd.OutOrStdout(), textOf(shown))
		return errors.Join(err, failed)
	}
	return cmd
}

func textOf(shown view) string {
	if fitted, ok := shown.(interface {
		FittedText(time.Time, color.Painter, int) string
	}); ok {
		width, _, _ := term.GetSize(int(os.Stdout.Fd())) // It is 0 in a pipe, which has no limit.
		return fitted.FittedText(time.Now(), color.For(os.Stdout), width)
	}
	if colored, ok := shown.(interface {
		ColoredText(time.Time, color.Painter) string
	}); ok {
		return colored.ColoredText(time.Now(), color.For(os.Stdout))
	}
	return shown.Text(time.Now())
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(out io.Writer, value any) error {
	encoder := jsonEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func jsonEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(controlEscaper{out})
	encoder.SetEscapeHTML(false)
	return encoder
}

// controlEscaper escapes the control characters that JSON leaves raw and a terminal would act on. An encoder
// writes whole values, so no character is split.
type controlEscaper struct{ io.Writer }

func (w controlEscaper) Write(value []byte) (int, error) {
	escaped := make([]byte, 0, len(value))
	for _, r := range string(value) {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	_, err := w.Writer.Write(escaped)
	return len(value), err
}

func firstArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// findRun finds the run that args name, or the default one.
func findRun(args []string) (store.Run, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return store.Run{}, err
	}
	run, err := store.FindRun(firstArg(args), dir, registry.Signatures()...)
	return run, asFailure(err)
}

func loadRun(args []string) (probe.Run, error) {
	run, err := findRun(args)
	if err != nil {
		return probe.Run{}, err
	}
	loaded, err := probe.OfRun(run)
	return loaded, asFailure(err)
}

// loadRunOrDir falls back on the working directory if no run was named and none can be loaded.
func loadRunOrDir(args []string) (probe.Run, error) {
	run, err := loadRun(args)
	if err == nil || len(args) > 0 {
		return run, err
	}
	if failed, ok := errors.AsType[failure](err); ok && !errors.Is(failed.error, store.ErrNone) {
		printError(err)
	}
	return loadWorkingDir()
}

// loadWorkingDir loads the configuration that a launch would have in the working directory.
func loadWorkingDir() (probe.Run, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return probe.Run{}, err
	}
	here, warnings := probe.OfDir(dir)
	warn(warnings...)
	return here, nil
}

// inWorkingDir gives a run the working directory and its present settings, unless the run is still
// going in this worktree. Its frozen settings apply only then.
func inWorkingDir(run probe.Run) (probe.Run, error) {
	dir, err := store.WorkingDir()
	if err != nil || run.State.Exit == nil && store.Worktree(run.Dir) == store.Worktree(dir) {
		return run, err
	}
	here, err := loadWorkingDir()
	here.Run, here.State = run.Run, run.State
	return here, err
}
