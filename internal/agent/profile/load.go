package profile

import (
	"embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text/textfile"
)

const maxFile = 64 << 10

//go:embed builtin/*.yaml
var builtin embed.FS

// Find returns the named profile, or nil if there is none. It prefers the trusted profile of the project at root,
// then the user's, then the built-in one.
func Find(name, root string) (p *Profile, warnings []string, err error) {
	name = strings.ToLower(name)
	for _, dir := range searchDirs(root) {
		for _, path := range config.ProfilesIn(dir) {
			if nameOf(path) != name {
				continue
			}
			data, err := textfile.Read(path, maxFile)
			if dir == config.ProjectProfiles(root) && !config.Trusted(path, data) {
				warnings = append(warnings, path+": a profile can add arguments and type, "+
					"and is ignored until you read the file and run `reanchor trust`")
				continue
			}
			var notes []string
			if err == nil {
				p, notes, err = Parse(name, data)
			}
			if err != nil {
				return nil, warnings, fmt.Errorf("%s: %w", path, err)
			}
			for _, note := range notes {
				warnings = append(warnings, path+": "+note)
			}
			return p, warnings, nil
		}
	}
	if data, missing := builtin.ReadFile("builtin/" + name + ".yaml"); missing == nil {
		p, _, err = Parse(name, string(data))
	}
	return p, warnings, err
}

// Parse parses a profile. The warnings name unknown keys.
func Parse(name, data string) (p *Profile, warnings []string, err error) {
	p = &Profile{Name: name}
	warnings, err = config.Decode(data, p)
	if err == nil {
		err = p.validate()
	}
	if err != nil {
		return nil, nil, err
	}
	return p, warnings, nil
}

// Names lists the profiles that are available in the project at root.
func Names(root string) (names []string) {
	entries, _ := builtin.ReadDir("builtin") // It is always there.
	for _, entry := range entries {
		names = append(names, nameOf(entry.Name()))
	}
	for _, dir := range searchDirs(root) {
		for _, path := range config.ProfilesIn(dir) {
			names = append(names, nameOf(path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func searchDirs(root string) []string {
	if user := config.UserDir(); user != "" {
		return []string{config.ProjectProfiles(root), filepath.Join(user, "profiles")}
	}
	return []string{config.ProjectProfiles(root)}
}

func nameOf(path string) string {
	return strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}
