package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/jsonc"
)

const secret = "s3cret"

// testHome is a home with a project in it.
type testHome struct {
	rapid.TB
	Target
	paths []string
}

func newTestHome(t rapid.TB, home, name string, inProject bool) *testHome {
	adapter, _ := registry.Find(name)
	site := agent.InstallTarget{Hook: []string{"/new bin/reanchor", "hook", name, "--installed"}, Home: home, Getenv: func(string) string { return "" }}
	m := &testHome{TB: t}
	if inProject {
		site.Project = filepath.Join(home, "project")
		m.must(os.MkdirAll(site.Project, 0o700))
	}
	m.Target = Target{Name: name, Installer: adapter.(agent.Installer), Site: site, Receipts: filepath.Join(home, "receipts")}
	edits, err := m.edits()
	m.must(err)
	for _, edit := range edits {
		m.paths = append(m.paths, edit.Path)
	}
	return m
}

func (m *testHome) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *testHome) apply(plan Plan, err error) (changes int) {
	m.Helper()
	m.must(err)
	m.must(fsutil.ApplyChanges(plan.Changes))
	m.must(plan.Finish())
	return len(plan.Changes)
}

func (m *testHome) read(path string) string {
	data, err := os.ReadFile(path)
	m.must(err)
	return string(data)
}

// tree is every file's mode and content.
func (m *testHome) tree() map[string]string {
	tree := map[string]string{}
	m.must(filepath.Walk(m.Site.Home, func(path string, info fs.FileInfo, err error) error {
		if data, _ := os.ReadFile(path); err == nil {
			tree[path] = info.Mode().String() + string(data)
		}
		return err
	}))
	return tree
}

// drawJSON gives settings in any layout.
func drawJSON(t *rapid.T) string {
	gap := func() string {
		return rapid.SampledFrom([]string{"", "", " ", "\n", "\n\t", "\n    ", " /* why */ ", " // why\n"}).Draw(t, "gap")
	}
	container := func(brackets string, items ...string) string {
		var kept []string
		for _, item := range items {
			if rapid.Bool().Draw(t, "has") {
				kept = append(kept, gap()+item+gap())
			}
		}
		inside := strings.Join(kept, ",")
		if inside != "" && rapid.IntRange(0, 4).Draw(t, "comma") == 0 {
			inside += ","
		}
		return brackets[:1] + inside + gap() + brackets[1:]
	}
	group := `{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}`
	events := container("{}", `"SessionStart":`+container("[]", group, group), `"Stop": `+container("[]", group), `"Other": []`)
	return gap() + container("{}", `"hooks": `+events, `"permissions": `+container("{}", `"allow": `+container("[]", `"Read"`)), `"key": "`+secret+`"`) + gap()
}

func drawTOML(t *rapid.T) (config string) {
	for _, part := range []string{
		"# why\n", "key = '" + secret + "'\n", "text = '''\n[hooks.state.\"a\"]\n'''\n", "list = [\n[1],\n]\n\n",
		"[hooks.state]\n", "[hooks.state.'b:stop:0:0'] # mine\n\ttrusted_hash = 'x'\n", "\n", "# last\n",
	} {
		if rapid.Bool().Draw(t, "has") {
			config += part
		}
	}
	return config
}

// drawSettings puts at path nothing, a blank file or settings, themselves or behind a link.
func (m *testHome) drawSettings(t *rapid.T, path string) {
	draw := map[string]func(*rapid.T) string{".json": drawJSON, ".toml": drawTOML}[filepath.Ext(path)]
	kind := rapid.IntRange(0, 9).Draw(t, "kind")
	if draw == nil || kind == 9 {
		return
	}
	content := draw(t)
	if kind == 8 {
		content = rapid.SampledFrom([]string{"", "\n"}).Draw(t, "blank")
	}
	if rapid.Bool().Draw(t, "no final newline") {
		content = strings.TrimSuffix(content, "\n")
	}
	if rapid.Bool().Draw(t, "CRLF") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	content = rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "BOM") + content
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	if rapid.Bool().Draw(t, "link") {
		m.must(os.Symlink(path+".dotfile", path))
		path += ".dotfile"
	}
	m.must(os.WriteFile(path, []byte(content), rapid.SampledFrom([]fs.FileMode{0o600, 0o644, 0o700}).Draw(t, "mode")))
}

func drawTestHome(t *rapid.T, dir string) *testHome {
	home, _ := os.MkdirTemp(dir, "")
	m := newTestHome(t, home, rapid.SampledFrom(registry.Names()).Draw(t, "agent"), rapid.Bool().Draw(t, "project"))
	for _, path := range m.paths {
		m.drawSettings(t, path)
	}
	return m
}

func TestUninstallRestoresTheSameBytes(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Property(t, func(t *rapid.T) {
		m := drawTestHome(t, dir)
		before := m.tree()
		if rapid.Bool().Draw(t, "older install") {
			older := m.Target
			older.Site.Hook = append([]string{"/older/reanchor"}, m.Site.Hook[1:]...)
			m.apply(older.Install())
		}
		m.apply(m.Install())
		if hooks := m.read(m.paths[0]); !strings.Contains(hooks, m.Site.Hook[0]) || strings.Contains(hooks, "/older/") {
			t.Fatalf("installed:\n%s", hooks)
		}
		if m.apply(m.Install()) > 0 || strings.Contains(m.read(m.receiptPath()), secret) {
			t.Fatal("a second install changed something, or the receipt holds a secret")
		}
		m.apply(m.Uninstall())
		if diff := cmp.Diff(before, m.tree()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Property(t, func(t *rapid.T) {
		m := drawTestHome(t, dir)
		path := m.paths[0]
		if filepath.Ext(path) != ".json" {
			return
		}
		original, _ := os.ReadFile(path)
		m.apply(m.Install())
		edited, err := jsonc.Append(m.read(path), []string{"hooks", "SessionStart"}, agent.HandlerGroup{Hooks: []agent.Handler{{Command: "later"}}})
		m.must(err)
		// An agent's own menu puts a new hook in the group that is there.
		edited = strings.Replace(edited, `"timeout"`, `"a": 1}, {"command": "beside", "timeout"`, 1)
		m.must(os.WriteFile(path, []byte(edited), 0o600))
		m.apply(m.Uninstall())

		left := m.read(path)
		m.must(jsonc.Decode(left, &struct{}{}))
		for word, added := range map[string]int{"later": 1, "beside": 1, "mine": 0, "why": 0, "Read": 0, "Other": 0, secret: 0, "reanchor": 0} {
			if strings.Count(left, word) != strings.Count(string(original), word)+added {
				t.Fatalf("%q is miscounted in\n%s\nwhich was\n%s", word, left, original)
			}
		}
	})
}

func TestCodexKeepsTrustingAHookThatMovesUp(t *testing.T) {
	m := newTestHome(t, fixture.Dir(t), "codex", false)
	hooks, config := m.paths[0], m.paths[1]
	m.apply(m.Install())
	edited, err := jsonc.Append(m.read(hooks), []string{"hooks", "Stop"}, agent.HandlerGroup{Hooks: []agent.Handler{{Command: "later"}}})
	m.must(err)
	trust := func(place string) string {
		return "\n[hooks.state.\"" + hooks + ":stop:" + place + "\"]\ntrusted_hash = \"theirs\"\n"
	}
	fixture.Write(t, hooks, edited)
	fixture.Write(t, config, m.read(config)+trust("1:0"))
	if m.apply(m.Install()) > 0 {
		t.Error("a second install changed something")
	}
	m.apply(m.Uninstall())
	if got := m.read(config); got != trust("0:0") {
		t.Errorf("config.toml:\n%s", got)
	}
}

func TestProgramPrefersALinkOnThePath(t *testing.T) {
	dir := fixture.Dir(t)
	self, link := filepath.Join(dir, "cellar", "1.0", "reanchor"), filepath.Join(dir, "reanchor")
	fixture.Write(t, self, "")
	fixture.Write(t, filepath.Join(dir, "other", "reanchor"), "")
	fixture.Must(t, os.Symlink(self, link))
	for path, want := range map[string]string{dir + "/other:.:" + dir: link, dir + "/other": self, "": self} {
		if got := StablePath(self, path); got != want {
			t.Errorf("with PATH=%s: %s, want %s", path, got, want)
		}
	}
}
