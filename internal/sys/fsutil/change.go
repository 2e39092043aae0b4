package fsutil

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
)

const (
	maxChangedFile = 4 << 20
	maxLinks       = 16
)

// A Change is a file's content before and after. A missing file is empty.
type Change struct{ Path, Old, New string }

// PlanChange applies edit to the content of path, and writes nothing. It refuses to change a file that a symbolic
// link puts outside the directory within; "/" allows any.
func PlanChange(within, path string, edit func(old string) (string, error)) (c Change, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot edit %s, so nothing was changed: %w", path, err)
		}
	}()
	within, err = ResolveLinks(within)
	if err != nil {
		return c, err
	}
	c.Path, err = ResolveLinks(path)
	if err != nil {
		return c, err
	}
	c.Old, err = readOrEmpty(c.Path)
	if err != nil {
		return c, err
	}
	c.New, err = edit(c.Old)
	if err != nil || c.New == c.Old {
		return c, err
	}
	if inside, _ := filepath.Rel(within, c.Path); !filepath.IsLocal(inside) {
		return c, fmt.Errorf("it links to %s, outside %s; edit that file yourself", c.Path, within)
	}
	// A rename would replace a read-only file.
	if err := unix.Access(c.Path, unix.W_OK); !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	return c, nil
}

// ApplyChanges makes the changes, unless a file has changed since they were planned.
func ApplyChanges(changes []Change) error {
	for _, c := range changes {
		resolved, _ := ResolveLinks(c.Path)
		if now, err := readOrEmpty(c.Path); err != nil || now != c.Old || resolved != c.Path {
			return fmt.Errorf("%s was changed by something else, so nothing was written; try again", c.Path)
		}
	}
	for _, c := range changes {
		if err := WriteAtomic(c.Path, c.New); err != nil {
			return fmt.Errorf("cannot write %s: %w", c.Path, err)
		}
	}
	return nil
}

// WriteAtomic replaces a file and keeps its mode, or creates it and its parent directories.
func WriteAtomic(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o775); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(content), 0o664, renameio.WithExistingPermissions())
}

// ResolveLinks follows the symbolic links in an absolute path, even to what does not exist yet.
func ResolveLinks(path string) (string, error) {
	return resolve(path, new(int))
}

func resolve(path string, links *int) (string, error) {
	if filepath.Dir(path) == path {
		return path, nil
	}
	dir, err := resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil
	}
	*links++
	if *links > maxLinks {
		return "", fmt.Errorf("%s is a loop of symbolic links", path)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return resolve(filepath.Clean(target), links)
}

func readOrEmpty(path string) (string, error) {
	data, err := textfile.ReadBytes(path, maxChangedFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

var (
	errDeclined   = errors.New("nothing was written")
	errNoTerminal = errors.New("nothing was written, because there is no terminal to confirm on; add --yes to write without confirmation")
)

// unifiedDiff returns a diff that is safe to print: it has no control sequences or secrets.
func (c Change) unifiedDiff() string {
	name := redact.Line(c.Path)
	_, hunks, _ := strings.Cut(string(diff.Diff(name, []byte(c.Old), name, []byte(c.New))), "\n")
	return redact.Text(redact.Plain(hunks))
}

// OfferChanges prints the changes and applies them, if yes is set or the user confirms.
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

// Confirm asks a question and reports whether the answer is yes.
func Confirm(question string, in io.Reader, out io.Writer) bool {
	fmt.Fprint(out, question+" [y/N] ")
	answer, _ := bufio.NewReader(in).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
