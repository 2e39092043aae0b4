package git

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/textfile"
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
// Hooks cannot afford to start git for this, and go-git's parser imports packages that slow every start.
func (c Config) Parse(content string, include func(path string)) {
	content = strings.ReplaceAll(content, "\r\n", "\n")
	var section string
	for ok := true; ok; {
		content = strings.TrimLeft(content, " \t\n")
		switch {
		case content == "":
			return
		case content[0] == '#' || content[0] == ';':
			_, content, _ = strings.Cut(content, "\n")
		case content[0] == '[':
			section, content, ok = cutSection(content[1:])
		default:
			var name, value string
			name, value, content, ok = cutSetting(content)
			if ok {
				c.Add(section+"."+name, value)
			}
			if ok && strings.EqualFold(section+"."+name, "include.path") {
				path, _ := fsutil.ExpandHome(value) // Without a home, the file is not found.
				include(path)
			}
		}
	}
}

// cutSection reads `name]` or `name "subsection"]`.
func cutSection(s string) (section, rest string, ok bool) {
	end := strings.IndexAny(s, "] \t\n")
	if end < 0 {
		return "", "", false
	}
	name, s := []byte(strings.ToLower(s[:end])), s[end:]
	if s, isQuoted := strings.CutPrefix(strings.TrimLeft(s, " \t"), `"`); isQuoted {
		for name = append(name, '.'); len(s) > 1 && s[0] != '"'; s = s[1:] {
			s = strings.TrimPrefix(s, `\`)
			name = append(name, s[0])
		}
		rest, ok = strings.CutPrefix(s, `"]`)
		return string(name), rest, ok
	}
	return string(name), s[1:], s[0] == ']'
}

// cutSetting reads `name = value`, or a name alone, whose value is "".
func cutSetting(s string) (name, value, rest string, ok bool) {
	end := strings.IndexAny(s, "= \t\n#;")
	if end < 0 {
		return s, "", "", true
	}
	name, s = s[:end], strings.TrimLeft(s[end:], " \t")
	s, hasValue := strings.CutPrefix(s, "=")
	value, rest, ok = cutValue(s)
	return name, value, rest, ok && name != "" && (hasValue || value == "")
}

// cutValue reads up to a comment or the end of the line. It drops the unquoted spaces at both ends.
func cutValue(s string) (value, rest string, ok bool) {
	var read []byte
	length, quoted := 0, false
	for ; s != "" && s[0] != '\n' && (quoted || s[0] != '#' && s[0] != ';'); s = s[1:] {
		switch c := s[0]; {
		case !quoted && (c == ' ' || c == '\t'):
			if length > 0 {
				read = append(read, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			read = append(read, c)
		case len(s) > 1:
			s = s[1:]
			if i := strings.IndexByte(`ntb"\`, s[0]); i >= 0 {
				read = append(read, "\n\t\b\"\\"[i])
			} else if s[0] != '\n' { // A backslash at the end of a line joins the next one.
				return "", "", false
			}
		}
		length = len(read)
	}
	return string(read[:length]), s, !quoted
}

// read adds the settings of a file, and of those that it includes down to a depth.
func (c Config) read(file string, depth int) {
	content, _ := textfile.Read(file, maxMetadata) // Git takes a missing file for an empty one.
	c.Parse(content, func(included string) {
		if depth > 0 {
			c.read(pathFrom(filepath.Dir(file), included), depth-1)
		}
	})
}

func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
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
