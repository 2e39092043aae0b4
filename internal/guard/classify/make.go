package classify

import (
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

// maxExpansions bounds variable expansion in one Makefile, since variables may be recursive.
const maxExpansions = 5000

// makefile is a Makefile or a justfile, read loosely: both sides of a conditional count.
type makefile struct {
	defaultGoal string
	targets     map[string]*makeRule
	vars        map[string]string
	expansions  int
}

type makeRule struct {
	prerequisites, recipe []string
	seen                  bool
}

func (s *scanner) make(c call) {
	opts := shell.AllOptions(c.args(), "-C -f -I -o -W --directory --file --makefile --justfile")
	if opts.Has("-n -q --just-print --recon --question --list --show --summary") {
		return
	}
	for _, dir := range opts.Values("-C --directory") {
		c.Dir = c.Path(dir)
	}
	names, isJust := opts.Values("-f --file --makefile --justfile"), c.name() == "just"
	if len(names) == 0 && isJust {
		names = splitWords("justfile Justfile .justfile")
	} else if len(names) == 0 {
		names = splitWords("GNUmakefile makefile Makefile")
	}
	var path, content string
	for i := 0; i < len(names) && content == ""; i++ {
		path = s.locate(c, names[i])
		content = s.readScript(c, path)
	}
	file := parseMakefile(content)
	var goals []shell.Word
	for _, operand := range opts.Operands {
		if name, value, ok := strings.Cut(operand.Text, "="); ok {
			file.vars[name] = strings.ReplaceAll(value, "$", "$$")
			c.Env = append(slices.Clip(c.Env), operand.Text)
		} else if strings.Trim(operand.Text, "0123456789") != "" {
			goals = append(goals, operand)
		}
	}
	if len(goals) == 0 {
		goals = splitWords(file.defaultGoal)
	}
	for _, goal := range goals {
		s.makeTarget(c, file, path, goal)
	}
}

func (s *scanner) makeTarget(c call, file *makefile, path string, goal shell.Word) {
	t := file.targets[goal.Text]
	if t != nil && t.seen {
		return
	}
	s.byContentOrName(c, filepath.Base(goal.Text), targetText(goal), nil, func() bool {
		if t == nil {
			return false
		}
		t.seen, c.sourceFile = true, path
		s.expandOnce(path+" "+goal.Text, func() {
			for _, need := range splitWords(file.expand(strings.Join(t.prerequisites, " "))) {
				if file.targets[need.Text] != nil {
					s.makeTarget(c, file, path, need)
				}
			}
			for _, line := range t.recipe {
				s.script(strings.TrimLeft(file.expand(line), "@-+ \t"), c.withArgs(nil))
			}
		})
		return true
	})
}

func parseMakefile(content string) *makefile {
	file := &makefile{targets: map[string]*makeRule{}, vars: map[string]string{"MAKE": "make"}}
	var current []*makeRule
	for line := range strings.SplitSeq(strings.ReplaceAll(content, "\\\n", " "), "\n") {
		if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " ") && len(current) > 0 {
			for _, t := range current {
				t.recipe = append(t.recipe, line)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		head, tail, isRule := strings.Cut(line, ":")
		name, value, hasEquals := strings.Cut(line, "=")
		colonIsOperator := len(name) > len(head) && len(name) <= len(head)+2 // := or ::=
		if hasEquals && (!isRule || colonIsOperator) {
			key := strings.TrimPrefix(strings.Trim(name, " :?+"), "export ")
			if strings.HasSuffix(name, "+") {
				value = file.vars[key] + value
			}
			file.vars[key], current = strings.TrimSpace(value), nil
		} else if isRule {
			needs, inline, _ := strings.Cut(strings.TrimPrefix(tail, ":"), ";")
			current = file.addRule(strings.Fields(head), needs, inline)
		}
	}
	return file
}

func (m *makefile) addRule(names []string, needs, inline string) (added []*makeRule) {
	for _, name := range names[:min(len(names), maxFiles)] {
		name = strings.TrimPrefix(name, "@")
		if m.targets[name] == nil {
			m.targets[name] = &makeRule{}
		}
		if m.defaultGoal == "" && !strings.HasPrefix(name, ".") && !strings.Contains(name, "%") {
			m.defaultGoal = name
		}
		t := m.targets[name]
		t.prerequisites, t.recipe = append(t.prerequisites, needs), append(t.recipe, inline)
		added = append(added, t)
	}
	return added
}

// expand turns make's variables into their values, or into shell variables of unknown value.
func (m *makefile) expand(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || rest == "" {
			return strings.NewReplacer("{{ ", "${", " }}", "}", "{{", "${", "}}", "}").Replace(out.String())
		}
		name := rest[:1]
		text = rest[1:]
		if name == "(" || name == "{" {
			end := closingBracket(rest)
			name, text = rest[1:end], rest[min(end+1, len(rest)):]
		}
		value, defined := m.vars[name]
		m.expansions += 1 + len(value)/maxTarget
		switch {
		case name == "$":
			out.WriteString("$")
		case defined && m.expansions < maxExpansions && !strings.Contains(value, "("+name+")"):
			out.WriteString(m.expand(value))
		case strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && name != "":
			out.WriteString("${" + name + "}")
		default:
			out.WriteString("${value}")
		}
	}
}

func closingBracket(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}
