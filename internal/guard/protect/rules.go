package protect

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// Typed returns the pattern for a value of --protect. One that names something in the working directory means that.
func (p Place) Typed(glob string) string {
	path := absolute(p.dir, glob)
	isHere := p.dir != p.root && strings.Contains(glob, "/") && exists(path)
	if isHere || glob == "." || text.HasAnyPrefix(glob+"/", "../", "./") {
		return p.anchored(path)
	}
	return p.configured(glob)
}

// configured takes a leading slash for the worktree's root, as a .gitignore does, unless only the absolute path exists.
func (p Place) configured(glob string) string {
	glob = strings.TrimSpace(glob)
	switch path := absolute(p.root, glob); {
	case !filepath.IsAbs(glob) && !strings.HasPrefix(glob, "~/") && filepath.Clean(glob) != ".":
		return glob
	case filepath.IsAbs(glob) && (exists(p.root+glob) || !exists("/"+strings.Split(glob, "/")[1])):
		return "." + glob
	default:
		return p.anchored(path)
	}
}

func absolute(dir, path string) string {
	if below, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		home, _ := os.UserHomeDir() // Without one, nothing is found there.
		return filepath.Join("/", home, below)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// OfLaunch returns the rules of the settings and the pins.
func (p Place) OfLaunch(globs, pins []string) (rules []protocol.Protection) {
	for _, glob := range globs {
		if rule := (protocol.Protection{Pattern: p.configured(glob)}); strings.TrimSpace(glob) != "" && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	for _, pin := range pins {
		for _, rule := range p.inWords(pin) {
			rules = append(rules, protocol.Protection{Pattern: rule.Pattern, Words: pin})
		}
	}
	return rules
}

// OfRepository returns the rules of another repository's settings, which cover only its own files.
func (p Place) OfRepository(ctx context.Context, r config.Repository) []protocol.Protection {
	own := PlaceOf(ctx, r.Root)
	rules := own.OfLaunch(r.Protect, nil)
	if own.repo.CommonDir == p.repo.CommonDir {
		return rules // Patterns are relative to each worktree of the launch's repository.
	}
	escaper := strings.NewReplacer(`\`, `\\`, "[", `\[`, "{", `\{`, "*", `\*`, "?", `\?`)
	root := escaper.Replace(p.anchored(r.Root))
	for i, rule := range rules {
		glob := strings.TrimSuffix(rule.Pattern, "/")
		switch {
		case filepath.IsAbs(glob):
			rules[i].Pattern = p.anchored(glob)
		case glob == "./.":
			rules[i].Pattern = root
		case strings.Contains(glob, "/"):
			rules[i].Pattern = root + "/" + strings.TrimPrefix(glob, "./")
		default:
			rules[i].Pattern = root + "/**/" + glob
		}
	}
	return rules
}

// SpellingWarnings names the patterns in a project's file that match nothing, and so may be misspelt. The user's own file
// gets none, because its patterns are for every project.
func SpellingWarnings(ctx context.Context, root string) (warnings []string) {
	own, _, _ := config.Config{}.LoadRepository(root) // The caller has the file's other warnings.
	if len(own.Protect) == 0 || own.Unreadable != "" {
		return nil
	}
	place := PlaceOf(ctx, root)
	var unmatched []string
	for _, rule := range place.OfLaunch(own.Protect, nil) {
		if !strings.Contains(rule.Pattern, ",") && !place.MatchesAnyFile(rule.Pattern) { // `a, b` also stands for itself.
			unmatched = append(unmatched, config.PatternName(rule.Pattern))
		}
	}
	if len(unmatched) == 0 {
		return nil
	}
	names := redact.Line(text.Some(unmatched, len(unmatched), 5))
	return []string{config.ProjectFile(root) + ": protect has " + names + ", which matches no file yet; check its spelling"}
}

// inWords returns the existing paths that a message forbids changing.
func (p Place) inWords(message string) (rules []protocol.Protection) {
	for _, rule := range english.PathRules(message) {
		if pattern := p.existing(rule.Path); pattern != "" {
			rules = append(rules, protocol.Protection{Pattern: pattern, Words: rule.Sentence})
		}
	}
	return rules
}

// existing returns "" if a word names nothing. A plain word, which may be no path at all, is not searched for.
func (p Place) existing(word string) string {
	if !strings.Contains(word, "*") || strings.Contains(word, "/") {
		for _, dir := range []string{p.dir, p.root} {
			if path := absolute(dir, word); exists(path) {
				return p.anchored(path)
			}
		}
	}
	if pattern := p.configured(word); looksLikePath(word) && p.MatchesAnyFile(pattern) {
		return pattern
	}
	return ""
}

func looksLikePath(word string) bool { return strings.ContainsAny(word, "/.*") }

// FromPrompts returns the events for the rules in the person's words from before the latest reset that have none yet.
func (p Place) FromPrompts(s *state.State) (events []protocol.Event) {
	for _, message := range s.Said() {
		if slices.Contains(s.Pins, message.Text) || message.Time.After(s.Objective.ResetAt) {
			continue
		}
		for _, rule := range p.inWords(message.Text) {
			if digest := state.MessageDigest(message.Text); !s.HasProtection(rule, digest) {
				events = append(events, event.Protected(rule, digest))
			}
		}
	}
	return events
}

// InForce returns the rules that no later message has ended.
func InForce(s *state.State) []state.Protection {
	return slices.DeleteFunc(slices.Clone(s.Protected), func(rule state.Protection) bool { return !stands(rule, "", s.Said) })
}

// Names returns the patterns of those rules as a person would type them, each once.
func Names(s *state.State) []string {
	names := text.Map(InForce(s), func(rule state.Protection) string { return config.PatternName(rule.Pattern) })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Applies reports whether a rule covers a file now. said is State.Said.
func Applies(rule state.Protection, name string, said func() []state.Message) bool {
	return Matches(rule.Pattern, name) && stands(rule, name, said)
}

// stands is false once a rule's prompt is gone, as after /clear, or a later message has named its path or the file
// without forbidding it again.
func stands(rule state.Protection, name string, said func() []state.Message) bool {
	if rule.IsLifted {
		return false
	}
	if !rule.IsFromPrompt() {
		return true
	}
	for _, message := range slices.Backward(said()) {
		if state.MessageDigest(message.Text) == rule.MessageDigest {
			return true
		}
		if isNamed(rule, name, english.PathWords(message.Text)) && !forbids(message.Text, rule, name) {
			return false
		}
	}
	return false
}

func forbids(message string, rule state.Protection, name string) bool {
	return slices.ContainsFunc(english.PathRules(message), func(again english.PathRule) bool { return isNamed(rule, name, []string{again.Path}) })
}

func isNamed(rule state.Protection, name string, words []string) bool {
	path := "/" + strings.Trim(strings.TrimPrefix(rule.Pattern, "./"), "/")
	return slices.ContainsFunc(words, func(word string) bool {
		typed := "/" + strings.Trim(strings.TrimPrefix(word, "./"), "/")
		namesRule := strings.HasSuffix(path, typed) || filepath.IsAbs(word) && strings.HasSuffix(typed, path)
		namesFile := strings.Contains("/"+name+"/", typed+"/") || filepath.IsAbs(word) && strings.HasSuffix(typed, "/"+name)
		return namesRule || looksLikePath(word) && namesFile
	})
}
