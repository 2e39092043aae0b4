package audit

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

const (
	bytesPerToken = 4
	method        = "UTF-8 bytes / 4"
)

func tokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

// A loader simulates what one agent loads when it starts.
type loader struct {
	*auditor
	agent    agent
	start    string // the agent's working directory
	settings []settingsFile
	seen     map[string]bool
	standing Standing
}

func newLoader(s *auditor, a agent, start string) *loader {
	return &loader{auditor: s, agent: a, start: start, seen: map[string]bool{}, standing: Standing{
		Agent: a.name, Items: []Item{}, Unmeasured: []Item{}, Later: []Item{},
		HasIgnoreFile: a.ignoreFile+a.denyFile != "" || len(a.alsoIgnores) > 0,
	}}
}

func (l *loader) load() Standing {
	l.settings = l.readSettings(l.agent.settings)
	l.standing.Unmeasured = append(l.standing.Unmeasured, slices.Concat(
		l.enabledItems(mcpServer, l.readSettings(l.agent.servers), l.servers),
		l.enabledItems(plugin, l.settings, func(s settings) map[string]server { return s.Plugins }))...)
	for _, from := range l.agent.loads {
		from = l.applySettings(from)
		room := cmp.Or(from.maxBytes, maxFile*maxFiles)
		for _, path := range l.find(from) {
			switch from.kind {
			case skill, subagent, command:
				l.addDescription(from.kind, path)
			default:
				room -= l.include(file{source: from, path: path, room: room})
			}
		}
	}
	l.loadNamedInSettings()
	l.standing.Over = l.report.Limit > 0 && l.standing.Tokens > l.report.Limit
	return l.standing
}

func (l *loader) add(item Item, bytes int) {
	item.Tokens = tokens(bytes)
	l.standing.Tokens += item.Tokens
	l.standing.Items = append(l.standing.Items, item)
}

func (l *loader) addDeferred(item Item, why string) {
	item.Note = why
	if !slices.Contains(l.standing.Later, item) {
		l.standing.Later = append(l.standing.Later, item)
	}
}

// read returns a file's text, unless it was read before.
func (l *loader) read(kind, path string) (content string, ok bool) {
	resolved := realPath(path)
	if l.seen[resolved] {
		return "", false
	}
	if len(l.seen) >= maxFiles {
		l.addProblem("only the first %d of %s's files were counted", maxFiles, l.agent.name)
		return "", false
	}
	l.seen[resolved] = true
	if info, err := os.Stat(path); err == nil && info.Size() > maxFile {
		l.add(Item{Kind: kind, Path: l.display(path), Note: "too large to read, so its full size is counted"}, int(info.Size()))
		return "", false
	}
	content, err := textfile.Read(path, maxFile)
	if err != nil {
		l.addProblem("%v", err)
	}
	return content, strings.TrimSpace(content) != ""
}

// addDescription counts a file of which the model sees only the name and the description.
func (l *loader) addDescription(kind, path string) {
	content, ok := l.read(kind, path)
	if !ok {
		return
	}
	item := Item{Kind: kind, Path: l.display(path)}
	front, body := frontMatter(content)
	firstLine, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	name := strings.TrimSuffix(strings.TrimSuffix(path, "/SKILL.md"), ".md")
	switch description := front["description"] + front["when_to_use"]; {
	case l.agent.hidesManual && isTrue(front["disable-model-invocation"]):
		l.addDeferred(item, "only when you call it")
	case description == "" && (kind == subagent || !l.agent.richSkills):
		l.addDeferred(item, "it has no description")
	case kind == skill && l.agent.richSkills && !everyPath(cmp.Or(front[l.agent.scopeKey], "**")):
		l.addDeferred(item, "only for some paths")
	default:
		l.add(item, len(cmp.Or(front["name"], filepath.Base(name)))+len(cmp.Or(description, firstLine)))
	}
}

// A file is to be included in full, up to room bytes.
type file struct {
	source
	path       string
	room, hops int
}

// include counts a file and its imports, and returns the bytes counted for the file itself.
func (l *loader) include(f file) int {
	item := Item{Kind: f.kind, Path: l.display(f.path)}
	if l.excluded(f.path) {
		l.addDeferred(item, "excluded in the settings")
		return 0
	}
	content, ok := l.read(f.kind, f.path)
	if !ok {
		return 0
	}
	mentions := mentionsIn(content)
	l.checkReferences(f.path, mentions)
	front, body := frontMatter(content)
	if f.kind == rule {
		content = body
	}
	if l.agent.dropsComments {
		content = withoutComments(content)
	}
	kept := text.Head(firstLines(content, f.maxLines), f.room)
	switch why := l.agent.whyNotStanding(front); {
	case f.kind == rule && why == described:
		item.Note = "only its description"
		l.add(item, len(front["description"]))
		return 0
	case f.kind == rule && why != "":
		l.addDeferred(item, why)
		return 0
	case f.room <= 0:
		l.addDeferred(item, "over the agent's size limit")
		return 0
	case len(kept) < len(content):
		item.Note = "the agent cuts off the last " + text.Count(len(content)-len(kept), "byte")
	}
	l.add(item, len(kept))
	for _, m := range mentions {
		if m.kind == imported && l.agent.importHops > 0 && f.kind != memory {
			l.followImport(f, m)
		}
	}
	return len(kept)
}

func (l *loader) followImport(from file, m mention) {
	m.target = strings.TrimRight(m.target, l.agent.afterImport)
	path := l.absPath(filepath.Dir(from.path), m.target)
	info, err := os.Stat(path)
	if err != nil && meantAsFile(m.target) {
		l.addMissing(from.path, m)
	}
	if err != nil || !info.Mode().IsRegular() || l.seen[realPath(path)] {
		return
	}
	item := Item{Kind: imported, Path: l.display(path)}
	_, inside := relativeTo(l.dirs(l.agent.importsWithin)[0], path)
	approved := slices.ContainsFunc(l.settings, func(s settingsFile) bool { return s.Projects[l.Root].OutsideImports })
	switch {
	case from.hops >= l.agent.importHops:
		l.addDeferred(item, fmt.Sprintf("more than %d imports deep", l.agent.importHops))
	case !inside && !approved && from.at != agentHome:
		l.addDeferred(item, "outside the directory that the agent imports from without asking")
	default:
		l.include(file{source: source{kind: imported, at: from.at}, path: path, room: maxFile, hops: from.hops + 1})
	}
}

func (l *loader) excluded(path string) bool {
	return slices.ContainsFunc(l.settings, func(s settingsFile) bool {
		return slices.ContainsFunc(s.Excludes, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) })
	})
}

// loadNamedInSettings counts the instructions that the settings hold or list.
func (l *loader) loadNamedInSettings() {
	var developer, read settingsFile // For these, the last file that has the key wins.
	for _, s := range l.settings {
		if s.Developer != "" {
			developer = s
		}
		if s.Read != nil {
			read = s
		}
		for _, name := range s.Instructions {
			l.loadNamed(s.path, name, l.dirs(fromRepo))
		}
	}
	for _, name := range read.Read {
		l.loadNamed(read.path, name, l.dirs(workingDir))
	}
	if developer.path != "" {
		l.add(Item{Kind: instructions, Path: l.display(developer.path), Name: "developer_instructions"}, len(developer.Developer))
	}
}

func (l *loader) loadNamed(settingsPath, name string, dirs []string) {
	if address, err := url.Parse(name); err == nil && address.Host != "" {
		// Show only the host, because the rest of a URL may hold a token.
		l.standing.Unmeasured = append(l.standing.Unmeasured, Item{Kind: instructions, Name: address.Host, Path: l.display(settingsPath)})
		return
	}
	var found []string
	for _, dir := range dirs {
		path := l.absPath(dir, name)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path += "/**"
		}
		base, glob := doublestar.SplitPattern(path)
		found = append(found, l.glob(base, glob, doublestar.WithFilesOnly())...)
	}
	if _, inProject := relativeTo(l.Root, settingsPath); len(found) == 0 && inProject && !strings.ContainsAny(name, "*?[{") {
		l.addMissing(settingsPath, mention{kind: imported, target: name})
	}
	for _, path := range found {
		l.include(file{source: source{kind: instructions}, path: path, room: maxFile})
	}
}

// described is whyNotStanding's result for a rule that the model requests by its description.
const described = "described"

// whyNotStanding returns why a rule is not always loaded, or "".
func (a agent) whyNotStanding(front map[string]string) string {
	switch scope := front[a.scopeKey]; {
	case isTrue(front[a.alwaysKey]), a.alwaysKey == "" && everyPath(scope):
		return ""
	case scope != "":
		return "only for some paths"
	case a.alwaysKey != "" && front["description"] != "":
		return described
	case a.alwaysKey != "" || a.needsScope:
		return "only when you call it"
	}
	return ""
}

func everyPath(scope string) bool { return strings.TrimSpace(scope) == "**" }

func isTrue(value string) bool { return strings.EqualFold(value, "true") }

// firstLines returns all of s if n is 0.
func firstLines(s string, n int) string {
	if lines := strings.SplitAfterN(s, "\n", n+1); n > 0 && len(lines) > n {
		return strings.Join(lines[:n], "")
	}
	return s
}

func (l *loader) home() string {
	if dir := l.Getenv(l.agent.homeVariable); dir != "" {
		return filepath.Join(l.absPath(l.start, dir), l.agent.homeSuffix)
	}
	return filepath.Join(l.Home, l.agent.home)
}

func (l *loader) dirs(at place) []string {
	switch at {
	case agentHome:
		return []string{l.home()}
	case userHome:
		return []string{l.Home}
	case managed:
		return l.agent.managed
	case projectState:
		return []string{filepath.Join(l.home(), "projects", slug(l.Root))}
	case repoRoot:
		return []string{l.Root}
	case workingDir:
		return []string{l.start}
	case fromRepo:
		return dirsDownTo(l.Root, l.start)
	default:
		return dirsDownTo("/", l.start)
	}
}

func dirsDownTo(top, dir string) []string {
	if dir == top || dir == filepath.Dir(dir) {
		return []string{dir}
	}
	return append(dirsDownTo(top, filepath.Dir(dir)), dir)
}

func slug(path string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, path)
}

func (l *loader) inUse() bool {
	for _, marker := range l.agent.markers {
		for _, dir := range l.dirs(marker.at) {
			if slices.ContainsFunc(marker.globs, func(glob string) bool { return len(l.glob(dir, glob)) > 0 }) {
				return true
			}
		}
	}
	return false
}

// find returns the files of a source that have not been loaded yet.
func (l *loader) find(from source) (found []string) {
	for _, dir := range l.dirs(from.at) {
		var here []string
		for _, glob := range from.globs {
			here = append(here, l.glob(dir, glob, doublestar.WithFilesOnly())...)
		}
		if from.firstOnly {
			here = here[:min(1, len(here))]
		}
		found = append(found, slices.DeleteFunc(here, func(path string) bool { return l.seen[realPath(path)] })...)
	}
	if len(found) == 0 && from.orElse != nil {
		return l.find(*from.orElse)
	}
	return found
}
