package git

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// Config holds the values of each key of git's configuration, in the order that they were added.
type Config map[string][]string

// ConfigFiles lists the user's configuration files and then, unless r is zero, the repository's.
func (r Repo) ConfigFiles() []string {
	home := os.Getenv("HOME")
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	files := []string{filepath.Join(configHome, "git", "config"), filepath.Join(home, ".gitconfig")}
	if file := os.Getenv("GIT_CONFIG_GLOBAL"); file != "" {
		files = []string{file}
	}
	if r.Root != "" {
		files = append(files, filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree"))
	}
	return files
}

// Parse adds the settings of one file, up to any syntax error. It calls include for each included path.
func (c Config) Parse(text string, include func(path string)) {
	parsed := config.New()
	_ = config.NewDecoder(strings.NewReader(text)).Decode(parsed)
	for _, section := range parsed.Sections {
		for _, option := range section.Options {
			c.Add(section.Name+"."+option.Key, option.Value)
			if section.IsName("include") {
				include(strings.Replace(option.Value, "~/", os.Getenv("HOME")+"/", 1))
			}
		}
		for _, sub := range section.Subsections {
			for _, option := range sub.Options {
				c.Add(section.Name+"."+sub.Name+"."+option.Key, option.Value)
			}
		}
	}
}

func (c Config) Add(key, value string) { c[configKey(key)] = append(c.Values(key), value) }

func (c Config) Values(key string) []string { return c[configKey(key)] }

// Get returns the last value of key, or "".
func (c Config) Get(key string) string {
	if values := c.Values(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// configKey lowers the case of all but the subsection.
func configKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return key
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}
