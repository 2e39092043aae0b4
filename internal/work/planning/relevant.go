package planning

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/text"
)

const (
	maxRelevant = 6
	maxLists    = 8    // task lists opened in search of an open task
	maxVisited  = 5000 // directory entries for one pattern
	maxTitle    = 160
)

type Document struct {
	Path     string `json:"path"`                // relative to the root, with slashes
	NextTask string `json:"next_task,omitempty"` // the title of its first open task, if it has one
}

// Relevant returns the few planning documents under root that concern the work, most relevant first. Without
// patterns it looks in the usual places. touched are the files that the run changed or read, absolute or
// relative to root. The caller must drop hidden documents.
func Relevant(root string, patterns, touched []string, branch string) []Document {
	opened, err := os.OpenRoot(root)
	if err != nil {
		return nil
	}
	defer opened.Close()
	if len(patterns) == 0 {
		patterns = []string{
			"docs/envisioning", "docs/features/*/{spec,plan,tasks}.md", "docs/migrations", "docs/architecture/decisions", "docs/sprints", "specs",
		}
	}
	all := find(opened.FS(), patterns)
	if len(all) == 0 {
		return nil
	}
	describe := func(name string) Document {
		list, _ := Read(filepath.Join(root, name)) // One that is too large is still worth naming.
		if open := list.Open(); len(open) > 0 {
			return Document{name, text.Short(open[0].Title, maxTitle)}
		}
		return Document{Path: name}
	}
	var documents []Document
	for _, name := range choose(all, relativeTo(root, touched), branch) {
		documents = append(documents, describe(name))
	}
	if slices.ContainsFunc(documents, func(d Document) bool { return isTaskList(d.Path) }) {
		return documents
	}
	for _, name := range latestTaskLists(opened.FS(), all) {
		if d := describe(name); d.NextTask != "" {
			return append(documents[:min(len(documents), maxRelevant-1)], d)
		}
	}
	return documents
}

func relativeTo(root string, paths []string) (inside []string) {
	for _, p := range paths {
		if relative, err := filepath.Rel(root, p); filepath.IsAbs(p) && err == nil {
			p = relative
		}
		if filepath.IsLocal(p) {
			inside = append(inside, filepath.ToSlash(filepath.Clean(p)))
		}
	}
	return inside
}

// choose ranks the documents by their names alone.
func choose(all, touched []string, branch string) (chosen []string) {
	isTouched, named := map[string]bool{}, map[string]bool{}
	for _, name := range touched {
		isTouched[name] = true
		if _, planned := slices.BinarySearch(all, name); planned {
			named[topic(name)] = true
			continue
		}
		for part := range strings.SplitSeq(strings.TrimSuffix(name, path.Ext(name)), "/") {
			named[phrase(part)] = true
		}
	}
	delete(named, "")
	branch, sprint := " "+phrase(branch)+" ", latestSprint(all)
	for _, isRelevant := range []func(name string) bool{
		func(name string) bool { return topic(name) != "" && strings.Contains(branch, " "+topic(name)+" ") },
		func(name string) bool { return isTouched[name] },
		func(name string) bool { return named[topic(name)] },
		func(name string) bool { return name == sprint },
	} {
		for _, name := range all {
			if len(chosen) < maxRelevant && isRelevant(name) && !slices.Contains(chosen, name) {
				chosen = append(chosen, name)
			}
		}
	}
	return chosen
}

func stem(name string) string {
	return strings.ToLower(strings.TrimSuffix(path.Base(name), path.Ext(name)))
}

func isTaskList(name string) bool {
	return slices.Contains([]string{"tasks", "todo", "checklist"}, stem(name))
}

// topic returns the feature that a document is about: its name, or its directory's if the name is generic.
func topic(name string) string {
	if isTaskList(name) || slices.Contains([]string{"spec", "plan", "design", "requirements"}, stem(name)) {
		return phrase(path.Base(path.Dir(name)))
	}
	if slices.Contains([]string{"readme", "index", "template", "main"}, stem(name)) {
		return ""
	}
	return phrase(stem(name))
}

// phrase returns a name's words without its numbers, so that 003-csv-import equals csv_import.
func phrase(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return strings.TrimFunc(w, unicode.IsDigit) == "" }), " ")
}

// latestSprint compares the numbers in the names, since a checkout gives every file the same time.
func latestSprint(all []string) (latest string) {
	for _, name := range all {
		if strings.Contains(strings.ToLower(name), "sprint") && slices.Compare(numbers(name), numbers(latest)) > 0 {
			latest = name
		}
	}
	return latest
}

func numbers(name string) (found []int) {
	for _, digits := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }) {
		n, _ := strconv.Atoi(digits)
		found = append(found, n)
	}
	return found
}

func latestTaskLists(tree fs.FS, all []string) []string {
	changed := map[string]time.Time{}
	lists := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !isTaskList(name) })
	for _, name := range lists {
		if info, err := fs.Stat(tree, name); err == nil {
			changed[name] = info.ModTime().Truncate(time.Minute)
		}
	}
	slices.SortFunc(lists, func(a, b string) int { return cmp.Or(changed[b].Compare(changed[a]), strings.Compare(b, a)) })
	return lists[:min(len(lists), maxLists)]
}

// find lists the documents that match a pattern or are in a directory that does.
func find(tree fs.FS, patterns []string) (found []string) {
	for _, pattern := range patterns {
		pattern = path.Clean(strings.TrimPrefix(filepath.ToSlash(pattern), "/"))
		base, _ := doublestar.SplitPattern(pattern + "/**")
		pattern = strings.ToLower(pattern)
		visited := 0
		_ = fs.WalkDir(tree, base, func(name string, entry fs.DirEntry, err error) error { // What cannot be read is not listed.
			visited++
			switch {
			case err != nil:
			case visited > maxVisited:
				return fs.SkipAll
			case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
				return fs.SkipDir
			case entry.Type().IsRegular() && matches(pattern, strings.ToLower(name)):
				found = append(found, name)
			}
			return nil
		})
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func matches(pattern, name string) bool {
	prose := slices.Contains([]string{".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc"}, path.Ext(name))
	return prose && (doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name))
}
