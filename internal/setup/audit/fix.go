package audit

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
)

// Fix plans the changes that make each agent's ignore file cover the sensitive paths. stillOpen names the
// agents that have uncovered paths but no file to write.
func Fix(options Options) (changes []fsutil.Change, stillOpen []string, err error) {
	if len(exclusions(options.Config)) < len(options.Config.Exclude) {
		return nil, nil, errors.New("the configuration cannot be read, or excludes everything, so nothing was changed; correct it first")
	}
	s, err := inspect(options)
	if err != nil {
		return nil, nil, err
	}
	for _, rules := range s.ignoreRules {
		patterns := s.missingPatterns(rules)
		name, add := rules.ignoreFile, withLines
		if rules.denyFile != "" {
			name, add = rules.denyFile, withDenyRules
		}
		switch {
		case len(patterns) == 0:
			continue
		case name == "":
			stillOpen = append(stillOpen, rules.name)
			continue
		case len(patterns) > maxRules:
			return nil, nil, fmt.Errorf("%s would need more than %d rules, so nothing was changed; "+
				"cover them with a pattern under `exclude` in the configuration", name, maxRules)
		}
		change, err := fsutil.PlanChange(s.Root, filepath.Join(s.Root, name), func(old string) (string, error) {
			if rules.strictJSON && jsonc.HasExtras(old) {
				return "", errNotStrict
			}
			return add(old, patterns)
		})
		if err != nil {
			return nil, nil, err
		}
		// Ignore files that link to the same file share one change.
		if i := slices.IndexFunc(changes, func(c fsutil.Change) bool { return c.Path == change.Path }); i >= 0 {
			changes[i].New, err = add(changes[i].New, patterns)
		} else if change.New != change.Old {
			changes = append(changes, change)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return changes, stillOpen, nil
}

// patternFor returns a pattern for a path, with "?" for each character that the agents escape differently.
func patternFor(rel string) string {
	if path.Base(rel) == "node_modules" {
		return "node_modules/"
	}
	return "/" + strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`*[]{}()\`, r) {
			return '?'
		}
		return r
	}, rel)
}

// withLines appends patterns. It skips one that is present, because the user has negated it with a later "!".
func withLines(old string, patterns []string) (string, error) {
	if err := textfile.CheckEditable(old); err != nil {
		return "", err
	}
	eol := textfile.LineEnd(old)
	present := strings.Split(textfile.ToLF(textfile.TrimBOM(old)), "\n")
	for _, pattern := range patterns {
		if slices.Contains(present, pattern) {
			continue
		}
		if old != "" && !strings.HasSuffix(old, "\n") {
			old += eol
		}
		old += pattern + eol
	}
	return old, nil
}

func withDenyRules(old string, patterns []string) (string, error) {
	rules := text.Map(patterns, func(pattern string) string {
		glob, isDir := strings.CutSuffix(pattern, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		if isDir {
			glob += "/**"
		}
		return "Read(/" + strings.TrimPrefix(glob, "/") + ")"
	})
	return jsonc.Append(old, []string{"permissions", "deny"}, rules...)
}
