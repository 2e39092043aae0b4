package repeat

import (
	"strings"

	"reanchor/internal/text"
)

// appendWithoutTimes appends a result without the numbers that differ each time that the same thing is done. A
// regular expression would be too slow for a hook.
func appendWithoutTimes(to []byte, result string) []byte {
	for followsTime := false; ; {
		start := strings.IndexAny(result, "0123456789")
		if start < 0 {
			return append(to, result...)
		}
		end := start
		for end < len(result) && (isDigit(result[end]) || strings.IndexByte(".:-", result[end]) >= 0 && end+1 < len(result) && isDigit(result[end+1])) {
			end++
		}
		before, unit := result[:start], timeUnit(result[end:])
		to = append(to, before...)
		isInWord := start > 0 && isLetter(before[start-1])
		isRestated := followsTime && before == " (" // as in pytest's 61.20s (0:01:01)
		followsTime = !isInWord && (unit != "" || isRestated || endsWithLabel(before))
		if followsTime {
			end += len(unit) // It may differ too, as in 980ms and 1.1s.
		} else {
			to = append(to, result[start:end]...)
		}
		result = result[end:]
	}
}

// timeUnit returns the unit of time that s begins with, and any space before it.
func timeUnit(s string) string {
	name := strings.TrimPrefix(s, " ")
	end := 0
	for end < len(name) && (isLetter(name[end]) || name[end] >= 0x80) {
		end++
	}
	switch name[:end] {
	case "ns", "µs", "μs", "us", "ms", "s", "m", "sec", "secs", "second", "seconds", "min", "mins", "minute", "minutes", "milliseconds":
		return s[:len(s)-len(name)+end]
	}
	return ""
}

// endsWithLabel reports whether the next number is labelled as a duration, the time of a test run, or its random seed.
func endsWithLabel(s string) bool {
	const maxLabel = 24
	label := strings.TrimRight(s, ` :="\`)
	if len(label) == len(s) {
		return false
	}
	label = strings.ToLower(label[max(len(label)-maxLabel, 0):])
	lastWord := label[strings.LastIndexAny(label, " \t\n\"")+1:]
	return text.ContainsAny(lastWord, "duration", "elapsed") || text.InList(lastWord, "time seed --seed", ' ') ||
		strings.HasSuffix(label, "start at") || strings.HasSuffix(label, "finished at")
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
