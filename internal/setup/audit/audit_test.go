package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/config"
	"reanchor/internal/testkit/fixture"
)

func newOptions(t *testing.T, agent string, files map[string]string) Options {
	dir := fixture.Dir(t)
	s := Options{Dir: dir + "/repo", Root: dir + "/repo", Home: dir + "/home", Agent: agent, Config: config.Default()}
	s.Getenv = func(string) string { return "" }
	for name, content := range files {
		fixture.Write(t, filepath.Join(s.Root, strings.Replace(name, "~", "../home", 1)), strings.ReplaceAll(content, "ROOT", s.Root))
	}
	return s
}

func run(t *testing.T, s Options) Report {
	report, err := Run(s)
	fixture.Must(t, err)
	return report
}

func TestWhatEachAgentLoads(t *testing.T) {
	const described = "---\ndescription: twelve bytes\n---\nA body that is a good deal longer.\n"
	for agent, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"claude": {map[string]string{
			"~/.claude.json":          `{"mcpServers": {"own": {}}, "projects": {"ROOT": {"mcpServers": {"local": {}}}, "/other": {"mcpServers": {"far": {}}}}}`,
			".mcp.json":               `{"mcpServers": {"shared": {}, "off": {}}}`,
			"~/.claude/settings.json": `{"enabledPlugins": {"a@m": true, "b@m": true}}`,
			".claude/settings.json":   `{"disabledMcpjsonServers": ["off"], "enabledPlugins": {"b@m": false}}`,
			"CLAUDE.md":               "(see @a.md).", "a.md": "yes",
		}, "CLAUDE.md=3 a.md=1 ?local ?own ?shared ?a@m"},
		"codex": {map[string]string{
			"~/.codex/config.toml": "project_doc_fallback_filenames = ['TEAM.md']\nproject_doc_max_bytes = 8\n[mcp_servers.db]\n[mcp_servers.off]\nenabled = false\n",
			"TEAM.md":              strings.Repeat("x", 99),
		}, "TEAM.md=2 ?db"},
		"gemini": {map[string]string{
			".gemini/settings.json": `{"context": {"fileName": "AGENTS.md"}, /* c */ "mcp": {"allowed": ["db"]}, "mcpServers": {"db": {}}}`,
			"AGENTS.md":             "@./a.md", "a.md": "@./AGENTS.md", "GEMINI.md": "no", ".agents/skills/s/SKILL.md": described,
		}, "AGENTS.md=2 a.md=3 .agents/skills/s/SKILL.md=4 ?db"},
		"opencode": {map[string]string{
			"opencode.jsonc":      `{"instructions": ["docs/*.md", "https://me:pw@example.com/a?key=1"], "mcp": {"db": {}, "off": {"enabled": false}},}`,
			"~/.claude/CLAUDE.md": "own", "AGENTS.md": "@x.md", "x.md": "no", "CLAUDE.md": "no", "docs/a.md": "yes",
		}, "~/.claude/CLAUDE.md=1 AGENTS.md=2 docs/a.md=1 ?db ?example.com"},
		"cline": {map[string]string{".clinerules/a.md": "yes", ".clinerules/b.md": "\ufeff---\r\nPaths: [src/**]\r\n---\r\nno"}, ".clinerules/a.md=1"},
		"aider": {map[string]string{"~/.aider.conf.yml": "read: [no.md]", ".aider.conf.yml": "read: a.md", "a.md": "yes", "no.md": "no"}, "a.md=1"},
		"cursor": {map[string]string{
			".cursor/rules/a.mdc": "---\nglobs: *.go\nalwaysApply: true\n---\nyes", ".cursor/rules/b.mdc": "---\nglobs: *.go\n---\nno",
			".cursor/rules/c.mdc": described, ".cursor/rules/d.mdc": "no",
		}, ".cursor/rules/a.mdc=1 .cursor/rules/c.mdc=3"},
		"copilot": {map[string]string{
			".github/instructions/a.instructions.md": "---\napplyTo: '**'\n---\nyes", ".github/instructions/b.instructions.md": "no",
		}, ".github/instructions/a.instructions.md=1"},
	} {
		report := run(t, newOptions(t, agent, c.files))
		got := report.Problems
		for _, item := range report.Agents[0].Items {
			got = append(got, fmt.Sprint(item.Path, "=", item.Tokens))
		}
		for _, item := range report.Agents[0].Unmeasured {
			got = append(got, "?"+item.Name)
		}
		if diff := cmp.Diff(strings.Fields(c.want), got); diff != "" {
			t.Errorf("%s: %s", agent, diff)
		}
	}
}

func TestMissingReferences(t *testing.T) {
	const dead = "@gone.md [a](docs/gone%20by.md#top) `src/gone.go:12`\n[b]: docs/old.md\n`src/old/`\n"
	const fine = "@alice @types/node me@example.md [a](https://example.com/a.md) [b](#top) [c](/src/a.go) [d](mailto:a@example.com) f[i](x)\n" +
		"`origin/main` `net/http` `src/*.go` `src/NAME-<n>.go` `src/pkg.Func` `gone.go` `github.com/a/b.go` `src/built.js` `src/deep.go` `src/a.go:3`\n" +
		"Create `src/new.go`.\n```\n@fenced.md `src/fenced.go`\n```\n<!-- @comment.md -->\n`@span.md` `[a](span.md)` @.env\n"
	report := run(t, newOptions(t, "", map[string]string{
		"CLAUDE.md": dead + fine, ".github/copilot-instructions.md": "x", "src/a.go": "", "lib/src/deep.go": "", ".gitignore": "built.js",
		".env": "@hunter2.txt `src/hunter2.go`", "~/.claude/CLAUDE.md": "`src/elsewhere.go`",
	}))
	want := []Reference{
		{"CLAUDE.md", 1, link, "docs/gone by.md"}, {"CLAUDE.md", 1, quoted, "src/gone.go"}, {"CLAUDE.md", 2, link, "docs/old.md"},
		{"CLAUDE.md", 3, quoted, "src/old/"}, {"CLAUDE.md", 1, imported, "gone.md"},
	}
	if diff := cmp.Diff(want, report.Missing); diff != "" {
		t.Error(diff)
	}
}

func TestDenyRulesThatCover(t *testing.T) {
	for rule, covers := range map[string]bool{
		"Read(./a/.env)": true, "Read(/a/**)": true, "Read(.env)": true, "Read(//**/.env)": true, "Read(/ROOT/a/.env)": true, "Read": true,
		"Edit(.env)": false, "Read(./.env)": false, "Read(~/a/.env)": false, "Read(//a/.env)": false,
	} {
		files := map[string]string{"a/.env": "", ".claude/settings.json": `{"permissions": {"deny": ["` + rule + `"]}}`}
		report := run(t, newOptions(t, "claude", files))
		if (len(report.Uncovered) == 0) != covers {
			t.Errorf("%s: got uncovered paths %v, want covered = %v", rule, report.Uncovered, covers)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	s := newOptions(t, "claude", map[string]string{".claude/rules/a.md": "x", ".env": "", "a/b/c/.env": ""})
	for _, name := range []string{"x", "y"} {
		fixture.Must(t, os.Symlink(".", s.Root+"/.claude/rules/"+name))
	}
	if report := run(t, s); len(report.Agents[0].Items) != 1 || len(report.Problems) != 0 {
		t.Errorf("through a loop of links: %+v", report)
	}
	if tree := walk(s.Root, s.Config, 4); !tree.truncated || len(tree.sensitive) != 1 {
		t.Errorf("past the limit: %+v", tree)
	}
}
