package redact

// Matcher tests paths from the root against patterns, as Paths does but with no built-in list.
func Matcher(patterns []string) func(rel string) bool {
	list := parsePatterns(patterns)
	return func(rel string) bool { return list.matches(normalize(rel)) }
}
