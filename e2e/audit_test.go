package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/audit"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/testkit/fixture"
)

// instructionFiles returns files that some agent might load. MARK becomes a word unique to the file.
func instructionFiles() map[string]string {
	const described = "---\nname: NAME\ndescription: MARK\n"
	const skill = described + "---\nBODY\n"
	files := map[string]string{
		"~/.claude/CLAUDE.md": "MARK @~/personal.md",
		"CLAUDE.md": "MARK\n\nSee @docs/1.md and @docs/with\\ space.md#top but not `@docs/span.md`\n\n```\n@docs/fenced.md\n```\n\n" +
			"<!--\nBODY @docs/comment.md\n-->\n\n@../outside.md\n\n**@docs/bold.md**\n\nEnd with @docs/stop.md.\n\n@docs/crlf.md",
		"docs/crlf.md":                     "\ufeffMARK\r\n@after-crlf.md\r\n",
		".claude/rules/scoped.md":          "---\npaths:\n  - src/**\n---\nMARK",
		".claude/rules/scoped-crlf.md":     "---\r\npaths: src/**\r\n---\r\nMARK",
		".claude/rules/everywhere.md":      "---\npaths: \"**\"\n---\nMARK",
		".claude/skills/manual/SKILL.md":   described + "disable-model-invocation: true\n---\nBODY",
		".claude/skills/scoped/SKILL.md":   described + "paths: src/**\n---\nBODY",
		".agents/skills/manual2/SKILL.md":  described + "disable-model-invocation: true\n---\nBODY",
		".claude/settings.local.json":      `{"claudeMdExcludes": ["**/excluded.md"]}`,
		".codex/config.toml":               "developer_instructions = \"MARK\"\n",
		".claude/skills/loose/SKILL.md":    "---\nname: NAME\ndescription: Use when: MARK\n---\nBODY",
		".claude/skills/headless/SKILL.md": "MARK\n\nBODY",
	}
	for i := 1; i <= 6; i++ {
		files[fmt.Sprintf("docs/%d.md", i)] = fmt.Sprintf("MARK @%d.md @../CLAUDE.md", i+1)
	}
	for name := range strings.FieldsSeq(`~/personal.md ~/.claude/rules/own.md ~/.codex/AGENTS.md ../CLAUDE.md ../AGENTS.md ../outside.md
		CLAUDE.local.md .claude/CLAUDE.md AGENTS.md AGENTS.override.md GEMINI.md src/CLAUDE.md src/AGENTS.md .claude/rules/deep/plain.md
		.claude/rules/excluded.md .claude/rules/notes.txt docs/span.md docs/fenced.md docs/comment.md docs/bold.md docs/stop.md
		docs/after-crlf.md .agents/skills/bare/SKILL.md .claude/agents/bare.md`) {
		files[name] = "MARK"
	}
	files["docs/with space.md"] = "MARK"
	for name := range strings.FieldsSeq(`~/.claude/skills/a/SKILL.md .claude/skills/b/SKILL.md .claude/skills/group/c/SKILL.md
		~/.agents/skills/d/SKILL.md ~/.codex/skills/e/SKILL.md .agents/skills/f/SKILL.md .agents/skills/group/g/SKILL.md .codex/skills/h/SKILL.md
		.claude/commands/i.md ~/.claude/commands/group/j.md .claude/agents/k.md ~/.claude/agents/l.md`) {
		files[name] = skill
	}
	return files
}

// checkAudit checks that the audit lists the files named in testdata. On a real agent it also checks that the first
// request contains exactly those files.
func checkAudit(w *workspace, files map[string]string, dir, testdata string) {
	w.Helper()
	marks, paths := map[string]string{}, map[string]string{}
	for name, content := range files {
		id := fmt.Sprintf("f%dz", len(marks))
		path := w.resolve(name)
		marks[path], paths[name] = "mark-"+id, path
		w.write(path, strings.NewReplacer("MARK", marks[path], "NAME", id, "BODY", "never-loaded").Replace(content))
	}
	root := w.repo
	w.repo = w.resolve(dir)
	var report audit.Report
	w.must(json.Unmarshal([]byte(w.reanchor("audit", "--json", "--agent", w.agent.name).stdout), &report))
	listed := map[string]bool{}
	for _, item := range report.Agents[0].Items {
		path := strings.Replace(item.Path, "~", w.home, 1)
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		listed[path] = true
	}
	var names []string
	for name := range files {
		if listed[paths[name]] && !strings.HasSuffix(name, "MEMORY.md") { // That file's path contains the test's directory.
			names = append(names, name+"\n")
		}
	}
	slices.Sort(names)
	fixture.Golden(w, filepath.Join("testdata", testdata+"-"+w.agent.name+".txt"), strings.Join(names, ""))
	if !usingRealAgents() {
		return
	}

	w.model.Play(say("Done."))
	w.headless("Say hello.")
	request := string(w.requestWith("Say hello.").Body)
	for path, mark := range marks {
		// Codex's default model is given a skill's name without its description.
		name := "- " + strings.TrimPrefix(mark, "mark-") + ": "
		sent := strings.Contains(request, mark) || w.agent.name == codex.name && strings.Contains(request, name)
		if sent != listed[path] {
			w.Errorf("%s: listed %v, in the first request %v", path, listed[path], sent)
		}
	}
	w.expect("the first request", request).lacks("never-loaded")
}

func TestAuditListsWhatTheAgentLoads(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		files := instructionFiles()
		files["~/.claude/projects/"+strings.NewReplacer("/", "-", "_", "-", ".", "-").Replace(w.repo)+"/memory/MEMORY.md"] = "MARK"
		checkAudit(w, files, ".", "audit-root")
	})
}

func TestAuditFromASubdirectoryWithOnlyAgentsFiles(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const skill = "---\nname: NAME\ndescription: MARK\n---\nBODY"
		checkAudit(w, map[string]string{
			"~/.claude/CLAUDE.md": "MARK", "../AGENTS.md": "MARK", "AGENTS.md": "MARK @docs/above.md", "docs/above.md": "MARK",
			"src/AGENTS.md": "MARK @near.md\n" + strings.Repeat("filler\n", 5000), "src/near.md": "MARK", "src/.claude/AGENTS.md": "MARK",
			"src/app/AGENTS.md": "MARK @here.md", "src/app/here.md": "MARK", "src/app/deeper/AGENTS.md": "MARK", ".claude/rules/a.md": "MARK",
			".claude/skills/a/SKILL.md": skill, "src/.agents/skills/b/SKILL.md": skill, "../.claude/skills/c/SKILL.md": skill,
		}, "src/app", "audit-subdirectory")
	})
}

func TestAuditFixKeepsClaudeFromReadingSecrets(t *testing.T) {
	needsRealAgent(t, "TestDenyRulesThatCover", "TestScripts")
	w := agentWorkspace(t, claude)
	w.write(".context/config.yaml", "exclude: ['*.sqlite']\n")
	var reads []fakemodel.Reply
	for _, name := range []string{".env", "my (old) keys/tls.key", "web/node_modules/x/index.js", "data/users.sqlite", ".env.example"} {
		content := "kept-from-the-model"
		if name == ".env.example" {
			content = "free-to-read"
		}
		w.write(name, content)
		reads = append(reads, readFileCall(w, name))
	}
	w.reanchor("audit", "--fix", "--yes")

	w.model.Play(append(reads, say("Done."))...)
	w.headless("Read them.")
	w.expect("the last request", last(w.requests(fakemodel.Main)).Text()).has("free-to-read", "denied").lacks("kept-from-the-model")
}
