package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"go.yaml.in/yaml/v3"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

const maxFile = 256 << 10

func ProjectFile(root string) string { return filepath.Join(root, ".context", "config.yaml") }

// UserDir returns the directory of the user's own settings, or "" if there is no home directory.
func UserDir() string {
	home, err := fsutil.ConfigHome()
	if err != nil {
		return ""
	}
	return filepath.Join(home, "reanchor")
}

// Load reads the files that apply to the project at root. It always returns a usable configuration, and the
// warnings say what it ignored.
func Load(root string) (c Config, warnings []string) {
	c = Default()
	paths := []string{ProjectFile(root)}
	if dir := UserDir(); dir != "" {
		paths = slices.Insert(paths, 0, filepath.Join(dir, "config.yaml"))
	}
	for _, path := range paths {
		data, err := textfile.Read(path, maxFile)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var notes []string
		if err == nil {
			notes, err = c.merge(data, path != ProjectFile(root) || Trusted(path, data))
		}
		if err != nil {
			c = hideAllFiles(c)
			notes = []string{fmt.Sprintf("%v. Until that is mended the file is ignored, and no file's contents are shown", err)}
		}
		for _, note := range notes {
			warnings = append(warnings, path+": "+note)
		}
	}
	return c, warnings
}

// merge applies a file to c, wholly or not at all.
func (c *Config) merge(data string, trusted bool) (notes []string, err error) {
	document, err := parseYAML(data)
	if document == nil {
		return nil, err
	}
	merged := *c
	notes, err = decodeDocument(document, &merged, trusted)
	if err == nil {
		*c = merged
	}
	return notes, err
}

func ProjectProfiles(root string) string { return filepath.Join(root, ".context", "profiles") }

func ProfilesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Most people have no such directory.
	for _, entry := range entries {
		if kind := strings.ToLower(filepath.Ext(entry.Name())); kind == ".yaml" || kind == ".yml" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Trustable lists the files of the project at root that do nothing risky until they are trusted.
func Trustable(root string) []string {
	return append([]string{ProjectFile(root), CheckScriptPath(root)}, ProfilesIn(ProjectProfiles(root))...)
}

// Trusted reports whether the user has trusted the file at path with exactly this content.
func Trusted(path, content string) bool {
	recorded, err := os.ReadFile(trustRecord(path))
	return err == nil && UserDir() != "" && string(recorded) == text.Digest(content)
}

// TrustedNow is Trusted for the file's present content.
func TrustedNow(path string) bool {
	content, err := textfile.Read(path, maxFile)
	return err == nil && Trusted(path, content)
}

// Trust records that the user trusts the file at path as it is now, and returns its content.
func Trust(path string) (string, error) {
	content, err := textfile.Read(path, maxFile)
	if err != nil {
		return "", err
	}
	if UserDir() == "" {
		return "", errors.New("there is no home directory to keep the trust in; set XDG_CONFIG_HOME")
	}
	record := trustRecord(path)
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return "", err
	}
	return content, renameio.WriteFile(record, []byte(text.Digest(content)), 0o600)
}

func Distrust(path string) error { return os.RemoveAll(trustRecord(path)) }

func trustRecord(path string) string { return filepath.Join(UserDir(), "trusted", text.Digest(path)) }

const (
	// maxExpanded limits a document with its aliases expanded. Each value counts as its text plus valueCost.
	maxExpanded = 4 * maxFile
	valueCost   = 8
	maxNesting  = 32
)

// parseYAML returns a document's root, or nil if it is empty. It removes aliases and tags, because they could
// make a node decode as something other than what the trust check saw.
func parseYAML(data string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(data, "\u00a0", " ")), &document); err != nil {
		return nil, simplifyYAMLError(err)
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	budget := maxExpanded
	return expandAliases(document.Content[0], 0, &budget)
}

func expandAliases(node *yaml.Node, depth int, budget *int) (_ *yaml.Node, err error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if depth > maxNesting {
		return nil, fmt.Errorf("line %d: it is nested deeper than the limit of %d", node.Line, maxNesting)
	}
	*budget -= valueCost + len(node.Value)
	if *budget < 0 {
		return nil, fmt.Errorf("line %d: with its aliases written out it is larger than the limit of %d KB", node.Line, maxExpanded>>10)
	}
	copied := *node
	if node.Style&yaml.TaggedStyle != 0 {
		copied.Tag, copied.Style = "", node.Style&^yaml.TaggedStyle
		copied.Tag = copied.ShortTag()
	}
	copied.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		copied.Content[i], err = expandAliases(child, depth+1, budget)
		if err != nil {
			return nil, err
		}
	}
	return &copied, nil
}

// Decode reads YAML into a struct as leniently as a configuration file. The notes name unknown keys.
func Decode[T any](data string, into *T) (notes []string, err error) {
	document, err := parseYAML(data)
	if err != nil {
		return nil, fmt.Errorf("%w (YAML is indented with spaces, not tabs, and needs single quotes around text with punctuation)", err)
	}
	if document == nil {
		return []string{"the file is empty"}, nil
	}
	return decodeDocument(document, into, true)
}

func decodeDocument[T any](document *yaml.Node, into *T, trusted bool) (notes []string, err error) {
	n := normalizer{trusted: trusted}
	if err := n.normalize(document, reflect.TypeFor[T](), ""); err != nil {
		return nil, err
	}
	if err := document.Decode(into); err != nil {
		return nil, simplifyYAMLError(err)
	}
	if len(n.untrusted) > 0 {
		const note = " can run a command or loosen the guard, and is ignored until you read the file and run `reanchor trust`"
		n.notes = append(n.notes, strings.Join(n.untrusted, ", ")+note)
	}
	return n.notes, nil
}

func simplifyYAMLError(err error) error {
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n")
	return errors.New(strings.Join(strings.Fields(message), " "))
}

type normalizer struct {
	trusted          bool
	notes, untrusted []string
}

// normalize rewrites keys and enumerated values in the spelling of typ. It disables the keys that are unknown
// or need trust.
func (n *normalizer) normalize(node *yaml.Node, typ reflect.Type, prefix string) error {
	switch {
	case typ.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if err := n.normalize(item, typ.Elem(), prefix); err != nil {
				return err
			}
		}
		return nil
	case typ.Kind() != reflect.Struct || node.Tag == "!!null":
		return nil
	case node.Kind != yaml.MappingNode:
		return fmt.Errorf("line %d: expected `key: value` lines", node.Line)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: a key must be a plain word", key.Line)
		}
		key.Tag = "!!str"
		key.Value = strings.ReplaceAll(strings.ToLower(key.Value), "-", "_")
		field, known := fieldFor(typ, key.Value)
		if !known {
			n.notes = append(n.notes, fmt.Sprintf("line %d: unknown key %q is ignored", key.Line, prefix+key.Value))
			ignore(key, value) // Otherwise a merge key (<<) would bypass the trust check.
			continue
		}
		if words := field.Tag.Get("enum"); words != "" && value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
			if err := oneOf(&value.Value, strings.Split(words, ",")...).Set(value.Value); err != nil {
				return fmt.Errorf("line %d: %s%s cannot be %q; %w", value.Line, prefix, key.Value, value.Value, err)
			}
		}
		var on Switch
		if field.Type == reflect.TypeOf(on) && on.Set(value.Value) == nil {
			value.Value, value.Tag = on.String(), "!!str"
		}
		safeValue, needsTrust := field.Tag.Lookup("trust")
		isSafe := value.Tag == "!!null" || safeValue != "" && value.Value == safeValue
		if needsTrust && !n.trusted && !isSafe {
			n.untrusted = append(n.untrusted, prefix+key.Value)
			ignore(key, value)
		}
		if err := n.normalize(value, field.Type, prefix+key.Value+"."); err != nil {
			return err
		}
	}
	return nil
}

// ignore turns a pair into one that decodes to nothing.
func ignore(key, value *yaml.Node) {
	*key = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint("ignored at ", key.Line, key.Column)}
	*value = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
}

func fieldFor(typ reflect.Type, key string) (reflect.StructField, bool) {
	for field := range typ.Fields() {
		if field.Tag.Get("yaml") == key {
			return field, true
		}
	}
	return reflect.StructField{}, false
}
