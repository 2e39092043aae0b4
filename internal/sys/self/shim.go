package self

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/text"
)

// maxScript is how much of a program is read to see whether it is a shim.
const maxScript = 8 << 10

// ErrOnlyShim means that every program of a name leads back to reanchor.
var ErrOnlyShim = errors.New("only leads back to reanchor")

// LookPastShims is exec.LookPath, past the shims and the programs in tried. With ErrOnlyShim it gives the first shim.
func LookPastShims(name string, tried ...string) (string, error) {
	first, err := exec.LookPath(name)
	if err != nil {
		return first, err
	}
	if strings.Contains(name, "/") {
		if isSameFileAsAny(first, tried) {
			return first, ErrOnlyShim
		}
		return first, nil
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && !isSameFileAsAny(path, tried) && !isShim(path) {
			return path, nil
		}
	}
	return first, ErrOnlyShim
}

func isSameFileAsAny(path string, others []string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

func isShim(path string) bool {
	name := filepath.Base(path)
	if name == "reanchor" {
		return false
	}
	if target, _ := filepath.EvalSymlinks(path); filepath.Base(target) == "reanchor" {
		return true
	}
	file, err := text.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxScript)) // What cannot be read is no script.
	return forwardsToReanchor(string(head), name)
}

// forwardsToReanchor says whether a script hands its arguments to reanchor's launch of name.
func forwardsToReanchor(script, name string) bool {
	if !strings.Contains(script, "reanchor") {
		return false
	}
	launch := `(?m)^[^#\n]*\breanchor["']? +((-|run ).* )?` + regexp.QuoteMeta(name) + ` .*\$(\{?[@*]|argv)`
	found, _ := regexp.MatchString(launch, strings.ReplaceAll(script, "\\\n", " ")) // A name that is no UTF-8 is no shim's.
	return found
}
