package classify

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

func isFlag(w shell.Word) bool { return len(w.Text) > 1 && w.Text[0] == '-' }

// mayBeValue reports whether args[i] may be the value of the flag before it. The tables do not say which flags
// take a value, so callers try both readings.
func mayBeValue(args []shell.Word, i int) bool {
	if i == 0 || !isFlag(args[i-1]) {
		return false
	}
	flag := args[i-1].Text
	return !strings.Contains(flag, "=") && !shell.InList(flag, "-- -y --yes --force --recursive --prod --all -auto-approve")
}

func flagValue(args []shell.Word, names string) shell.Word {
	for i, arg := range slices.Backward(args) {
		name, value, attached := strings.Cut(arg.Text, "=")
		switch {
		case !isFlag(arg) || !glob(names, name):
		case attached:
			return shell.Word{Text: value, Dynamic: arg.Dynamic}
		case i+1 < len(args) && !isFlag(args[i+1]):
			return args[i+1]
		}
	}
	return shell.Word{}
}

// matchPatterns returns the arguments that follow the first matching pattern. See row for the syntax.
func matchPatterns(patterns string, args []shell.Word) ([]shell.Word, bool) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		var operands []string
		words, possible := strings.Fields(pattern), true
		for _, word := range words {
			flag, negated := strings.CutPrefix(word, "!")
			if strings.HasPrefix(flag, "-") {
				possible = possible && (hasFlag(args, flag) || hasFlagInCluster(args, flag)) != negated
			} else {
				operands = append(operands, word)
			}
		}
		if possible && len(words) > 0 {
			if end, ok := matchOperands(operands, args); ok {
				return args[end:], true
			}
		}
	}
	return nil, false
}

func hasFlag(args []shell.Word, pattern string) bool {
	return slices.ContainsFunc(args, func(arg shell.Word) bool {
		name, value, _ := strings.Cut(arg.Text, "=")
		return isFlag(arg) && (glob(pattern, arg.Text) || value != "false" && glob(pattern, name))
	})
}

// hasFlagInCluster finds -n in -nv. A longer argument is more likely to be one flag, such as -destroy.
func hasFlagInCluster(args []shell.Word, pattern string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return slices.ContainsFunc(args, func(arg shell.Word) bool {
		isCluster := isFlag(arg) && len(arg.Text) <= len("-abc") && strings.Trim(arg.Text[1:], letters) == ""
		return isCluster && strings.ContainsFunc(arg.Text[1:], func(letter rune) bool { return glob(pattern, "-"+string(letter)) })
	})
}

// matchOperands returns the index after the operand that matches the last of words. An argument that may be a
// flag's value is read both ways, so several words may be the next to match.
func matchOperands(words []string, args []shell.Word) (end int, ok bool) {
	mustEnd := len(words) > 0 && words[len(words)-1] == "."
	if mustEnd {
		words = words[:len(words)-1]
	}
	last := len(words)
	isNext := make([]bool, last+1)
	reach := func(at int) {
		for ; at < last && words[at] == "..."; at++ {
			isNext[at] = true
		}
		isNext[at] = true
	}
	reach(0)
	for i := 0; i < len(args) && (mustEnd || !isNext[last]) && slices.Contains(isNext, true); i++ {
		if isFlag(args[i]) {
			continue
		}
		isValue := mayBeValue(args, i)
		isNext[last] = isNext[last] && (isValue || last > 0 && strings.Contains(args[i].Text, "="))
		for at := last - 1; at >= 0; at-- {
			if !isNext[at] {
				continue
			}
			isNext[at] = isValue
			if words[at] == "..." {
				reach(at)
			} else if glob(words[at], args[i].Text) {
				if !isNext[last] {
					end = i + 1
				}
				reach(at + 1)
			}
		}
	}
	return end, isNext[last]
}

// glob matches text against alternatives joined by "|". A star matches a slash too.
func glob(patterns, text string) bool {
	for pattern := range strings.SplitSeq(patterns, "|") {
		if pattern == text {
			return true
		}
		if strings.ContainsAny(pattern, "*?[") {
			if ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00")); ok {
				return true
			}
		}
	}
	return false
}

// targetText returns w as a word of a target. It keeps only the host of a URL, since the rest may be secret.
func targetText(w shell.Word) string {
	switch {
	case strings.Contains(w.Text, "://"):
		return hostOf(w)
	case w.Dynamic:
		return unknown
	}
	return w.Text
}

func targetTexts(words []shell.Word) (texts []string) {
	for _, w := range words {
		texts = append(texts, targetText(w))
	}
	return texts
}

func joinWords(words []shell.Word) string { return strings.Join(shell.Texts(words), " ") }

func splitWords(text string) (words []shell.Word) {
	for field := range strings.FieldsSeq(text) {
		words = append(words, shell.Word{Text: field, Dynamic: strings.ContainsAny(field, "$`")})
	}
	return words
}

func argsAfter(args []shell.Word, names string) []shell.Word {
	if i := slices.IndexFunc(args, func(w shell.Word) bool { return shell.InList(w.Text, names) }); i >= 0 {
		return args[i+1:]
	}
	return nil
}
