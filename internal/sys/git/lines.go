package git

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A Line was added or removed. Its text is raw: neither masked nor stripped.
type Line struct {
	Path    string
	Number  int // in the old file if Removed
	Hunk    int // the same for lines that replace each other
	Removed bool
	Text    string
}

// A Delta is a file that differs from a base.
type Delta struct {
	File
	oldBlob string
	git     *runner
}

// A diffParser reads a diff without context, and holds one line of it at a time.
type diffParser struct {
	prefix string
	visit  func(Line)

	deltas           []Delta
	inHunk           bool
	hunk             int
	oldLine, newLine int
}

func (p *diffParser) parse(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 2*MaxContentSize)
	for lines.Scan() {
		line := lines.Text()
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			// The two names are equally long, unless "rename to" follows and corrects this.
			path := strings.TrimPrefix(unquotePath(names[(len(names)+1)/2:]), "b/")
			p.deltas, p.inHunk = append(p.deltas, Delta{File: File{Path: p.prefix + path, State: Modified}}), false
			continue
		}
		if len(p.deltas) == 0 {
			continue
		}
		switch d := &p.deltas[len(p.deltas)-1]; {
		case strings.HasPrefix(line, "@@ -"):
			before, after, _ := strings.Cut(line[len("@@ -"):], " +")
			p.inHunk, p.hunk, p.oldLine, p.newLine = true, p.hunk+1, leadingNumber(before), leadingNumber(after)
		case !p.inHunk:
			d.readHeader(line, p.prefix)
		case strings.HasPrefix(line, "+"):
			p.visit(Line{d.Path, p.newLine, p.hunk, false, strings.TrimPrefix(line[1:], "\ufeff")})
			p.newLine++
		case strings.HasPrefix(line, "-"):
			p.visit(Line{d.Path, p.oldLine, p.hunk, true, strings.TrimPrefix(line[1:], "\ufeff")})
			p.oldLine++
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read the diff: %w", err)
	}
	return nil
}

func (d *Delta) readHeader(line, prefix string) {
	if name, ok := strings.CutPrefix(line, "rename from "); ok {
		d.From, d.State = prefix+unquotePath(name), Renamed
	} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
		d.Path = prefix + unquotePath(name)
	} else if blobs, ok := strings.CutPrefix(line, "index "); ok {
		d.oldBlob, _, _ = strings.Cut(blobs, "..")
	} else if strings.HasPrefix(line, "new file ") {
		d.State = Added
	} else if strings.HasPrefix(line, "deleted file ") {
		d.State = Deleted
	}
}

func leadingNumber(s string) int {
	n, _ := strconv.Atoi(s[:len(s)-len(strings.TrimLeft(s, "0123456789"))])
	return n
}
