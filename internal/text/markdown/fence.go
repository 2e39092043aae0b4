package markdown

import "strings"

// Fenced puts a text in a code block that nothing in it can close. The block has no final line end.
func Fenced(body string) string {
	fence := "```"
	for strings.Contains(body, fence) {
		fence += "`"
	}
	return fence + "\n" + body + "\n" + fence
}
