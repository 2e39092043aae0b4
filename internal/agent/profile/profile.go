package profile

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/internal/text/textfile"
)

const (
	briefPlaceholder   = "{brief}"
	sessionPlaceholder = "{session}"
)

// Profile is one parsed file. The host gets a copy as JSON, so a later edit does not affect a launch.
type Profile struct {
	Name       string     `yaml:"-"`
	Compaction Compaction `yaml:"compaction"`
	Resume     Resume     `yaml:"resume"`
	Brief      Brief      `yaml:"brief"`
	// Hooks is a key of registry.HookAdders, if the command has the hooks of that agent.
	Hooks string `yaml:"hooks"`
}

type Compaction struct {
	// Screen appears when it is done, and Underway while it runs.
	Screen   *Pattern `yaml:"screen"`
	Underway *Pattern `yaml:"underway"`
	// File may have wildcards. A compaction adds a line to it that matches Line.
	File string   `yaml:"file"`
	Line *Pattern `yaml:"line"`
}

func (c Compaction) FileNeedsSession() bool { return strings.Contains(c.File, sessionPlaceholder) }

type Resume struct {
	Args Words `yaml:"args"`
	// Session finds the id, in its first group, on the screen or in the compaction's file.
	Session *Pattern `yaml:"session"`
	// Latest replaces Args that need an id when none is known, or when the person's arguments include one of ChosenBy.
	Latest   Words `yaml:"latest"`
	ChosenBy Words `yaml:"chosen_by"`
	// Unless lists the flags that show that the person's arguments already resume.
	Unless Words `yaml:"unless"`
}

// Brief says how the brief is delivered: in a file that Args or Env name, or typed at a prompt that matches Idle.
type Brief struct {
	Args Words             `yaml:"args"`
	Env  map[string]string `yaml:"env"`

	Idle   *Pattern `yaml:"idle"`
	Busy   *Pattern `yaml:"busy"`
	Dialog *Pattern `yaml:"dialog"`
}

// TypesBrief reports whether the brief is typed. Like the other predicates, it is false for a nil Profile.
func (p *Profile) TypesBrief() bool { return p != nil && p.Brief.Idle != nil }

func (p *Profile) ReadsScreen() bool {
	return p != nil && cmp.Or(p.Brief.Idle, p.Compaction.Screen, p.Compaction.Underway, p.Resume.Session) != nil
}

// RereadsBriefFile reports whether the brief is delivered only through its file.
func (p *Profile) RereadsBriefFile() bool {
	if p == nil || p.TypesBrief() {
		return false
	}
	values := slices.AppendSeq(slices.Clone(p.Brief.Args), maps.Values(p.Brief.Env))
	return values.contain(briefPlaceholder)
}

func (p *Profile) CanResume() bool { return p != nil && len(p.Resume.Args) > 0 }

// Transcripts lists the files in which a command that runs in dir records its compactions.
func (p *Profile) Transcripts(dir, session string) []string {
	if p == nil || p.Compaction.File == "" {
		return nil
	}
	pattern := strings.ReplaceAll(os.ExpandEnv(p.Compaction.File), sessionPlaceholder, escapeGlob(session))
	if rest, found := strings.CutPrefix(pattern, "~/"); found {
		pattern, dir = rest, os.Getenv("HOME")
	}
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(escapeGlob(dir), pattern)
	}
	paths, _ := filepath.Glob(pattern) // A malformed pattern names no file.
	return paths
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `[`, `\[`, `*`, `\*`, `?`, `\?`).Replace(path)
}

// BreakMatches inserts a dot into any text of the brief that matches one of the profile's patterns. Otherwise the
// agent's echo of the brief would look like a compaction, work in progress or a dialog.
func (p *Profile) BreakMatches(brief string) string {
	if p == nil {
		return brief
	}
	for _, pattern := range []*Pattern{p.Compaction.Screen, p.Compaction.Underway, p.Compaction.Line, p.Brief.Busy, p.Brief.Dialog} {
		if pattern == nil {
			continue
		}
		brief = pattern.unanchored().ReplaceAllStringFunc(brief, func(match string) string {
			for i := range match {
				if dotted := match[:i] + "·" + match[i:]; !pattern.unanchored().MatchString(dotted) {
					return dotted
				}
			}
			if pattern == p.Brief.Busy || pattern == p.Brief.Dialog {
				return match // At worst this delays the next brief.
			}
			return "…"
		})
	}
	return brief
}

func (p *Profile) validate() error {
	c := p.Compaction
	switch {
	case p.Hooks != "" && registry.HookAdders()[p.Hooks] == nil:
		return fmt.Errorf("hooks: %q is not one of %s", p.Hooks, strings.Join(slices.Sorted(maps.Keys(registry.HookAdders())), ", "))
	case (c.File == "") != (c.Line == nil):
		return errors.New("compaction.file and compaction.line must be set together")
	case c.File != "" && (c.Screen != nil || c.Underway != nil):
		return errors.New("a compaction would count twice; look for it on the screen or in a file, not both")
	case p.Resume.Session != nil && p.Resume.Session.subexpressions == 0:
		return errors.New(`resume.session needs parentheses around the id, as in 'session: (\S+)'`)
	case p.Resume.Latest.contain(sessionPlaceholder):
		return fmt.Errorf("resume.latest is used only when no session id is known; move %s to resume.args", sessionPlaceholder)
	case p.Brief.Idle == nil && (p.Brief.Busy != nil || p.Brief.Dialog != nil):
		return errors.New("typing the brief needs brief.idle, a pattern for the agent's idle prompt; add it")
	}
	for name := range p.Brief.Env {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			return fmt.Errorf("brief.env: %q cannot be a variable's name; write NAME: value", name)
		}
	}
	return nil
}

// Words are arguments, written as a list or on one line with spaces between them.
type Words []string

func (w *Words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = strings.Fields(node.Value)
		if strings.ContainsAny(node.Value, `"'`) {
			return fmt.Errorf(`line %d: quotes are not interpreted here, because no shell is used; write a list, as in [--message, "go on"]`, node.Line)
		}
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		return fmt.Errorf("line %d: expected a list of arguments, as in [--read, '{brief}']", node.Line)
	}
	for _, item := range node.Content {
		switch {
		case item.Kind == yaml.ScalarNode:
			*w = append(*w, item.Value)
		case item.Kind == yaml.MappingNode && len(item.Content) == 2 && item.Content[1].Value == "":
			*w = append(*w, "{"+item.Content[0].Value+"}") // YAML takes a bare {brief} for a mapping.
		default:
			return fmt.Errorf("line %d: an argument must be plain text; put it in quotes", item.Line)
		}
	}
	return nil
}

func (w Words) contain(placeholder string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return strings.Contains(word, placeholder) })
}

func (w Words) replace(placeholder, value string) (filled []string) {
	for _, word := range w {
		filled = append(filled, strings.ReplaceAll(word, placeholder, value))
	}
	return filled
}

const maxFile = 64 << 10

//go:embed builtin/*.yaml
var builtin embed.FS

// Find returns the named profile, or nil if there is none. It prefers the trusted profile of the project at root,
// then the user's, then the built-in one.
func Find(name, root string) (p *Profile, warnings []string, err error) {
	name = strings.ToLower(name)
	for _, dir := range searchDirs(root) {
		for _, path := range config.ProfilesIn(dir) {
			if nameOf(path) != name {
				continue
			}
			data, err := textfile.Read(path, maxFile)
			if dir == config.ProjectProfiles(root) && !config.Trusted(path, data) {
				warnings = append(warnings, path+": a profile can add arguments and type into the agent's terminal, "+
					"so it is ignored until you read the file and run `reanchor trust`")
				continue
			}
			var notes []string
			if err == nil {
				p, notes, err = Parse(name, data)
			}
			if err != nil {
				return nil, warnings, fmt.Errorf("%s: %w", path, err)
			}
			for _, note := range notes {
				warnings = append(warnings, path+": "+note)
			}
			return p, warnings, nil
		}
	}
	if data, readErr := builtin.ReadFile("builtin/" + name + ".yaml"); readErr == nil {
		p, _, err = Parse(name, string(data))
	}
	return p, warnings, err
}

// Parse parses a profile. The warnings name unknown keys.
func Parse(name, data string) (p *Profile, warnings []string, err error) {
	p = &Profile{Name: name}
	warnings, err = config.Decode(data, p)
	if err == nil {
		err = p.validate()
	}
	if err != nil {
		return nil, nil, err
	}
	return p, warnings, nil
}

// Names lists the profiles that are available in the project at root.
func Names(root string) (names []string) {
	entries, _ := builtin.ReadDir("builtin") // It is always there.
	for _, entry := range entries {
		names = append(names, nameOf(entry.Name()))
	}
	for _, dir := range searchDirs(root) {
		for _, path := range config.ProfilesIn(dir) {
			names = append(names, nameOf(path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func searchDirs(root string) []string {
	if user := config.UserDir(); user != "" {
		return []string{config.ProjectProfiles(root), filepath.Join(user, "profiles")}
	}
	return []string{config.ProjectProfiles(root)}
}

func nameOf(path string) string {
	return strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}
