package audit

const (
	instructions = "instructions"
	imported     = "import"
	rule         = "rule"
	memory       = "memory"
	skill        = "skill"
	subagent     = "subagent"
	command      = "command"
	mcpServer    = "MCP server"
	plugin       = "plugin"
)

// A place is the directories in which an agent looks, outermost first.
type place int

const (
	agentHome          place = iota // the agent's own directory in the user's home
	userHome                        // the user's home
	managed                         // where an administrator puts the agent's files
	projectState                    // what the agent keeps on this repository in its home
	repoRoot                        // the top of the worktree
	workingDir                      // where the agent starts
	fromRepo                        // each directory from the top of the worktree to the working one
	fromFilesystemRoot              // each directory from / to the working one
)

// A source is where an agent finds files of one kind.
type source struct {
	kind         string
	at           place
	globs        []string
	firstOnly    bool    // take one file in a directory
	configurable bool    // the settings can replace the globs or add to them
	maxBytes     int     // for all the files together
	maxLines     int     // for each file
	orElse       *source // applies if nothing is found
}

func in(at place, kind string, globs ...string) source {
	return source{kind: kind, at: at, globs: globs}
}

func files(at place, globs ...string) source { return in(at, "", globs...) }

func (s source) or(other source) source {
	s.orElse = &other
	return s
}

// An agent describes which files one agent loads, and how.
type agent struct {
	name string
	// home is relative to the user's home. If homeVariable is set, homeSuffix in that directory is used.
	home, homeVariable, homeSuffix string
	managed                        []string
	// markers are the files that show that the agent is in use.
	markers []source
	loads   []source
	// settings change what is loaded, and a later file wins. servers declare MCP servers.
	settings, servers []source
	// strictJSON means that the agent ignores a whole file that has a comment.
	strictJSON bool
	// importHops is how deep @path imports are followed. A project's must stay within importsWithin.
	importHops    int
	importsWithin place
	dropsComments bool
	// scopeKey is the front matter key that limits a rule to some paths. A rule is always loaded only if
	// alwaysKey, when set, is true, and with needsScope only if its scope is every path.
	scopeKey, alwaysKey string
	needsScope          bool
	// afterImport is the punctuation that the agent trims from the end of an import.
	afterImport string
	// hidesManual honours disable-model-invocation. With richSkills, a skill can have a scope, and its first
	// line is its default description.
	hidesManual, richSkills bool
	// ignoreFile is the one to write, in the syntax of .gitignore; alsoIgnores are only read.
	// denyFile holds permissions.deny.
	ignoreFile, denyFile string
	alsoIgnores          []string
}

const skills = "skills/*/SKILL.md"

func agents() []agent {
	claudeSettings := []source{files(agentHome, "settings.json"), files(workingDir, ".claude/settings.json", ".claude/settings.local.json")}
	claudeState := files(agentHome, ".claude.json").or(files(userHome, ".claude.json"))
	codexSettings := []source{files(agentHome, "config.toml"), files(fromRepo, ".codex/config.toml")}
	codexFiles := []string{"AGENTS.override.md", "AGENTS.md"}
	geminiSettings := []source{files(agentHome, "settings.json"), files(workingDir, ".gemini/settings.json")}
	const opencodeFile = "opencode.{json,jsonc}"
	opencodeSettings := []source{files(agentHome, opencodeFile), files(fromRepo, opencodeFile, ".opencode/"+opencodeFile)}
	return []agent{{
		name: "claude", home: ".claude", homeVariable: "CLAUDE_CONFIG_DIR",
		managed: []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode"},
		markers: []source{files(agentHome, "."), files(fromRepo, ".claude", "CLAUDE.md", "CLAUDE.local.md", ".mcp.json")},
		loads: []source{
			in(managed, instructions, "CLAUDE.md"),
			in(agentHome, instructions, "CLAUDE.md"),
			in(agentHome, rule, "rules/**/*.md"),
			in(fromFilesystemRoot, instructions, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md").
				or(in(fromFilesystemRoot, instructions, "AGENTS.md", ".claude/AGENTS.md")),
			in(fromFilesystemRoot, rule, ".claude/rules/**/*.md"),
			{kind: memory, at: projectState, globs: []string{"memory/MEMORY.md"}, maxLines: 200, maxBytes: 25_000},
			in(agentHome, skill, skills), in(fromRepo, skill, ".claude/"+skills),
			in(agentHome, command, "commands/**/*.md"), in(fromRepo, command, ".claude/commands/**/*.md"),
			in(agentHome, subagent, "agents/**/*.md"), in(fromRepo, subagent, ".claude/agents/**/*.md"),
		},
		settings: append(claudeSettings, claudeState), servers: []source{claudeState, files(fromFilesystemRoot, ".mcp.json")},
		importHops: 4, afterImport: ".,;:!?)]}", importsWithin: workingDir, dropsComments: true,
		scopeKey: "paths", hidesManual: true, richSkills: true, denyFile: ".claude/settings.json", strictJSON: true,
	}, {
		name: "codex", home: ".codex", homeVariable: "CODEX_HOME", managed: []string{"/etc/codex"},
		markers: []source{files(agentHome, "."), files(fromRepo, ".codex", "AGENTS.md", "AGENTS.override.md")},
		loads: []source{
			{kind: instructions, at: agentHome, globs: codexFiles, firstOnly: true},
			{kind: instructions, at: fromRepo, globs: codexFiles, firstOnly: true, configurable: true, maxBytes: 32 << 10},
			in(managed, skill, "skills/**/SKILL.md"), in(agentHome, skill, "skills/[!.]*/**/SKILL.md"),
			in(userHome, skill, ".agents/skills/**/SKILL.md"), in(fromRepo, skill, ".{agents,codex}/skills/**/SKILL.md"),
		},
		settings: codexSettings, servers: codexSettings,
	}, {
		name: "gemini", home: ".gemini", homeVariable: "GEMINI_CLI_HOME", homeSuffix: ".gemini",
		markers: []source{files(agentHome, "."), files(fromRepo, ".gemini", "GEMINI.md", ".geminiignore")},
		loads: []source{
			{kind: instructions, at: agentHome, globs: []string{"GEMINI.md"}, configurable: true},
			in(agentHome, instructions, "extensions/*/GEMINI.md"),
			{kind: instructions, at: fromRepo, globs: []string{"GEMINI.md"}, configurable: true},
			in(agentHome, skill, skills, "extensions/*/"+skills), in(userHome, skill, ".agents/"+skills),
			in(workingDir, skill, ".{gemini,agents}/"+skills),
			in(agentHome, subagent, "agents/*.md"), in(workingDir, subagent, ".gemini/agents/*.md"),
		},
		settings: geminiSettings, servers: append(geminiSettings, files(agentHome, "extensions/*/gemini-extension.json")),
		importHops: 5, importsWithin: repoRoot,
		ignoreFile: ".geminiignore", alsoIgnores: []string{".gitignore"},
	}, {
		name: "opencode", home: ".config/opencode", homeVariable: "XDG_CONFIG_HOME", homeSuffix: "opencode",
		markers: []source{files(agentHome, "."), files(fromRepo, ".opencode", opencodeFile)},
		loads: []source{
			in(agentHome, instructions, "AGENTS.md").or(in(userHome, instructions, ".claude/CLAUDE.md")),
			in(fromRepo, instructions, "AGENTS.md").or(in(fromRepo, instructions, "CLAUDE.md").or(in(fromRepo, instructions, "CONTEXT.md"))),
			in(agentHome, skill, skills), in(userHome, skill, ".{claude,agents}/"+skills), in(fromRepo, skill, ".{opencode,claude,agents}/"+skills),
			in(agentHome, subagent, "{agent,agents}/**/*.md"), in(fromRepo, subagent, ".opencode/{agent,agents}/**/*.md"),
		},
		settings: opencodeSettings, servers: opencodeSettings,
		alsoIgnores: []string{".gitignore", ".ignore"},
	}, {
		name: "cline", home: ".cline", homeVariable: "CLINE_DIR",
		markers: []source{files(repoRoot, ".cline", ".clinerules", ".clineignore")},
		loads: []source{
			in(userHome, instructions, ".agents/AGENTS.md"), in(userHome, rule, "Documents/Cline/Rules/**/*.{md,txt}"),
			in(repoRoot, instructions, "AGENTS.md"),
			in(repoRoot, rule, ".clinerules", ".clinerules/*.{md,txt}", ".cline/rules/*.{md,txt}", ".cursorrules", ".windsurfrules"),
			in(agentHome, skill, skills), in(repoRoot, skill, ".{cline,clinerules,claude}/"+skills),
		},
		servers:  []source{files(agentHome, "data/settings/cline_mcp_settings.json")},
		scopeKey: "paths", ignoreFile: ".clineignore",
	}, {
		name:       "aider",
		markers:    []source{files(fromRepo, ".aider.conf.yml", ".aiderignore", ".aider.chat.history.md")},
		settings:   []source{files(userHome, ".aider.conf.yml"), files(repoRoot, ".aider.conf.yml"), files(workingDir, ".aider.conf.yml")},
		ignoreFile: ".aiderignore",
	}, {
		name: "cursor", home: ".cursor",
		markers: []source{files(repoRoot, ".cursor", ".cursorrules", ".cursorignore")},
		loads: []source{
			in(repoRoot, instructions, "AGENTS.md", ".cursorrules"), in(repoRoot, rule, ".cursor/rules/**/*.mdc"),
			in(agentHome, skill, skills), in(repoRoot, skill, ".{cursor,agents}/"+skills), in(repoRoot, subagent, ".{cursor,claude}/agents/*.md"),
		},
		servers:  []source{files(agentHome, "mcp.json"), files(repoRoot, ".cursor/mcp.json")},
		scopeKey: "globs", alwaysKey: "alwaysapply", hidesManual: true, ignoreFile: ".cursorignore",
	}, {
		name: "copilot", home: ".copilot", homeVariable: "COPILOT_HOME",
		markers: []source{files(repoRoot, ".github/{copilot-instructions.md,instructions,skills,agents}")},
		loads: []source{
			in(agentHome, instructions, "copilot-instructions.md"), in(agentHome, rule, "instructions/**/*.instructions.md"),
			in(fromRepo, instructions, ".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
			in(fromRepo, rule, ".github/instructions/**/*.instructions.md"),
			in(agentHome, skill, skills), in(repoRoot, skill, ".{github,claude,agents}/"+skills),
			in(agentHome, subagent, "agents/*.md"), in(repoRoot, subagent, ".github/agents/*.md"),
		},
		servers:  []source{files(agentHome, "mcp-config.json"), files(repoRoot, ".mcp.json", ".github/mcp.json")},
		scopeKey: "applyto", needsScope: true, hidesManual: true,
	}}
}
