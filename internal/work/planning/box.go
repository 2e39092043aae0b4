package planning

import (
	"regexp"
	"strings"
	"sync"

	"reanchor/internal/text/redact"
)

const (
	space = `[\s\p{Z}\x{200B}\x{FEFF}]`
	ticks = "xX✓✔✅☑"
	// bullets is what may come before a box. U+FFFD is a bullet in a legacy encoding.
	bullets = `(?:[-*+_•◦‣▪●·–—\x{FFFD}]|\d{1,9}(?:\.\d+)*[.)]?|[a-zA-Z][.)]|<!--[^\[]*?-->|` + space + `)*`
	box     = `\[(` + space + `*(?:[` + ticks + `]\x{FE0F}?` + space + `*)?)\]`
	// unknownBox has a mark whose meaning differs from one list to the next, or is drawn with other characters.
	unknownBox = `(?:\[ ?(?:[^\pL\pN\s\]]\x{FE0F}?|(?i:[ovх]|xx|wip|todo|done|blocked|in progress)) ?\](?:[^(\[:]|$)|` +
		`[☐☑☒□◻⬜🔲]|\\\[ ?\\?\]|[(（［【]` + space + `[)）］】])`
	asTask = `write "- [ ] title" on a line of its own`
)

var (
	itemPattern       = pattern(`^(?:[-*+]|\d{1,9}[.)])\s+(.*)$`)
	breakPattern      = pattern(`^(?:#{1,6}(?:\s|$)|>|[-*_=]{3,}$)`)
	boxPattern        = pattern(`^(` + bullets + `)` + box + `(.*)$`)
	unknownBoxPattern = pattern(`^` + bullets + unknownBox)
	// A box in a heading or a quotation begins it, and one in a table begins a cell.
	enclosedBoxPattern = pattern(`^(?:[#>][#> ]*|(?:.*\|))` + bullets + `(?:` + box + `(?:[\s|]|$)|` + unknownBox + `)`)
	strayBoxPattern    = pattern(`(?:^|[\s>:])\[ \](?:[\s<]|$)`)
	codeSpanPattern    = pattern("`[^`]*`")
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

func isTick(inside string) bool { return strings.ContainsAny(inside, ticks) }

// readTask reads a line that is plainly a task. body is the line without its comments.
func readTask(line, body string) (task Task, found bool) {
	match := boxPattern().FindStringSubmatch(body)
	// Mark takes the line's first brackets for the box, so no comment may hold or split them.
	if match == nil || line != body && !boxPattern().MatchString(line) {
		return Task{}, false
	}
	before, inside, after := match[1], match[2], match[3]
	if isOtherSyntax(inside, after) || strings.HasPrefix(after, "* ") {
		return Task{}, false
	}
	title := strings.TrimSpace(after)
	if strings.HasSuffix(before, "**") { // The emphasis ends after the box, or in the title.
		title = strings.TrimSpace(strings.TrimPrefix("**"+title, "****"))
	}
	return Task{Title: title, Done: isTick(inside)}, strings.TrimSpace(after) != "" && title != ""
}

// isOtherSyntax recognizes brackets that belong to what follows them: a link, its definition, or a type such as []byte.
func isOtherSyntax(inside, after string) bool {
	if after == "" || after[0] == ' ' || after[0] == '\t' {
		return false
	}
	// Whether the box is ticked must not matter, or ticking a task would remove it.
	isReference := after[0] == '[' && !strings.Contains(after, " ")
	return inside == "" || after[0] == '(' || after[0] == ':' || isReference
}

// whyNoTask returns the reason to report a line that is no task, or "" if it does not look like one.
func whyNoTask(body string) string {
	if match := boxPattern().FindStringSubmatch(body); match != nil {
		before, inside, after := match[1], match[2], match[3]
		switch {
		case strings.Trim(after, "* \t") == "":
			return "the checkbox has no title; write one after it"
		case strings.HasPrefix(after, "* "):
			return "the star marks it as optional; remove the star to have it done"
		case !isOtherSyntax(inside, after):
			return "it shares its line with a comment; " + asTask
		case isTick(inside), inside == "" && (before == "" || after[0] == '('):
			return ""
		}
		return "it may be a link or code; put a space after the checkbox"
	}
	// In a table, [] is mostly an empty array.
	prose := strings.ReplaceAll(codeSpanPattern().ReplaceAllString(body, "code"), "| []", "| code")
	switch {
	case boxPattern().MatchString(redact.Plain(body)):
		return "it contains terminal control codes; remove them"
	case unknownBoxPattern().MatchString(prose):
		return "its checkbox is ambiguous; write [ ] if it is open, or [x] if it is done"
	case !enclosedBoxPattern().MatchString(prose) && !strayBoxPattern().MatchString(prose):
		return ""
	case body[0] == '#':
		return "the checkbox is in a heading; " + asTask
	case body[0] == '>':
		return "the checkbox is in a quotation; " + asTask
	case strings.Contains(prose, "|"):
		return "the checkbox is in a table; " + asTask
	}
	return "the checkbox is not at the start of the line; " + asTask
}
