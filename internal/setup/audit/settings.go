package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"reanchor/internal/text/ignore"
	"reanchor/internal/text/jsonc"
	"reanchor/internal/text/textfile"
)

var errNotStrict = errors.New("it has a comment or a trailing comma, so the agent ignores the whole file; remove that")

// settings holds the keys that matter to an audit, from every agent's settings. It has no field for a server's
// command, address, environment or headers, so those can never be shown.
type settings struct {
	Servers      map[string]server `json:"mcpServers" toml:"mcp_servers"`
	OtherServers map[string]server `json:"mcp" toml:"-"`
	Disabled     []string          `json:"disabledMcpjsonServers"`
	Plugins      map[string]server `json:"enabledPlugins" toml:"plugins"`
	Projects     map[string]struct {
		Servers        map[string]server `json:"mcpServers"`
		Disabled       []string          `json:"disabledMcpServers"`
		OutsideImports bool              `json:"hasClaudeMdExternalIncludesApproved"`
	} `json:"projects" toml:"-"`
	Permissions struct{ Deny []string } `toml:"-"`

	Excludes      []string                 `json:"claudeMdExcludes"`
	Context       struct{ FileName names } `toml:"-"`
	FallbackNames []string                 `toml:"project_doc_fallback_filenames"`
	MaxBytes      *int                     `toml:"project_doc_max_bytes"`
	Developer     string                   `toml:"developer_instructions"`
	Instructions  []string                 `toml:"-"`
	Read          names                    `json:"-" toml:"-" yaml:"read"`
}

type settingsFile struct {
	settings
	path string
}

// A server is an MCP server or a plugin.
type server struct {
	Enabled  *bool
	Disabled bool
}

// UnmarshalJSON also accepts true. Any other value that is not an object is an option, not a server.
func (s *server) UnmarshalJSON(data []byte) error {
	type fields server
	s.Disabled = string(data) != "true" && data[0] != '{'
	_ = json.Unmarshal(data, (*fields)(s))
	return nil
}

func (s server) enabled() bool { return !s.Disabled && (s.Enabled == nil || *s.Enabled) }

// names is a list that may be written as one string.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(n))
}

func (n *names) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*n = names{node.Value}
		return nil
	}
	return node.Decode((*[]string)(n))
}

func (l *loader) readSettings(sources []source) (all []settingsFile) {
	for _, from := range sources {
		for _, path := range l.find(from) {
			file := settingsFile{path: path}
			content, err := textfile.Read(path, maxSettings)
			if err == nil && l.agent.strictJSON && jsonc.HasExtras(content) {
				err = errNotStrict
			}
			if err == nil {
				err = decode(filepath.Ext(path), content, &file.settings)
			}
			if err != nil {
				l.addProblem("cannot read %s: %v", l.display(path), err)
				continue
			}
			all = append(all, file)
		}
	}
	return all
}

// decode does not return the parsers' own messages, because they quote the file.
func decode(extension, content string, into *settings) error {
	switch extension {
	case ".toml":
		err := toml.Unmarshal([]byte(content), into)
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return fmt.Errorf("line %d is not valid TOML, or has a value of the wrong type", line)
		} else if err != nil {
			return errors.New("it is not valid TOML")
		}
	case ".yml":
		if err := yaml.Unmarshal([]byte(content), into); err != nil {
			return errors.New("it is not valid YAML, or a key has a value of the wrong type")
		}
	default:
		return jsonc.Decode(content, into)
	}
	return nil
}

func (l *loader) applySettings(from source) source {
	if !from.configurable {
		return from
	}
	defaults := from.globs
	for _, file := range l.settings {
		if len(file.Context.FileName) > 0 {
			from.globs = file.Context.FileName
		}
		if file.FallbackNames != nil {
			from.globs = slices.Concat(defaults, file.FallbackNames)
		}
		if file.MaxBytes != nil && from.maxBytes > 0 {
			from.maxBytes = *file.MaxBytes
			if from.maxBytes <= 0 {
				return source{}
			}
		}
	}
	return from
}

// enabledItems lists the enabled servers or plugins. A later file overrides an earlier one.
func (l *loader) enabledItems(kind string, files []settingsFile, of func(settings) map[string]server) []Item {
	on := map[string]string{}
	for _, file := range files {
		for name, s := range of(file.settings) {
			on[name] = file.path
			if !s.enabled() {
				delete(on, name)
			}
		}
	}
	var items []Item
	for _, name := range slices.Sorted(maps.Keys(on)) {
		items = append(items, Item{Kind: kind, Name: name, Path: l.display(on[name])})
	}
	return items
}

func (l *loader) servers(s settings) map[string]server {
	all := map[string]server{}
	maps.Copy(all, s.Servers)
	maps.Copy(all, s.OtherServers)
	maps.Copy(all, s.Projects[l.Root].Servers)
	for _, file := range l.settings {
		for _, name := range slices.Concat(file.Disabled, file.Projects[l.Root].Disabled) {
			delete(all, name)
		}
	}
	return all
}

// ignoreRules are the paths that one agent is configured to ignore.
type ignoreRules struct {
	agent
	// lists is empty if the agent has no ignore file.
	lists []ignore.List
}

func (rules ignoreRules) covers(rel string) bool {
	return slices.ContainsFunc(rules.lists, func(list ignore.List) bool { return list.Match(sampleFile(rel)) })
}

func (l *loader) readIgnoreRules() ignoreRules {
	rules := ignoreRules{agent: l.agent}
	for _, name := range append([]string{l.agent.ignoreFile}, l.agent.alsoIgnores...) {
		if name != "" {
			rules.lists = append(rules.lists, ignore.Parse(l.readLines(name)))
		}
	}
	if l.agent.denyFile != "" {
		// --fix writes the rules for an agent that starts at the root.
		if l.Dir != l.Root {
			l.addProblem("%s started here does not load the root's %s; the coverage shown applies only when it is started at the root",
				rules.name, rules.denyFile)
		}
		atRoot := newLoader(l.auditor, l.agent, l.Root)
		var patterns []string
		for _, file := range atRoot.readSettings(l.agent.settings) {
			for _, denied := range file.Permissions.Deny {
				patterns = append(patterns, l.deniedPattern(denied, file.path))
			}
		}
		rules.lists = append(rules.lists, ignore.Parse(patterns))
	}
	return rules
}

// deniedPattern converts a Read rule to a pattern relative to the root. In a rule, "//" starts an absolute
// path, and "/" a path relative to the directory that the settings apply to.
func (l *loader) deniedPattern(rule, settingsPath string) string {
	if rule == "Read" {
		return "*"
	}
	pattern, isRead := strings.CutPrefix(strings.TrimSuffix(rule, ")"), "Read(")
	switch {
	case !isRead:
		return ""
	case strings.HasPrefix(pattern, "//**/"):
		return pattern[2:]
	case strings.HasPrefix(pattern, "//"), strings.HasPrefix(pattern, "~/"):
		if rel, inside := relativeTo(l.Root, l.absPath("", pattern)); inside {
			return "/" + rel
		}
		return ""
	case strings.HasPrefix(pattern, "/") && filepath.Dir(settingsPath) == l.home():
		return ""
	}
	return pattern
}
