package self

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

const maxShimBytes = 8 << 10

// ErrOnlyShim means that every program of a name leads back to reanchor.
var ErrOnlyShim = errors.New("only leads back to reanchor")

// LookPastShims is exec.LookPath without shims and the programs in tried. With ErrOnlyShim it returns the first.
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
	file, err := textfile.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxShimBytes)) // An unreadable file is not a shim.
	return forwardsToReanchor(string(head), name)
}

func forwardsToReanchor(script, name string) bool {
	if !strings.Contains(script, "reanchor") {
		return false
	}
	launch := `(?m)^[^#\n]*\breanchor["']? +((-|run ).* )?` + regexp.QuoteMeta(name) + ` .*\$(\{?[@*]|argv)`
	found, _ := regexp.MatchString(launch, strings.ReplaceAll(script, "\\\n", " ")) // Only invalid UTF-8 in name fails.
	return found
}

// TrailVariable detects shims that isShim misses: they pass reanchor the arguments that it started them with. It
// holds the count and digest of those arguments, and then the programs that were tried.
const TrailVariable = "REANCHOR_TRAIL"

// Trail returns the environment entry for starting the last of programs with args.
func Trail(args []string, programs ...string) string {
	return fmt.Sprintf("%s=%d:%s:%s", TrailVariable, len(args), argsDigest(args), strings.Join(programs, ":"))
}

// TriedPrograms returns the programs that passed args back to reanchor, if any did. A shim may add arguments in
// front. An agent that starts another agent passes different ones.
func TriedPrograms(args []string) []string {
	fields := filepath.SplitList(os.Getenv(TrailVariable))
	if len(fields) < 3 {
		return nil
	}
	n, err := strconv.Atoi(fields[0])
	if err != nil || n > len(args) || n < min(len(args), 1) || argsDigest(args[len(args)-n:]) != fields[1] {
		return nil
	}
	return fields[2:]
}

func argsDigest(args []string) string { return text.Digest(strings.Join(args, "\x00"))[:16] }
