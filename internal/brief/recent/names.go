package recent

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/sys/shell"

	"reanchor/internal/agent"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

const maxNames = 200

// NameKind says how a name is shown.
type NameKind string

const (
	File      NameKind = "file"
	Symbol    NameKind = "symbol"
	Path      NameKind = "path"      // a directory, a branch, or a file that was only mentioned
	Reference NameKind = "reference" // a URL, a hash or a #number
)

// Name is a detail that the agent was using.
type Name struct {
	Kind NameKind `json:"kind"`
	Text string   `json:"text"`
	// File is where a symbol was used most, if that is known.
	File string `json:"file,omitempty"`
}

type usage struct {
	name   Name
	weight float64
	inFile map[string]float64
}

// worth favors a short name a little, because room is scarce.
func (u *usage) worth() float64 { return u.weight / math.Sqrt(float64(len(u.name.Text))) }

// names ranks the details in the calls. Each use counts 1 / (calls ago + 10), so that both use and recency matter.
func (p Place) names(calls []call, known string) (names []Name) {
	var all []*usage
	byText := map[string]*usage{}
	var files []string
	for _, c := range calls {
		files = append(files, c.files...)
	}
	ago := -1
	for _, c := range calls {
		if c.IsCall() {
			ago++
		}
		if c.wasMistake() {
			continue
		}
		weight, used := 1/float64(ago+10), p.namesIn(c, files)
		for _, name := range used {
			u := byText[name.Text]
			if u == nil {
				u = &usage{name: name, inFile: map[string]float64{}}
				all, byText[name.Text] = append(all, u), u
			}
			u.weight += weight
			if name.Kind == File {
				u.name.Kind = File
			}
			if name.File != "" {
				u.inFile[name.File] += weight
				if u.inFile[name.File] > u.inFile[u.name.File] {
					u.name.File = name.File
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *usage) int { return cmp.Compare(b.worth(), a.worth()) })
	for _, u := range all {
		if len(names) < maxNames && !strings.Contains(known, u.name.Text) {
			names = append(names, u.name)
		}
	}
	return names
}

// filesOf returns the files that a call reads or writes.
func (p Place) filesOf(c call) (files []string) {
	for _, path := range slices.Concat(c.Paths, c.facts.Writes, c.facts.Reads) {
		path = redact.Text(p.relative(path))
		if !c.wasMistake() && !slices.Contains(files, path) && (c.Kind != agent.ShellCall || isFile(path)) {
			files = append(files, path)
		}
	}
	return files
}

// namesIn puts a call's symbols under its file, if it has just one. allFiles completes a file that is named by its end.
func (p Place) namesIn(c call, allFiles []string) (names []Name) {
	files, details := slices.Clip(c.files), Details(c.Text)
	if c.Kind == agent.SubagentCall {
		details = Details(redact.Masked(c.Output, maxCallText))
	}
	ownFiles := len(files)
	for _, made := range Details(c.result) {
		if isReference(made) && !slices.Contains(details, made) {
			details = append(details, made)
		}
	}
	for _, detail := range details {
		name := Name{Kind: Symbol, Text: detail}
		switch {
		case isReference(detail):
			name.Kind = Reference
		case c.Kind != agent.ShellCall && mayBeProse(detail), detail == protocol.ItemInProgress, detail == p.Root, strings.HasSuffix(detail, "/reanchor"):
			continue
		case isPath(detail):
			name.Kind = Path
			if i := slices.IndexFunc(allFiles, func(file string) bool { return file == detail || strings.HasSuffix(file, "/"+detail) }); i >= 0 {
				if !slices.Contains(files, allFiles[i]) {
					files = append(files, allFiles[i])
				}
				continue
			}
		}
		names = append(names, name)
	}
	if (ownFiles == 1 || len(files) == 1) && c.changes != shell.ChangesGit {
		for i := range names {
			if names[i].Kind == Symbol {
				names[i].File = files[0]
			}
		}
	}
	for _, file := range slices.Backward(files) {
		names = slices.Insert(names, 0, Name{Kind: File, Text: file})
	}
	return names
}

// mayBeProse recognizes "and/or" and "read-only". In a command, the same shape is a branch or a task.
func mayBeProse(detail string) bool {
	at := strings.IndexAny(detail, "/-")
	return at > 0 && !strings.ContainsFunc(detail[:at]+detail[at+1:], func(r rune) bool { return !unicode.IsLetter(r) })
}
