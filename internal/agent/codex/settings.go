package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"reanchor/internal/agent"
	"reanchor/internal/agent/argv"
	"reanchor/internal/sys/git"
	"reanchor/internal/text/textfile"
)

// systemDir holds an administrator's settings.
const systemDir = "/etc/codex"

// settings has the keys of a configuration or requirements file that keep our hooks from running.
type settings struct {
	Features struct {
		Hooks    *bool `toml:"hooks"`
		OldHooks *bool `toml:"codex_hooks"`
	}
	Hooks            *struct{}
	ManagedHooksOnly bool `toml:"allow_managed_hooks_only"`
	Projects         map[string]struct {
		Trust string `toml:"trust_level"`
	}
}

// readSettings ignores errors, because Codex reports an invalid file itself.
func readSettings(path string) (parsed settings) {
	document, _ := textfile.Read(path, maxHooksFile)
	_ = toml.Unmarshal([]byte(document), &parsed)
	return parsed
}

// homeDir returns the path under which Codex knows its home. It resolves symbolic links only in CODEX_HOME.
func homeDir(env []string) string {
	given := agent.Getenv(env, "CODEX_HOME")
	if resolved, err := filepath.EvalSymlinks(given); err == nil && given != "" {
		return resolved
	}
	return cmp.Or(given, filepath.Join(agent.Getenv(env, "HOME"), ".codex"))
}

func profilePath(env []string, name string) string {
	return filepath.Join(homeDir(env), name+".config.toml")
}

func (Adapter) CheckHookSettings(setup agent.Setup) error { return checkSettings(setup, systemDir) }

func checkSettings(setup agent.Setup, systemDir string) error {
	requirements := filepath.Join(systemDir, "requirements.toml")
	if readSettings(requirements).ManagedHooksOnly {
		return fmt.Errorf("allow_managed_hooks_only in %s allows only your administrator's hooks; ask them to remove it", requirements)
	}
	files := []string{filepath.Join(systemDir, "managed_config.toml"), requirements}
	if line := syntax().Parse(setup.Args); !enablesHooks(line) {
		files = slices.Concat([]string{filepath.Join(systemDir, "config.toml")}, personsFiles(setup, line), files)
	}
	for _, path := range slices.Backward(files) {
		features := readSettings(path).Features
		switch on := cmp.Or(features.Hooks, features.OldHooks); {
		case on == nil:
		case *on:
			return nil
		default:
			return fmt.Errorf("features.hooks in %s turns hooks off; set it to true", path)
		}
	}
	return nil
}

func enablesHooks(line argv.Line) bool {
	return slices.ContainsFunc(line.Values("--enable"), isHooksFeature) ||
		slices.ContainsFunc(line.Values("--config"), func(setting string) bool { return hooksFeatureValue(setting) == "true" })
}

// personsFiles lists the user's, the profile's and a trusted project's configuration, in rising order of precedence.
func personsFiles(setup agent.Setup, line argv.Line) []string {
	if line.Has("--ignore-user-config") {
		return nil
	}
	files, dir := []string{filepath.Join(homeDir(setup.Env), "config.toml")}, setup.Dir
	for _, name := range line.Values("--profile") {
		files = append(files, profilePath(setup.Env, name))
	}
	for _, chosen := range line.Values("--cd") {
		dir = filepath.Clean(agent.AbsPath(setup.Dir, chosen))
	}
	root := dir
	if found, err := git.Find(dir); err == nil {
		root = found.Root
	}
	projects := readSettings(files[0]).Projects
	var inProject []string
	for ; len(dir) >= len(root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if cmp.Or(projects[dir].Trust, projects[root].Trust, projects[mainCheckout(root)].Trust) == "trusted" {
			inProject = slices.Insert(inProject, 0, filepath.Join(dir, ".codex", "config.toml"))
		}
	}
	return append(files, inProject...)
}
