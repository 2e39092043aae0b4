package handoff

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// maxBlock is the most lines in a code block. A longer one is probably a copy of a file.
const maxBlock = 12

// LintResult lists the problems in a handoff. Warnings do not make it fail.
type LintResult struct {
	Path     string    `json:"path"`
	Lines    int       `json:"lines"`
	Tokens   int       `json:"tokens"`
	Findings []Finding `json:"findings"`
	Warnings []Finding `json:"warnings"`
}

// A Finding is a problem in a line, or in the whole file if Line is 0.
type Finding struct {
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// Lint checks the file at path or, if path is empty, the handoff of the worktree at root.
func Lint(root, path string, maxKeyFiles int) (LintResult, error) {
	read := readFile
	if path == "" {
		path = filepath.Join(root, Path)
		if fsutil.Exists(path) {
			read = func(string) (string, error) { return load(root) }
		}
	}
	content, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return LintResult{}, fmt.Errorf("there is no %s; `reanchor handoff` writes one", path)
	} else if err != nil {
		return LintResult{}, fmt.Errorf("cannot read the handoff: %w", err)
	}
	r := lint(content, maxKeyFiles)
	for _, file := range missingKeyFiles(root, parse(content)) {
		r.addWarning(file.number, "the key file %s is missing", shortLine(file.words))
	}
	r.Path = path
	return r, nil
}

func lint(content string, maxKeyFiles int) LintResult {
	r, d := LintResult{Findings: []Finding{}, Warnings: []Finding{}}, parse(content)
	r.Lines, r.Tokens = measure(content)
	if r.Lines > maxLines {
		r.addError(0, "%d lines; cut it to %d", r.Lines, maxLines)
	}
	if r.Tokens > maxTokens {
		r.addError(0, "about %d tokens; cut it to %d", r.Tokens, maxTokens)
	}
	r.checkFront(d)
	r.checkSections(d)
	if n := len(d.items(keyFiles)); n > maxKeyFiles {
		r.addError(0, "%s; handoff.max_key_files is %d", text.Count(n, "key file"), maxKeyFiles)
	}
	for i, written := range strings.Split(content, "\n") {
		if kind, found := redact.Secret(written); found {
			r.addError(i+1, "this looks like a secret (%s); remove it", kind)
		}
		if withoutGrants(written) != written {
			r.addWarning(i+1, "a handoff carries no approval, so these words grant nothing; use --allow")
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return a.Line - b.Line })
	return r
}

func (r *LintResult) checkFront(d document) {
	for _, key := range frontKeys() {
		if value := d.value(key); value == "" {
			r.addError(0, "the front matter has no %s", key)
		} else if err := checkValue(key, value); err != nil {
			r.addError(d.front[d.fieldIndex(key)].number, "%s cannot be %q: %v", key, shortLine(value), err)
		}
	}
	for i, f := range d.front {
		if f.key != "" && !slices.Contains(frontKeys(), f.key) {
			r.addWarning(f.number, "unknown key %q is kept and ignored", shortLine(f.key))
		} else if f.key != "" && d.fieldIndex(f.key) != i {
			r.addWarning(f.number, "%s is given twice; the first value is used", f.key)
		}
	}
}

func (r *LintResult) checkSections(d document) {
	for _, name := range sectionNames() {
		if d.sectionIndex(name) < 0 {
			r.addWarning(0, "there is no section %q", name)
		}
	}
	hasContent := func(i item) bool {
		return !slices.Contains([]string{"none", "nothing", "nothing yet", "n/a"}, strings.ToLower(strings.Trim(i.words, "().*_")))
	}
	for _, i := range d.items(done) {
		if hasContent(i) && !citation().MatchString(i.words) && !strings.Contains(i.words, uncited) {
			r.addError(i.number, "a Done item cites no file:line; add one, or %q", uncited)
		}
	}
	for _, i := range d.items(next) {
		if hasContent(i) && trimCheckbox(i.words) == i.words {
			r.addError(i.number, "Next is a checklist; begin the item with `- [ ]`")
		}
	}
	for _, s := range d.sections {
		length := 0
		for _, l := range s.lines {
			length++
			if !l.literal {
				length = 0
			} else if length == maxBlock+1 {
				r.addError(l.number-maxBlock, "a block of more than %d lines; cite file:line instead of pasting the file's content", maxBlock)
			}
		}
	}
}

func (r *LintResult) addError(line int, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{line, fmt.Sprintf(format, args...)})
}

func (r *LintResult) addWarning(line int, format string, args ...any) {
	r.Warnings = append(r.Warnings, Finding{line, fmt.Sprintf(format, args...)})
}

func (r LintResult) Text(time.Time) string {
	var out strings.Builder
	list := func(severity string, findings []Finding) {
		for _, f := range findings {
			fmt.Fprintf(&out, "%s: %s: %s\n", strings.TrimSuffix(fmt.Sprintf("%s:%d", redact.Line(r.Path), f.Line), ":0"), severity, f.Text)
		}
	}
	list("error", r.Findings)
	list("warning", r.Warnings)
	fmt.Fprintf(&out, "%s, %s; %s, about %d tokens\n",
		text.Count(len(r.Findings), "error"), text.Count(len(r.Warnings), "warning"), text.Count(r.Lines, "line"), r.Tokens)
	return out.String()
}
