package self

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// TrailVariable holds the trail: a count and a digest of the arguments, then the programs that were given them.
const TrailVariable = "REANCHOR_TRAIL"

// Trail is the environment entry for starting the last of programs with args.
func Trail(args []string, programs ...string) string {
	return fmt.Sprintf("%s=%d:%s:%s", TrailVariable, len(args), argsDigest(args), strings.Join(programs, ":"))
}

// TriedPrograms gives the programs through which args have come back to us, if they have. A shim may have
// put arguments of its own before them. An agent that starts another gives it different ones.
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

func argsDigest(args []string) string {
	sum := sha256.Sum256([]byte(strings.Join(args, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
