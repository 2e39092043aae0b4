package weakening

import (
	"strings"

	"reanchor/internal/text"
)

// A makefile is read as if every conditional in it were true.
type makefile struct {
	variables     map[string]string
	rules         map[string]*rule
	first         string // the default target
	ignoresErrors bool
	budget        int // bytes that variables may still expand to; it is negative once they have grown too large
}

type rule struct{ prerequisites, recipe []string }

func parseMakefile(content string) *makefile {
	const (
		assignment pattern = `^(?:export |override )?\s*([\w.-]+)\s*([:?+!]*)=\s*(.*)`
		header     pattern = `^([^\s:=][^:=]*)::?([^;]*)(?:;(.*))?`
	)
	m := &makefile{variables: map[string]string{"MAKE": "make"}, rules: map[string]*rule{}, budget: MaxFileSize}
	var current []*rule
	for l := range strings.SplitSeq(strings.ReplaceAll(content, "\\\n", " "), "\n") {
		if strings.HasPrefix(l, "\t") {
			for _, r := range current {
				r.recipe = append(r.recipe, l)
			}
			continue
		}
		l, _, _ = strings.Cut(l, "#")
		if groups := assignment.regexp().FindStringSubmatch(strings.TrimSpace(l)); groups != nil {
			m.assign(groups[1], groups[2], groups[3])
		} else if groups := header.regexp().FindStringSubmatch(l); groups != nil {
			current = m.addRule(strings.Fields(m.expand(groups[1])), groups[2], groups[3])
		}
	}
	return m
}

func (m *makefile) assign(name, operator, value string) {
	old, isSet := m.variables[name]
	switch {
	case len(old) > 1<<16: // No real list is that long.
		m.budget = -1
	case operator == "+":
		m.variables[name] = old + " " + value
	case operator == ":":
		m.variables[name] = strings.Replace(value, "$("+name+")", old, 1)
	case operator != "?" || !isSet:
		m.variables[name] = value
	}
}

func (m *makefile) addRule(targets []string, prerequisites, command string) (rules []*rule) {
	for _, target := range targets {
		switch {
		case target == ".IGNORE":
			m.ignoresErrors = true
		case target == ".PHONY": // Such a target succeeds even without a rule.
			for _, name := range strings.Fields(prerequisites) {
				m.rule(name)
			}
		case m.first == "" && !text.HasAnyPrefix(target, ".", "%"):
			m.first = target
		}
		r := m.rule(target)
		r.prerequisites, r.recipe, rules = append(r.prerequisites, prerequisites), append(r.recipe, command), append(rules, r)
	}
	return rules
}

func (m *makefile) rule(target string) *rule {
	if m.rules[target] == nil {
		m.rules[target] = &rule{}
	}
	return m.rules[target]
}

// expand replaces variables with their values. One that is not set is empty, as it is when nobody passes it to make.
func (m *makefile) expand(s string) string {
	const maxRounds = 8
	s = strings.ReplaceAll(s, "$$", "\x00")
	for range maxRounds {
		s = pattern(`\$[({][\w.-]+[)}]`).regexp().ReplaceAllStringFunc(s, func(reference string) string {
			value := m.variables[reference[2:len(reference)-1]]
			m.budget -= len(value)
			if m.budget < 0 {
				return ""
			}
			return strings.ReplaceAll(value, "$$", "\x00")
		})
	}
	return strings.NewReplacer("\x00", "$", "$(shell ", "$(").Replace(s)
}

// script returns the shell lines that making a target runs, each of which must succeed.
func (m *makefile) script(target string) (lines []string) {
	r := m.rules[target]
	for _, name := range strings.Fields(m.expand(strings.Join(r.prerequisites, " "))) {
		if m.rules[name] != nil {
			lines = append(lines, "make "+name)
		}
	}
	for _, l := range r.recipe {
		l = m.expand(l)
		command := strings.TrimLeft(l, "@+- \t")
		if command != "" && (m.ignoresErrors || strings.Contains(l[:len(l)-len(command)], "-")) {
			command = "(" + command + "\n) || true"
		}
		if strings.Contains(m.variables["SHELL"]+m.variables[".SHELLFLAGS"], "pipefail") {
			command = "set -o pipefail\n" + command
		}
		lines = append(lines, command)
	}
	return lines
}
