package shell

import (
	"path/filepath"
	"strconv"
	"strings"
)

// inputText returns what the command reads from the files, or else from its input, as far as the line shows it.
func (c Command) inputText(files []Word, contents map[string]string) string {
	if len(files) == 0 || files[0].Text == "-" {
		return c.Input + contents[c.Path(c.Source)]
	}
	return contents[c.Path(files[0])]
}

func (c Command) patchWrites(contents map[string]string) []Write {
	opts := AllOptions(c.Args[1:], "-p -d -i -o -r -F -z -B --strip --directory --input --output --reject-file --fuzz --suffix")
	diff := c.inputText(opts.Values("-i --input"), contents)
	if opts.Has("-d --directory") {
		c.Dir = c.Path(opts.Value("-d --directory"))
	}
	switch {
	case opts.Has("-C --check"):
		return nil
	case opts.Has("-o --output"):
		return c.writesTo(opts.Values("-o --output"), false)
	case len(opts.Operands) > 0:
		return c.writesTo(opts.Operands[:1], false)
	}
	strip, err := strconv.Atoi(opts.Value("-p --strip").Text)
	if err != nil {
		strip = len(diff) // Without -p, only the base name counts.
	}
	return c.writesTo(filesInDiff(diff, strip), false)
}

func (c Command) gitApplyWrites(args []Word, contents map[string]string) []Write {
	opts := AllOptions(args, "-p -C --directory --exclude --include --whitespace")
	if opts.Has("--cached --exclude --include") || opts.Has("--check --stat --numstat --summary") && !opts.Has("--apply") {
		return nil
	}
	diff := c.inputText(opts.Operands, contents)
	c.Dir = gitDir(c)
	if opts.Has("--directory") {
		c.Dir = c.Path(opts.Value("--directory"))
	}
	strip, err := strconv.Atoi(opts.Value("-p").Text)
	if err != nil {
		strip = 1
	}
	return c.writesTo(filesInDiff(diff, strip), false)
}

func (c Command) agentPatchWrites(args []Word, contents map[string]string) []Write {
	named, _ := FilesInAgentPatch(strings.Join(append(Texts(args), c.inputText(nil, contents)), "\n"))
	var files []Word
	for _, name := range named {
		files = append(files, patchedFile(name))
	}
	return c.writesTo(files, false)
}

// filesInDiff returns the files that a unified diff changes, each without its first strip directories.
func filesInDiff(diff string, strip int) (files []Word) {
	add := func(name string) {
		name, _, _ = strings.Cut(name, "\t") // A time may follow.
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		parts := strings.Split(name, "/")
		name = strings.Join(parts[max(0, min(strip, len(parts)-1)):], "/")
		files = append(files, patchedFile(name))
	}
	lines := strings.Split(strings.ReplaceAll(diff, "\r", ""), "\n")
	for i, line := range lines {
		header, rest, _ := strings.Cut(line, " ")
		switch {
		case header == "+++" && i > 0 && strings.HasPrefix(lines[i-1], "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "@@"):
			if strings.HasPrefix(rest, "/dev/null") {
				rest = lines[i-1][len("--- "):]
			}
			add(rest)
		case strings.HasPrefix(line, "rename from "):
			add(filepath.Join("a", line[len("rename from "):]))
		case strings.HasPrefix(line, "diff --git ") && strings.Contains(line, " b/"): // A rename or an empty file has no hunk.
			add(line[strings.LastIndex(line, " b/")+1:])
		}
	}
	return files
}

// FilesInAgentPatch returns the files that a patch in the format of apply_patch names, and those of them that it
// writes whole or deletes.
func FilesInAgentPatch(patch string) (named, replaced []string) {
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(line, ": ")
		switch name = strings.TrimSpace(name); header {
		case "*** Update File":
			named = append(named, name)
		case "*** Add File", "*** Delete File", "*** Move to":
			named, replaced = append(named, name), append(replaced, name)
		}
	}
	return named, replaced
}

// patchedFile takes a name that begins with a variable for one that the shell expands in a here-document.
func patchedFile(name string) Word {
	name = strings.TrimSpace(name)
	return Word{name, strings.HasPrefix(name, "$")}
}
