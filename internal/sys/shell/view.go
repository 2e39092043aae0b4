package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// View is what the filters on a line leave of a command's output. The zero View leaves all of it.
type View struct {
	// Limit is set if the end of the output may be missing once the agent gets that many lines, as after head.
	Limit int
	Greps []Grep
}

// Grep keeps the lines that match Pattern, in the syntax of package regexp, or with Invert the others.
type Grep struct {
	Pattern string
	Invert  bool
}

// viewsOf follows the output of commands[i] through pipes and files. It returns at most one view for each later
// command that reads the same log file.
func viewsOf(commands []Command, i int, view View) (views []View) {
	const maxViews = 8
	c, after := commands[i], commands[i+1:]
	if c.pipeOut == 0 && c.outFile == "" {
		return []View{view}
	}
	shared := false // a later command writes to the same pipe or file
	for n, reader := range after {
		readsPipe := c.pipeOut != 0 && reader.pipeIn == c.pipeOut
		readsFile := c.outFile != "" && slices.Contains(Texts(filesRead(reader)), c.outFile)
		if !readsPipe && !readsFile {
			shared = shared || reader.pipeOut == c.pipeOut && reader.outFile == c.outFile && !isIncidental(reader)
			continue
		}
		// A filter that writes a file is not followed, which keeps the number of paths small.
		if filtered, ok := view.through(reader, shared); ok && reader.outFile == "" && len(views) < maxViews {
			views = append(views, viewsOf(commands, i+1+n, filtered)...)
		}
		if readsPipe {
			break
		}
	}
	return views
}

// through adds a filter. It fails for one that may rewrite or reorder lines.
func (v View) through(filter Command, shared bool) (View, bool) {
	switch filter.Program() {
	case "cat", "tee":
		return v, true
	case "head", "tail":
		if filter.Program() == "tail" && !shared {
			return v, true
		}
		lines := lineCount(filter.Args[1:])
		if v.Limit == 0 || lines < v.Limit {
			v.Limit = lines
		}
		return v, lines > 0
	case "grep", "egrep", "fgrep", "rg":
		grep, ok := grepOf(filter)
		v.Greps = append(slices.Clip(v.Greps), grep)
		return v, ok && v.Limit == 0 // After a grep, the number of lines no longer shows whether head cut any.
	}
	return v, false
}

// lineCount returns how many lines head or tail keeps, or 0 if that is not known.
func lineCount(args []Word) int {
	for _, arg := range args {
		if count, err := strconv.Atoi(arg.Text); err == nil && count < 0 && !HasAnyArg(args, "-n") {
			return -count
		}
	}
	opts := AllOptions(args, "-n -c --lines --bytes")
	switch {
	case opts.Has("-c --bytes"):
		return 0
	case !opts.Has("-n --lines"):
		return 10
	}
	count, _ := strconv.Atoi(opts.Value("-n --lines").Text)
	return max(count, 0)
}

func grepOf(c Command) (Grep, bool) {
	opts := AllOptions(c.Args[1:], "-e -f -m -A -B -C --regexp --file --max-count --context")
	patterns := opts.Values("-e --regexp")
	if len(patterns) == 0 {
		patterns = opts.Operands[:min(len(opts.Operands), 1)]
	}
	texts := Texts(patterns)
	for i, text := range texts {
		switch {
		case c.Program() == "fgrep" || opts.Has("-F --fixed-strings"):
			texts[i] = regexp.QuoteMeta(text)
		case c.Program() == "grep" && !opts.Has("-E -P --extended-regexp --perl-regexp"):
			texts[i] = fromBasicSyntax(text)
		}
	}
	grep := Grep{strings.Join(texts, "|"), opts.Has("-v --invert-match")}
	if opts.Has("-i --ignore-case") {
		grep.Pattern = "(?i)" + grep.Pattern
	}
	const otherModes = "-c -f -l -L -m -o -q -w -x --count --file --max-count --only-matching --quiet --word-regexp --line-regexp"
	return grep, len(patterns) > 0 && !opts.Has(otherModes)
}

// fromBasicSyntax converts a basic regular expression, in which these characters are special only after a backslash.
func fromBasicSyntax(pattern string) string {
	pairs := []string{`\\`, `\\`}
	for _, special := range strings.Split("|()+?{}", "") {
		pairs = append(pairs, `\`+special, special, special, `\`+special)
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}
