package ignore

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ patterns, ignored, kept string }{
		{"*.key\n!keys/\n!pub*", "keys/a.key,public/A.KEY", "pub.key"},
		{"*\n!*/\n!*.go", "a/b.env", "a/b.go"},
		{"a/\n!a/b\nc/*\n!c/b", "a/b,x/a/b,c/a", "a,c/b"},
		{"**/a/b\nc/**/d/e\nf/**", "a/x/a/b,c/d/x/d/e,f/g", "f"},
		{"/src/**.key", "src/a.key", "x/src/a.key"},
		{"[!a].x\na[_-]b\n[]c].y", "b.x,a-b,c.y", "a.x"},
		{"a  \nb\\ \n#c\n\\#d\n\\!e\n\\*", "a,b ,#d,!e,*", "b,#c"},
		{"[^/]*.z\n\\**\nq /**/r\n[s\nt//u", "a.z,*a,q /r", "d/a.z,q/r,s,t/u"},
		// Git ignores none of these.
		{"*.{pem,crt}\n./a\napp/[id]/x", "b.crt,a,app/[id]/x", "b/a"},
		{"{a/b,c{d,}}\n{e\nf" + strings.Repeat("{0,1}", 64), "a/b,cd,c,{e,f" + strings.Repeat("1", 64), "x/c,e"},
	} {
		list := Parse(strings.Split(c.patterns, "\n"))
		for want, files := range map[bool]string{true: c.ignored, false: c.kept} {
			for file := range strings.SplitSeq(files, ",") {
				if list.Match(file) != want {
					t.Errorf("%q ignores %q: got %v, want %v", c.patterns, file, !want, want)
				}
			}
		}
	}
}
