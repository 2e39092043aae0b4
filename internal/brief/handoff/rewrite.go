package handoff

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// The size of a handoff.
const (
	maxLines      = 80
	maxTokens     = 1000
	bytesPerToken = 4
)

func measure(content string) (lines, tokens int) {
	return strings.Count(strings.TrimRight(content, "\n"), "\n") + 1, (len(content) + bytesPerToken - 1) / bytesPerToken
}

func fits(content string) bool {
	lines, tokens := measure(content)
	return lines <= maxLines && tokens <= maxTokens
}

// update is what we have to say. Each section has its most important item first.
type update struct {
	updated                        time.Time
	branch, commit, name, pressure string
	items                          map[string][]string
	// noted are the words of the run's notes and to-do list, which settle an earlier item that has the same.
	noted []string
}

// rewrite replaces our lines in a document. It leaves out as many of the new ones as it takes to fit.
func rewrite(old document, a update) (content string, omitted int) {
	d, generated := old.splitGenerated()
	d.setFront(old, a)
	items := a.withInherited(old, generated)
	for _, name := range sectionNames() {
		if d.sectionIndex(name) < 0 {
			d.sections = append(d.sections, section{name: name, heading: "## " + name})
		}
		manual := d.items(name)
		items[name] = slices.DeleteFunc(items[name], func(words string) bool {
			// What a person deleted, reworded or moved does not come back.
			removed := old.stamp.has(name, words) && !slices.Contains(generated[name], words)
			if removed {
				d.stamp.hashes = append(d.stamp.hashes, itemHash(name, words))
			}
			return removed || slices.ContainsFunc(manual, func(i item) bool { return trimCheckbox(i.words) == trimCheckbox(words) })
		})
	}
	// Where no cut can make the file fit, each section still gets its first item.
	floor := 0
	if !fits(d.render(nil, 0)) {
		floor = 1
	}
	for {
		content = d.render(items, omitted)
		name := sectionToCut(items, floor)
		switch {
		case fits(content) || name == "" && floor > 0:
			return content, omitted
		case name == "":
			return d.render(nil, 0), omitted
		}
		items[name], omitted = items[name][:len(items[name])-1], omitted+1
	}
}

// withInherited adds the earlier items that no disk can give back, while the work is on the same branch:
// decisions, and the open steps unless the run has notes of its own.
func (a update) withInherited(old document, generated map[string][]string) map[string][]string {
	items := map[string][]string{}
	for _, name := range sectionNames() {
		items[name] = slices.Clone(a.items[name])
		if old.value(keyBranch) != a.branch || name == done || name == keyFiles || name != decisions && len(a.noted) > 0 {
			continue
		}
		for _, words := range generated[name] {
			label, rest := cutLabel(trimCheckbox(words))
			observed := slices.Contains([]string{labelFailing, labelUnanswered, labelDiff, labelUnread, labelCut}, label)
			superseded := a.name != "" && slices.Contains([]string{labelObjective, labelRequest, labelRule}, label)
			if !observed && !superseded && !slices.Contains(a.noted, rest) && !slices.Contains(items[name], words) {
				items[name] = append(items[name], words)
			}
		}
	}
	return items
}

// sectionToCut is the section to cut next. What git can tell again goes sooner.
func sectionToCut(items map[string][]string, floor int) (found string) {
	most := 0
	for _, name := range slices.Sorted(maps.Keys(items)) {
		size := len(strings.Join(items[name], "\n"))
		if name == done || name == keyFiles {
			size += size / 2
		}
		if len(items[name]) > floor && size >= most {
			found, most = name, size
		}
	}
	return found
}
