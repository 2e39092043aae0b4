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

	"reanchor/internal/store"
	"reanchor/internal/text/color"
	"reanchor/internal/work/probe"
)

// view is what a reader shows: as it stands with --json, else in its own words.
type view interface{ Text(now time.Time) string }

// viewCommand makes command show a view. Its optional argument names a run.
func viewCommand(command *cobra.Command, look func(args []string) (view, error)) *cobra.Command {
	asJSON := jsonFlag(command)
	if command.Args == nil {
		command.Args = cobra.MaximumNArgs(1)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		shown, err := look(args)
		if shown == nil {
			return err
		}
		if *asJSON {
			encoder := jsonEncoder(command.OutOrStdout())
			encoder.SetIndent("", "  ")
			return errors.Join(err, encoder.Encode(shown))
		}
		_, failed := io.WriteString(command.OutOrStdout(), textOf(shown))
		return errors.Join(err, failed)
	}
	return command
}

// textOf colours a view that can be, where colour is wanted.
func textOf(shown view) string {
	if colored, ok := shown.(interface {
		ColoredText(time.Time, color.Painter) string
	}); ok {
		return colored.ColoredText(time.Now(), color.For(os.Stdout))
	}
	return shown.Text(time.Now())
}

func jsonFlag(command *cobra.Command) *bool { return command.Flags().Bool("json", false, "print JSON") }

func jsonEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(controlEscaper{out})
	encoder.SetEscapeHTML(false)
	return encoder
}

// controlEscaper escapes what JSON leaves raw and a terminal would act on. An encoder writes whole values.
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

// findRun finds the run that args name, or the default one.
func findRun(args []string) (store.Run, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return store.Run{}, err
	}
	run, err := store.FindRun(append(args, "")[0], dir)
	if err != nil {
		return run, failure{err}
	}
	return run, nil
}

func loadRun(args []string) (probe.Run, error) {
	run, err := findRun(args)
	if err != nil {
		return probe.Run{}, err
	}
	subject, err := probe.OfRun(run)
	if err != nil {
		return subject, failure{err}
	}
	return subject, nil
}

// loadRunOrDir falls back on the working directory when there is no run to be had.
func loadRunOrDir(args []string) (probe.Run, error) {
	subject, err := loadRun(args)
	if err == nil || len(args) > 0 {
		return subject, err
	}
	if failed, ok := errors.AsType[failure](err); ok && !errors.Is(failed.error, store.ErrNone) {
		printError(err)
	}
	return loadWorkingDir()
}

// loadWorkingDir is the working directory, with the configuration that a launch would have there.
func loadWorkingDir() (probe.Run, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return probe.Run{}, err
	}
	subject, warnings := probe.OfDir(dir)
	for _, warning := range warnings {
		printError(errors.New(warning))
	}
	return subject, nil
}
