package text

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Head returns the longest prefix of s within limit bytes that splits no character.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	limit = max(limit, 0)
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// Tail returns the longest suffix of s within limit bytes that splits no character.
func Tail(s string, limit int) string {
	start := max(len(s)-max(limit, 0), 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// Ends shortens s to limit bytes by replacing its middle with the number of bytes cut.
func Ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	const gap = "\n[… %d bytes cut …]\n"
	room := limit - len(fmt.Sprintf(gap, len(s)))
	if room <= 0 {
		return Head(s, limit)
	}
	head, tail := Head(s, room/2), Tail(s, room-room/2)
	return head + fmt.Sprintf(gap, len(s)-len(head)-len(tail)) + tail
}

// Short shortens s to limit bytes, and ends it with an ellipsis if it was cut.
func Short(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Head(s, limit-len("…")) + "…"
}

// Count formats a number of things: "1 file", "2 files", "2 processes".
func Count(n int, thing string) string {
	switch {
	case n == 1:
		return "1 " + thing
	case HasAnySuffix(thing, "s", "sh"):
		return fmt.Sprintf("%d %ses", n, thing)
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// Age formats a duration coarsely: "40s", "12m", "3h05m", "2d".
func Age(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(d.Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh%02dm", int(d.Hours()), int(d.Minutes())%60)
	}
	return fmt.Sprintf("%dd", int(d.Hours())/24)
}

// LowerASCII lowers only ASCII letters, so that, unlike strings.ToLower, it keeps every byte offset.
func LowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

// Digest returns the SHA-256 sum of s as 64 hex digits. Slice it for a shorter one.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

func ContainsAny(s string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(sub string) bool { return strings.Contains(s, sub) })
}

// Map returns a string for each item, or nil if there are none.
func Map[T any](items []T, describe func(T) string) (described []string) {
	for _, item := range items {
		described = append(described, describe(item))
	}
	return described
}

func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func HasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// InList reports whether item is one of the items that separator separates in list. Unlike a slice or a map, such a
// list costs nothing at start-up.
func InList(item, list string, separator byte) bool {
	if item == "" || strings.IndexByte(item, separator) >= 0 {
		return false
	}
	for at := 0; ; at++ {
		i := strings.Index(list[at:], item)
		if i < 0 {
			return false
		}
		at += i
		if end := at + len(item); (at == 0 || list[at-1] == separator) && (end == len(list) || list[end] == separator) {
			return true
		}
	}
}

// Some names up to most of total items, and counts the rest: "a, b and 3 more".
func Some(items []string, total, most int) string {
	items = items[:min(len(items), most)]
	if total > len(items) {
		return strings.Join(items, ", ") + " and " + strconv.Itoa(total-len(items)) + " more"
	}
	return strings.Join(items, ", ")
}
