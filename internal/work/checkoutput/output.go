package checkoutput

import (
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	maxRead = 256 << 10
	// From this size on, an agent may have dropped the end of the output without a mark.
	mayBeCutAt = 29_000
	maxLine    = 400
)

// output is what a command line printed.
type output struct {
	lines []line // all that are not blank, banners, git's errors or the command line's own echoes
	all   []line
	// banners are the commands that a task runner said it would run.
	banners   []string
	gitFailed bool
	mayBeCut  bool
}

type line struct {
	text     string
	noPrefix string // without a task runner's prefix
	number   int    // its index in output.all
}

func parseOutput(raw string, echoes []string) (out output) {
	out.mayBeCut = len(raw) >= mayBeCutAt || regexp.MustCompile(agentCut).MatchString(raw)
	plain := redact.Plain(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text.Ends(raw, maxRead)))
	prefix, isBanner, isGitError := atStart(taskPrefix), atStart(banner), atStart(gitError)
	for whole := range strings.Lines(plain) {
		short := text.Head(strings.TrimRight(whole, " \t\n"), maxLine)
		l := line{short, short[len(prefix.FindString(short)):], len(out.all)}
		out.all = append(out.all, l)
		command := isBanner.FindStringSubmatch(short)
		switch {
		case short == "" || slices.Contains(echoes, strings.TrimSpace(short)):
		case command != nil:
			out.banners = append(out.banners, command[1])
		case isGitError.MatchString(short):
			out.gitFailed = true
		default:
			out.lines = append(out.lines, l)
		}
	}
	return out
}

func atStart(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) }

// find returns the lines that match a pattern, with or without their prefix.
func (o output) find(pattern string) []line { return matching(o.lines, pattern) }

func matching(lines []line, pattern string) (found []line) {
	if pattern == "" {
		return nil
	}
	re := atStart(pattern)
	for _, l := range lines {
		if re.MatchString(l.text) || l.noPrefix != l.text && re.MatchString(l.noPrefix) {
			found = append(found, l)
		}
	}
	return found
}

func (o output) failures() []line {
	var patterns []string
	for _, f := range &formats {
		if f.fail != "" {
			patterns = append(patterns, f.fail)
		}
	}
	return matching(o.all, strings.Join(patterns, "|")) // An `echo FAIL` on the line must not hide a real one.
}

func (o output) diagnostics() []line {
	isWarning := atStart(warning)
	return slices.DeleteFunc(o.find(diagnostic), func(l line) bool { return isWarning.MatchString(l.noPrefix) })
}

// isNearEnd reports whether no more than n lines follow l.
func (o output) isNearEnd(l line, n int) bool { return len(o.all)-1-l.number <= n }

func (o output) showsAnyPass() bool {
	return slices.ContainsFunc(formats[:], func(f format) bool { return len(o.find(f.pass)) > 0 })
}
