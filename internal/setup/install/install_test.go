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
	hook := []string{"/new bin/reanchor", "hook", name, "--installed"}
	site := agent.InstallTarget{Hook: hook, Home: home, Getenv: func(string) string { return "" }}
	h := &testHome{TB: t}
	if inProject {
		site.Project = filepath.Join(home, "project")
		h.must(os.MkdirAll(site.Project, 0o700))
	}
	h.Target = Target{Name: name, Installer: adapter.(agent.Installer), Site: site, Receipts: filepath.Join(home, "receipts")}
	edits, err := h.edits()
	h.must(err)
	for _, edit := range edits {
		h.paths = append(h.paths, edit.Path)
	}
	return h
}

func (h *testHome) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *testHome) apply(plan Plan, err error) (changes int) {
	h.Helper()
	h.must(err)
	h.must(fsutil.ApplyChanges(plan.Changes))
	h.must(plan.Finish())
	return len(plan.Changes)
}

func (h *testHome) read(path string) string {
	data, err := os.ReadFile(path)
	h.must(err)
	return string(data)
}

// tree returns every file's mode and content.
func (h *testHome) tree() map[string]string {
	tree := map[string]string{}
	h.must(filepath.Walk(h.Site.Home, func(path string, info fs.FileInfo, err error) error {
		if data, _ := os.ReadFile(path); err == nil {
			tree[path] = info.Mode().String() + string(data)
		}
		return err
	}))
	return tree
}

// drawJSON generates settings with a random layout.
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
	permissions := container("{}", `"allow": `+container("[]", `"Read"`))
	return gap() + container("{}", `"hooks": `+events, `"permissions": `+permissions, `"key": "`+secret+`"`) + gap()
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

// drawSettings leaves path missing, or writes a blank file or settings there, possibly behind a symbolic link.
func (h *testHome) drawSettings(t *rapid.T, path string) {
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
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	if rapid.Bool().Draw(t, "link") {
		h.must(os.Symlink(path+".dotfile", path))
		path += ".dotfile"
	}
	h.must(os.WriteFile(path, []byte(content), rapid.SampledFrom([]fs.FileMode{0o600, 0o644, 0o700}).Draw(t, "mode")))
}

func drawTestHome(t *rapid.T, dir string) *testHome {
	home, _ := os.MkdirTemp(dir, "")
	h := newTestHome(t, home, rapid.SampledFrom(registry.Names()).Draw(t, "agent"), rapid.Bool().Draw(t, "project"))
	for _, path := range h.paths {
		h.drawSettings(t, path)
	}
	return h
}

func TestUninstallRestoresTheSameBytes(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Property(t, func(t *rapid.T) {
		h := drawTestHome(t, dir)
		before := h.tree()
		if rapid.Bool().Draw(t, "older install") {
			older := h.Target
			older.Site.Hook = append([]string{"/older/reanchor"}, h.Site.Hook[1:]...)
			h.apply(older.Install())
		}
		h.apply(h.Install())
		if hooks := h.read(h.paths[0]); !strings.Contains(hooks, h.Site.Hook[0]) || strings.Contains(hooks, "/older/") {
			t.Fatalf("installed:\n%s", hooks)
		}
		if h.apply(h.Install()) > 0 || strings.Contains(h.read(h.receiptPath()), secret) {
			t.Fatal("a second install changed something, or the receipt holds a secret")
		}
		h.apply(h.Uninstall())
		if diff := cmp.Diff(before, h.tree()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	dir := fixture.Dir(t)
	fixture.Property(t, func(t *rapid.T) {
		h := drawTestHome(t, dir)
		path := h.paths[0]
		if filepath.Ext(path) != ".json" {
			return
		}
		original, _ := os.ReadFile(path)
		h.apply(h.Install())
		edited, err := jsonc.Append(h.read(path), []string{"hooks", "SessionStart"}, agent.HandlerGroup{Hooks: []agent.Handler{{Command: "later"}}})
		h.must(err)
		// An agent's own menu adds a new hook to an existing group.
		edited = strings.Replace(edited, `"timeout"`, `"a": 1}, {"command": "beside", "timeout"`, 1)
		h.must(os.WriteFile(path, []byte(edited), 0o600))
		h.apply(h.Uninstall())

		left := h.read(path)
		h.must(jsonc.Decode(left, &struct{}{}))
		for word, added := range map[string]int{"later": 1, "beside": 1, "mine": 0, "why": 0, "Read": 0, "Other": 0, secret: 0, "reanchor": 0} {
			if strings.Count(left, word) != strings.Count(string(original), word)+added {
				t.Fatalf("wrong number of %q in\n%s\nwhich was\n%s", word, left, original)
			}
		}
	})
}

func TestCodexKeepsTrustingAHookThatMovesUp(t *testing.T) {
	h := newTestHome(t, fixture.Dir(t), "codex", false)
	hooks, config := h.paths[0], h.paths[1]
	h.apply(h.Install())
	edited, err := jsonc.Append(h.read(hooks), []string{"hooks", "Stop"}, agent.HandlerGroup{Hooks: []agent.Handler{{Command: "later"}}})
	h.must(err)
	trust := func(place string) string {
		return "\n[hooks.state.\"" + hooks + ":stop:" + place + "\"]\ntrusted_hash = \"theirs\"\n"
	}
	fixture.Write(t, hooks, edited)
	fixture.Write(t, config, h.read(config)+trust("1:0"))
	if h.apply(h.Install()) > 0 {
		t.Error("a second install changed something")
	}
	h.apply(h.Uninstall())
	if got := h.read(config); got != trust("0:0") {
		t.Errorf("config.toml:\n%s", got)
	}
}

func TestStablePathLeavesOutTheVersion(t *testing.T) {
	for versioned, stable := range map[string]string{
		"Cellar/reanchor/1.0":                   "opt/reanchor",
		"node_modules/.pnpm/p@1/node_modules/p": "node_modules/p",
		"global/.pnpm/p@1/node_modules/p":       "global/.pnpm/node_modules/p",
		"node_modules/.bun/p@1/node_modules/p":  "node_modules/.bun/node_modules/p",
	} {
		dir := fixture.Dir(t)
		self, link := filepath.Join(dir, versioned, "bin/reanchor"), filepath.Join(dir, stable)
		fixture.Write(t, self, "")
		fixture.Must(t, os.MkdirAll(filepath.Dir(link), 0o700))
		fixture.Must(t, os.Symlink(filepath.Join(dir, versioned), link))
		if got := StablePath(self, ""); got != link+"/bin/reanchor" {
			t.Errorf("%s: got %s, want it in %s", versioned, got, stable)
		}
	}
}

func TestStablePathPrefersALinkOnThePath(t *testing.T) {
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
