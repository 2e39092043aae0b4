package recent

import (
	"cmp"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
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

// names ranks the details in the calls. Each use counts 1 / (calls ago + 10), so that both use and recency matter.
func (p Place) names(calls []call, known string) (names []Name) {
	var all []*usage
	byText := map[string]*usage{}
	for ago, c := range calls {
		if wasMistake := c.Outcome == agent.Failed && (c.Kind != agent.ShellCall || c.effect == shell.NoEffect && !c.facts.Check); wasMistake {
			continue
		}
		weight, used := 1/float64(ago+10), p.namesIn(c)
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
	slices.SortStableFunc(all, func(a, b *usage) int { return cmp.Compare(b.weight, a.weight) })
	for _, u := range all {
		if len(names) < maxNames && !strings.Contains(known, u.name.Text) {
			names = append(names, u.name)
		}
	}
	return names
}

// namesIn puts a call's symbols under its file, if it has just one.
func (p Place) namesIn(c call) (names []Name) {
	var files []string
	for _, path := range slices.Concat(c.Paths, c.facts.Writes, c.facts.Reads) {
		if path = redact.Text(p.relative(path)); !slices.Contains(files, path) && !strings.HasPrefix(path, "/dev/") && (c.Kind != agent.ShellCall || isFile(path)) {
			files, names = append(files, path), append(names, Name{Kind: File, Text: path})
		}
	}
	details := Details(c.Text)
	if len(files) == 0 {
		files = slices.DeleteFunc(slices.Clone(details), func(detail string) bool { return isURL(detail) || !isFile(detail) })
	}
	for _, detail := range details {
		name := Name{Kind: Symbol, Text: detail}
		switch {
		case slices.ContainsFunc(names, func(n Name) bool { return n.Kind == File && strings.HasSuffix(n.Text, detail) }), detail == p.Root:
			continue
		case isReference(detail):
			name.Kind = Reference
		case isPath(detail):
			name.Kind = Path
		case len(files) == 1:
			name.File = files[0]
		}
		names = append(names, name)
	}
	return names
}
