package manual

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"reanchor/internal/agent/profile"
	"reanchor/internal/config"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/textfile"
)

func TestGeneratedConfiguration(t *testing.T) {
	var paths []string
	for _, k := range flatten(configKeys()) {
		paths = append(paths, k.path)
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(meanings)), slices.Sorted(slices.Values(paths))); diff != "" {
		t.Fatalf("meanings.go must describe each key (-described +in config.Config):\n%s", diff)
	}
	data, err := configSchema()
	fixture.Must(t, err)
	Part{Path: "docs/config.schema.json", Text: string(data)}.Check(t)
	Part{Path: "docs/reference/configuration.md", Text: configReference(), Inset: true}.Check(t)
}

func TestGeneratedEvents(t *testing.T) {
	v, err := readProtocolDocs()
	fixture.Must(t, err)
	for _, g := range slices.Concat(v.constants, v.structs) {
		for _, s := range g.symbols {
			isField := s.name != "" && slices.ContainsFunc(v.structs, func(other group) bool { return other.title == g.title })
			if (isField || s.typ == "Kind" || s.comment != "") && s.meaning() == "" {
				t.Errorf(`%s: the event reference needs a comment that begins "%[2]s is" or "%[2]s means that"`, g.title, s.name)
			}
		}
	}
	Part{Path: "docs/reference/events.md", Text: v.eventReference(), Inset: true}.Check(t)
}

// validator returns a function that checks YAML against the schema.
func validator(t *testing.T) func(document string) error {
	data, err := configSchema()
	fixture.Must(t, err)
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	fixture.Must(t, err)
	compiler := jsonschema.NewCompiler()
	fixture.Must(t, compiler.AddResource("config.schema.json", parsed))
	compiled, err := compiler.Compile("config.schema.json")
	fixture.Must(t, err)
	return func(document string) error {
		var value any
		if err := yaml.Unmarshal([]byte(document), &value); err != nil {
			return err
		}
		return compiled.Validate(value)
	}
}

// loads reports whether YAML decodes into a T without a warning.
func loads[T any](t *testing.T, document string) bool {
	notes, err := config.Decode(document, new(T))
	if err != nil || len(notes) > 0 {
		t.Log(err, notes)
	}
	return err == nil && len(notes) == 0
}

func TestSchemaTakesTheSamplesAndTheTemplate(t *testing.T) {
	validate := validator(t)
	samples, _ := filepath.Glob(filepath.Join(Root, "testdata/formats/config-*.yaml"))
	if len(samples) == 0 {
		t.Fatal("there is no sample")
	}
	for _, path := range append(samples, filepath.Join(Root, "internal/setup/project/config.yaml")) {
		sample, err := textfile.Read(path, maxPage)
		fixture.Must(t, err)
		for _, document := range []string{sample, strings.ReplaceAll(sample, "\n# ", "\n")} {
			if err := validate(document); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	documents := map[string]bool{
		"pins: one rule": true, "allow: commit, push": true, "check:": true, "check: {disable: todo}": true,
		"rules: [{command: shipit, action: deploy, unless: [-n]}]": true,
	}
	for _, bad := range []string{
		"warden: on", "guard: loose", "timeout: 30", "timeout: soon", "timeout: -1h", "max_tokens: -1", "max_tokens: 1.5",
		"max_tokens: 2,00", "fresh: 3", "allow: [shove]", "context: {reset_at: 120%}", "context: {size: 1}",
		"check: {disable: [typo]}", "check: {max_file_size: 1TB}", "surfaces: [{risk: high}]", "rules: [{command: x, action: y}]",
	} {
		documents[bad] = false
	}
	within := map[string]string{
		"duration": "timeout: ", "count": "max_tokens: ", "mark": "context:\n  reset_at: ", "size": "check:\n  max_file_size: ", "scope": "allow: ",
		"switch": "checkpoints: ",
	}
	for _, s := range valueFormats() {
		for _, example := range s.examples {
			documents[within[s.name]+example], documents[within[s.name]+`"`+example+`"`] = true, true
		}
	}
	validate := validator(t)
	for document, good := range documents {
		if err, loaded := validate(document), loads[config.Config](t, document); loaded != good || (err == nil) != good {
			t.Errorf("%q: want valid = %t, but loaded = %t and the schema says: %v", document, good, loaded, err)
		}
	}
}

func TestYAMLExamplesLoad(t *testing.T) {
	validate := validator(t)
	for _, page := range Pages(t) {
		for _, b := range page.blocks {
			switch {
			case b.language != "yaml":
			case filepath.Base(page.Path) == "profiles.md" || filepath.Base(page.Path) == "other-agents.md":
				if !loads[profile.Profile](t, b.text) {
					t.Errorf("%s: this is not a valid profile:\n%s", page.Path, b.text)
				}
			default:
				if err := validate(b.text); err != nil || !loads[config.Config](t, b.text) {
					t.Errorf("%s: this is not a valid configuration (%v):\n%s", page.Path, err, b.text)
				}
			}
		}
	}
}

// anchors returns the fragments that GitHub derives from a page's headings.
func (p Page) anchors() (fragments []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(p.prose, -1) {
		words := regexp.MustCompile(`[^\pL\d _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		fragments = append(fragments, strings.ReplaceAll(words, " ", "-"))
	}
	return fragments
}

func TestLinksResolveAndTheReadmeListsEveryPage(t *testing.T) {
	pages, anchors, listed := Pages(t), map[string]bool{}, map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, fragment := range page.anchors() {
			anchors[page.Path+"#"+fragment] = true
		}
	}
	for _, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):\s]+)\)`).FindAllStringSubmatch(page.prose, -1) {
			file, fragment, _ := strings.Cut(link[1], "#")
			target := page.Path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.Path), file)
			}
			if _, err := os.Stat(filepath.Join(Root, target)); err != nil || fragment != "" && !anchors[target+"#"+fragment] {
				t.Errorf("%s: the link %s is broken", page.Path, link[1])
			}
			listed[target] = listed[target] || page.Path == "README.md"
		}
	}
	for _, page := range pages {
		if !listed[page.Path] {
			t.Errorf("README.md does not link to %s", page.Path)
		}
	}
}
