package argv

import (
	"regexp"
	"slices"
	"strings"
)

// Unrecognized holds the words of a command line that may keep a later release from starting a conversation.
type Unrecognized struct {
	// Command is the subcommand whose help describes them, or "" for the program's own help.
	Command string
	// Words may be subcommands.
	Words []string
	// Flags may only print something. A line with a prompt has none.
	Flags []string
}

// Unrecognized returns what only the agent's help can explain about a line.
func (s Syntax) Unrecognized(line Line) Unrecognized {
	u := Unrecognized{Command: line.Subcommand}
	var candidates []string
	for _, flag := range line.Flags {
		if !flag.IsUnknown {
			continue
		}
		candidates = append(candidates, flag.Words[1:]...) // It may take no value.
		if s.Prompt(line) == "" {
			u.Flags = append(u.Flags, flag.Name)
		}
	}
	for _, word := range append(candidates, line.FirstOperand()) {
		if word != "" && word[0] != '-' && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
			u.Words = append(u.Words, word)
		}
	}
	return u
}

func (u Unrecognized) IsEmpty() bool { return len(u.Words)+len(u.Flags) == 0 }

// NoConversation returns the word or flag with which, by its help, the program starts no conversation of the usual kind, or "".
func (u Unrecognized) NoConversation(program, help string) string {
	onlyReports := regexp.MustCompile(`(?i)^(list|show|display|print)\b.*\b(and|then) exits?\b`)
	for _, entry := range helpEntries(help) {
		names := entry.subcommandNames(program)
		if i := slices.IndexFunc(u.Words, func(word string) bool { return slices.Contains(names, word) }); i >= 0 {
			return u.Words[i]
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(entry.usage, ",", " ")) {
			if slices.Contains(u.Flags, name) && onlyReports.MatchString(entry.description) {
				return name
			}
		}
	}
	return ""
}

// helpEntry is one subcommand or flag in the help that commander, clap or yargs prints.
type helpEntry struct{ heading, usage, description string }

// helpEntries joins each entry's lines. A subcommand is indented by two spaces and a flag by at most six.
func helpEntries(help string) (entries []helpEntry) {
	var heading string
	for line := range strings.Lines(help) {
		words := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		switch {
		case words == "":
		case indent == 0:
			heading = words
		case indent <= 2, indent <= 6 && words[0] == '-':
			usage, description, _ := strings.Cut(words, "  ")
			entries = append(entries, helpEntry{heading, usage, strings.TrimSpace(description)})
		case len(entries) > 0:
			last := &entries[len(entries)-1]
			last.description = strings.TrimSpace(last.description + " " + words)
		}
	}
	return entries
}

// subcommandNames returns the name and the aliases of an entry that is a subcommand.
func (e helpEntry) subcommandNames(program string) []string {
	if !strings.HasSuffix(strings.ToLower(e.heading), "commands:") {
		return nil
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(e.usage, program+" "), " ")
	_, aliases, _ := strings.Cut(e.description, "[aliases: ")
	aliases, _, _ = strings.Cut(aliases, "]")
	return append(strings.Split(name, "|"), strings.Split(aliases, ", ")...)
}
