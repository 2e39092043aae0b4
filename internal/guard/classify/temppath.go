package classify

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"reanchor/internal/sys/shell"
)

// withTempPaths replaces `$(mktemp ...)` and $TMPDIR in a script by paths under the temporary directory, so that
// what happens there can be told from what happens in an unknown place. The names of the paths are made up.
func (s *scanner) withTempPaths(script string) string {
	script = withoutUniqueSuffixes(script)
	if !strings.Contains(script, "mktemp") && !strings.Contains(script, "TMPDIR") || strings.Contains(script, "TMPDIR=") {
		return script
	}
	temp := filepath.Clean(os.TempDir())
	if shell.Join([]string{temp}) != temp { // It would need quotes.
		temp = "/tmp"
	}
	script = strings.NewReplacer("${TMPDIR:-/tmp}", temp, "${TMPDIR}", temp, "$TMPDIR/", temp+"/", `$TMPDIR"`, temp+`"`).Replace(script)
	for _, marks := range [...]struct{ start, end string }{{"$(mktemp", ")"}, {"`mktemp", "`"}} {
		pieces := strings.Split(script, marks.start)
		for i := 1; i < len(pieces); i++ {
			args, rest, closed := strings.Cut(pieces[i], marks.end)
			if !closed || !makesTempPath(args) {
				pieces[i] = marks.start + pieces[i]
				continue
			}
			s.tempPaths++
			s.mayHaveMadeDir = true
			pieces[i] = filepath.Join(temp, "mktemp."+strconv.Itoa(s.tempPaths)) + rest
		}
		script = strings.Join(pieces, "")
	}
	return script
}

// withoutUniqueSuffixes replaces the number in a name such as /tmp/probe-$$.
func withoutUniqueSuffixes(script string) string {
	if !strings.Contains(script, "/tmp/") {
		return script
	}
	pieces := strings.Split(script, "/tmp/")
	for i := 1; i < len(pieces); i++ {
		end := max(strings.IndexAny(pieces[i], "$ \t\n\"';&|"), 0)
		for _, number := range [...]string{"$$", "$RANDOM", "${RANDOM}", "$(date +%s)"} {
			if rest, ok := strings.CutPrefix(pieces[i][end:], number); ok {
				pieces[i] = pieces[i][:end] + "0" + rest
				break
			}
		}
	}
	return strings.Join(pieces, "/tmp/")
}

// makesTempPath reports whether mktemp, given these arguments, creates something under a temporary directory.
func makesTempPath(args string) bool {
	args = strings.TrimSuffix(args, " 2>/dev/null")
	if args != "" && args[0] != ' ' || strings.ContainsAny(args, "(;&|`\n") {
		return false
	}
	opts := shell.AllOptions(splitWords(strings.NewReplacer(`"`, "", "'", "").Replace(args)), "-p --suffix")
	if parent := opts.Value("-p --tmpdir"); parent.Text != "" {
		return isTemp(filepath.Clean(parent.Text))
	}
	template, _ := opts.Subcommand()
	return template == "" || opts.Has("-t --tmpdir") || isTemp(filepath.Clean(template))
}
