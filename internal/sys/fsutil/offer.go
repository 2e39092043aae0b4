package fsutil

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/term"

	"reanchor/internal/text/redact"
)

// Why OfferChanges wrote nothing.
var (
	errDeclined   = errors.New("nothing was written")
	errNoTerminal = errors.New("nothing was written, as there is no terminal to ask on; add --yes to write this")
)

// unifiedDiff is the change as a unified diff that is safe to print: plain, and with secrets masked.
func (c Change) unifiedDiff() string {
	name := redact.Line(c.Path)
	_, hunks, _ := strings.Cut(string(diff.Diff(name, []byte(c.Old), name, []byte(c.New))), "\n")
	return redact.Text(redact.Plain(hunks))
}

// OfferChanges shows the changes on out and applies them, if yes is set or the person at in agrees.
func OfferChanges(changes []Change, yes bool, in *os.File, out io.Writer) error {
	for _, c := range changes {
		if _, err := fmt.Fprintln(out, c.unifiedDiff()); err != nil {
			return err
		}
	}
	if !yes {
		if !term.IsTerminal(int(in.Fd())) {
			return errNoTerminal
		}
		if !Confirm("Write this?", in, os.Stderr) {
			return errDeclined
		}
	}
	return ApplyChanges(changes)
}

// Confirm puts a question to the person, and says whether they agreed. No answer is a no.
func Confirm(question string, in io.Reader, out io.Writer) bool {
	fmt.Fprint(out, question+" [y/N] ")
	answer, _ := bufio.NewReader(in).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
