package git

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

const (
	attributesFile = ".gitattributes"
	// maxNesting bounds macros that name macros, and configuration files that include others.
	maxNesting = 8
)

// Attributes tells which filter git's attribute files give to a path. It reads them itself, each when it is first
// needed, because a hook asks about many single paths and cannot start git for each.
type Attributes struct {
	repo Repo

	mu         sync.Mutex
	ignoreCase bool
	macros     map[string][]string
	// The rules of info/attributes outrank those of the directories, which outrank the user's and the system's.
	info, user []filterRule
	inDir      map[string][]filterRule // nil until the first question
}

// A filterRule is a line that sets or unsets the attribute "filter".
type filterRule struct {
	glob     string
	anchored bool   // the glob is for the whole path, and not for the last name
	driver   string // empty if the line unsets it
}

func (r Repo) Attributes() *Attributes { return &Attributes{repo: r} }

// attributes returns the same ones for each WithCache context.
func (r Repo) attributes(ctx context.Context) *Attributes {
	a, _ := cached(ctx, r.Root, func() (*Attributes, error) { return r.Attributes(), nil })
	return a
}

// Filter returns the name of the filter for a path from the root, or "". The filter need not be configured.
func (a *Attributes) Filter(file string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inDir == nil {
		a.readOuterFiles()
	}
	if driver, isDecided := a.match(a.info, file); isDecided {
		return driver
	}
	for dir := file; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		rules, isRead := a.inDir[dir]
		if !isRead {
			rules = a.parse(readAttributes(filepath.Join(a.repo.Root, dir, attributesFile)))
			a.inDir[dir] = rules
		}
		if driver, isDecided := a.match(rules, strings.TrimPrefix(file, dir+"/")); isDecided {
			return driver
		}
	}
	driver, _ := a.match(a.user, file)
	return driver
}

func (a *Attributes) InLFS(file string) bool { return a.Filter(file) == lfsDriver }

// MayEncrypt reports whether a path has a filter, other than those that are known to serve another purpose.
func (a *Attributes) MayEncrypt(file string) bool {
	return !slices.Contains([]string{"", lfsDriver, "annex", "nbstripout"}, a.Filter(file))
}

func (a *Attributes) readOuterFiles() {
	settings := Config{}
	for _, file := range a.repo.ConfigFiles() {
		settings.read(file, maxNesting)
	}
	home := os.Getenv("HOME")
	userFile := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "attributes")
	if named := settings.Get("core.attributesFile"); named != "" {
		userFile = pathFrom(a.repo.Root, strings.Replace(named, "~/", home+"/", 1))
	}
	user := readAttributes("/etc/gitattributes") + "\n" + readAttributes(userFile)
	top, info := readAttributes(filepath.Join(a.repo.Root, attributesFile)), ""
	if a.repo.CommonDir != "" {
		info = readAttributes(filepath.Join(a.repo.CommonDir, "info", "attributes"))
	}
	a.ignoreCase, a.macros = settings.isOn("core.ignoreCase"), map[string][]string{}
	a.addMacros(user + "\n" + top + "\n" + info)
	a.info, a.user, a.inDir = a.parse(info), a.parse(user), map[string][]filterRule{".": a.parse(top)}
}

// readAttributes returns "" for a file that git could not read either.
func readAttributes(name string) string {
	content, _ := textfile.Read(name, maxMetadata)
	return content
}

// addMacros keeps a definition that is already known, so that a submodule's cannot replace it.
func (a *Attributes) addMacros(content string) {
	for _, line := range slices.Backward(strings.Split(content, "\n")) {
		definition, isMacro := strings.CutPrefix(strings.TrimSpace(line), "[attr]")
		if fields := strings.Fields(definition); isMacro && len(fields) > 0 && a.macros[fields[0]] == nil {
			a.macros[fields[0]] = fields[1:]
		}
	}
}

func (a *Attributes) parse(content string) (rules []filterRule) {
	a.addMacros(content)
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line == "" || text.HasAnyPrefix(line, "#", "!", "[attr]") {
			continue
		}
		written := strings.Fields(line)[0]
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			written = quoted
		}
		driver, isDecided := a.driverIn(strings.Fields(line[len(written):]), maxNesting)
		if !isDecided {
			continue
		}
		glob := unquotePath(written)
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // It matches only what is inside.
		}
		withoutBraces := strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(glob, "/"))
		rules = append(rules, filterRule{a.inCase(withoutBraces), strings.Contains(glob, "/"), driver})
	}
	return rules
}

// driverIn finds the last word that decides the filter, also through a macro.
func (a *Attributes) driverIn(words []string, depth int) (driver string, isDecided bool) {
	for _, word := range slices.Backward(words) {
		if name, value, _ := strings.Cut(word, "="); strings.TrimLeft(name, "-!") == "filter" {
			return value, true
		}
		if macro := a.macros[word]; macro != nil && depth > 0 {
			if driver, isDecided := a.driverIn(macro, depth-1); isDecided {
				return driver, true
			}
		}
	}
	return "", false
}

func (a *Attributes) match(rules []filterRule, file string) (driver string, isDecided bool) {
	for _, rule := range slices.Backward(rules) {
		name := a.inCase(file)
		if !rule.anchored {
			name = path.Base(name)
		}
		if doublestar.MatchUnvalidated(rule.glob, name) {
			return rule.driver, true
		}
	}
	return "", false
}

func (a *Attributes) inCase(s string) string {
	if a.ignoreCase {
		return text.LowerASCII(s)
	}
	return s
}
