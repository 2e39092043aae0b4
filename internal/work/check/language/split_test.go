package language

import (
	"strings"
	"testing"
)

func TestSplitKeepsOnlyCode(t *testing.T) {
	for _, c := range []struct{ file, source, want string }{
		{"a.go", "a(`x\\`) // b\nc /* d\ne */ f('\"')", "a(``)cf('')"},
		{"a.js", "a(/['(]/, b / c, `x\\`\ny`) <p>don't</p>", "a(//,b/c,``)<p>don't</p>"},
		{"a.py", "a('''x\n#y''') # z", "a('''''')"},
		{"a.rs", "f<'a>(x: &'a str, '{', r#\"\"}\"#)", "f<'a>(x:&'astr,'',r#\"\"#)"},
		{"a.rb", "a(<<~X)\nit's\n  X\n=begin\nb\n=end\nc", "a(<<~X)c"},
	} {
		var open Open
		var code string
		for line := range strings.SplitSeq(c.source, "\n") {
			split := Of(c.file).Split(line, open)
			if len(split.Code) != len(line) || len(split.Text) != len(line) {
				t.Errorf("%q changed its length", line)
			}
			code, open = code+strings.ReplaceAll(split.Code, " ", ""), split.Open
		}
		if code != c.want || open != (Open{}) {
			t.Errorf("%s: got %q and %v, want %q", c.file, code, open, c.want)
		}
	}
}
