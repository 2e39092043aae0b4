package markdown

import (
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	const lenient = "````|a ```|```|````go|b"
	for _, c := range []struct {
		scanner     Scanner
		lines, want string
	}{
		{Scanner{}, "```a```|  ~~~go|```|~~~ a|~~~~|<!--", ".(cc)."},
		{Scanner{}, lenient, "(cccc"},
		{Scanner{Fences: CloseAtStart}, lenient, "(cc)."},
		{Scanner{Fences: CloseAnywhere}, lenient, "()()."},
		{Scanner{Comments: true}, "<!-- a -->|<!--|```|--> b|```|<!--|```|c", ".###(c)."},
	} {
		got := ""
		for line := range strings.SplitSeq(c.lines, "|") {
			got += string(".(c)#"[c.scanner.Scan(line+"\r\n")])
		}
		if got != c.want {
			t.Errorf("%q: got %s, want %s", c.lines, got, c.want)
		}
	}
}
