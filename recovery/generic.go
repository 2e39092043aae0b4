package recovery

import (
	"errors"
	"io"

	"reanchor/internal/agent/generic"
)

// answerAlways handles a generic event. Its sender parses what comes back, so silence will not do.
func answerAlways(in io.Reader, out io.Writer) error {
	answer := watchedWriter{Writer: out}
	fault := handleHook(generic.Name, false, in, &answer)
	if answer.written {
		return fault
	}
	_, err := out.Write(generic.EmptyAnswer(fault))
	return errors.Join(fault, err)
}

type watchedWriter struct {
	io.Writer
	written bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.written = true
	return w.Writer.Write(data)
}
