package argv

import (
	"cmp"
	"slices"
	"strings"
)

// Syntax describes one agent's command line.
type Syntax struct {
	Short ShortStyle
	// Aliases maps short flags and abbreviated subcommands to their full names.
	Aliases map[string]string
	// Arity returns the arity of a flag where it follows subcommand.
	Arity func(subcommand, flag string) Arity
	// Subcommands lists the subcommands of each command. The program itself has the key "".
	Subcommands map[string][]string
	// SubcommandAfterOperand is set if a subcommand is still recognised after an operand.
	SubcommandAfterOperand bool
	// JoinAfterDashes is set if all the words after "--" make a single operand.
	JoinAfterDashes bool
	// Prompt returns the prompt that a line gives, or "".
	Prompt func(Line) string
	// IsOperand, if set, picks words that are not the value of an Unknown flag before them.
	IsOperand func(before Line, word string) bool
}

// ShortStyle is the meaning of a word that has one dash and several letters, such as -abc.
type ShortStyle int

const (
	Unsplit        ShortStyle = iota // one flag named -abc
	AttachedValue                    // -a with the value bc, which may also be written -a=bc
	Cluster                          // -a -b -c, where only the last can have a value
	ClusterOrValue                   // -a -b -c, but the rest of the word is the value of the first flag that takes one
)

// Arity selects which of the words after a flag are its values. Only a List takes more words after
// a value that is attached to the flag.
type Arity int

const (
	None         Arity = iota
	Boolean            // the next word, if it is true or false
	Optional           // the next word, unless it is a flag
	Required           // the next word, whatever it is
	List               // all words up to the next flag
	RequiredList       // the next word, whatever it is, and then all words up to the next flag
	Unknown            // the next word, unless it is a flag, a subcommand or the prompt
)

type Line struct {
	Subcommand string // in full, such as "exec resume"
	Flags      []Flag
	Operands   []string
}

// Flag is one use of a flag.
type Flag struct {
	Name   string // the long name, if the Syntax has one
	Values []string
	// Words are the flag and its values as written. A flag from a cluster gets a word of its own.
	Words      []string
	Index      int    // of its first word in the arguments
	Subcommand string // the subcommand that came before it
	IsUnknown  bool
}

// Parse splits args, which do not include the program's name.
func (s Syntax) Parse(args []string) Line { return s.ParseKnowing(args, nil) }

// ParseKnowing is Parse for arguments with which the agent has already run. wasPrompt, if set,
// reports whether the agent took a text for a prompt.
//
// The word after an Unknown flag is its value, unless the agent took it for the prompt or nothing else can be the
// prompt. Even then, a single word is a value if the agent is known not to have taken it for the prompt.
func (s Syntax) ParseKnowing(args []string, wasPrompt func(string) bool) Line {
	line := s.parse(args, -1)
	var likeliest *Line
	for _, flag := range line.Flags {
		if !flag.IsUnknown || len(flag.Words) == 1 {
			continue
		}
		other := s.parse(args, flag.Index)
		prompt := s.Prompt(other)
		isPhrase := len(strings.Fields(prompt)) > 1
		switch {
		case prompt == s.Prompt(line):
		case wasPrompt != nil && wasPrompt(prompt):
			return other
		case s.Prompt(line) != "":
		case isPhrase, wasPrompt == nil && (likeliest == nil || len(strings.Fields(s.Prompt(*likeliest))) == 1):
			likeliest = &other
		}
	}
	return *cmp.Or(likeliest, &line)
}

// parse gives no value to the Unknown flag at the index valueless.
func (s Syntax) parse(args []string, valueless int) Line {
	var line Line
	for i := 0; i < len(args); i++ {
		word, rest := args[i], args[i+1:]
		switch {
		case word == "--":
			if s.JoinAfterDashes {
				rest = []string{strings.Join(rest, " ")}
			}
			line.Operands = append(line.Operands, rest...)
			return line
		case isFlag(word):
			for _, flag := range s.split(line.Subcommand, word) {
				flag.Index, flag.Subcommand = i, line.Subcommand
				line.Flags = append(line.Flags, flag)
			}
			last := &line.Flags[len(line.Flags)-1]
			arity := s.Arity(line.Subcommand, last.Name)
			last.IsUnknown = arity == Unknown
			if !last.IsUnknown || i != valueless && len(rest) > 0 && s.mayBeValue(line, rest[0]) {
				i += last.takeValues(arity, rest)
			}
		case s.isSubcommand(line, word):
			line.Subcommand = strings.TrimSpace(line.Subcommand + " " + s.fullName(word))
		default:
			line.Operands = append(line.Operands, word)
		}
	}
	return line
}

// isFlag reports whether word is written as a flag. A lone dash is an operand.
func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func (s Syntax) fullName(name string) string { return cmp.Or(s.Aliases[name], name) }

func (s Syntax) isSubcommand(before Line, word string) bool {
	allowed := len(before.Operands) == 0 || s.SubcommandAfterOperand
	return allowed && slices.Contains(s.Subcommands[before.Subcommand], s.fullName(word))
}

// mayBeValue reports whether word may belong to an Unknown flag. A lone dash stands for a prompt on standard input.
func (s Syntax) mayBeValue(before Line, word string) bool {
	isOperand := word == "-" || s.IsOperand != nil && s.IsOperand(before, word)
	return !isOperand && !s.isSubcommand(before, word)
}

// split returns the flags in one word, of which there is at least one, with any attached value.
func (s Syntax) split(subcommand, word string) []Flag {
	name, value, hasValue := strings.Cut(word, "=")
	mayBeSplit := len(word) > 2 && word[1] != '-' && s.Aliases[word] == ""
	switch {
	case mayBeSplit && s.Short == AttachedValue:
		return []Flag{s.newFlag(word, word[:2], strings.TrimPrefix(word[2:], "="))}
	case mayBeSplit && s.Short == ClusterOrValue:
		return s.splitUpToValue(subcommand, word)
	case mayBeSplit && s.Short == Cluster && len(name) > 2:
		return append([]Flag{s.newFlag(word[:2], word[:2])}, s.split(subcommand, "-"+word[2:])...)
	case hasValue:
		return []Flag{s.newFlag(word, name, value)}
	}
	return []Flag{s.newFlag(word, word)}
}

func (s Syntax) splitUpToValue(subcommand, word string) []Flag {
	var flags []Flag
	for i := 1; i < len(word); i++ {
		name, rest := "-"+word[i:i+1], word[i+1:]
		if arity := s.Arity(subcommand, s.fullName(name)); rest != "" && arity != None && arity != Unknown {
			return append(flags, s.newFlag(name+rest, name, rest))
		}
		flags = append(flags, s.newFlag(name, name))
	}
	return flags
}

func (s Syntax) newFlag(word, name string, values ...string) Flag {
	return Flag{Name: s.fullName(name), Values: values, Words: []string{word}}
}

// takeValues adds the leading words of rest that belong to the flag, and returns their number.
func (f *Flag) takeValues(arity Arity, rest []string) int {
	if len(f.Values) > 0 && arity != List {
		return 0
	}
	n := 0
	for n < len(rest) && arity.takes(n, rest[n]) {
		n++
	}
	f.Values = append(f.Values, rest[:n]...)
	f.Words = append(f.Words, rest[:n]...)
	return n
}

// takes reports whether word is a value of a flag that has already taken n words.
func (a Arity) takes(n int, word string) bool {
	switch {
	case a == None, n > 0 && a != List && a != RequiredList:
		return false
	case a == Boolean:
		return word == "true" || word == "false"
	case a == Required, a == RequiredList && n == 0:
		return true
	}
	return !isFlag(word)
}

// Value returns the flag's first value, or "".
func (f Flag) Value() string {
	if len(f.Values) == 0 {
		return ""
	}
	return f.Values[0]
}

// FirstOperand returns "" if there is none.
func (l Line) FirstOperand() string {
	if len(l.Operands) == 0 {
		return ""
	}
	return l.Operands[0]
}

// Uses returns every use of the named flags, in the order of the command line.
func (l Line) Uses(names ...string) []Flag {
	return slices.DeleteFunc(slices.Clone(l.Flags), func(f Flag) bool { return !slices.Contains(names, f.Name) })
}

func (l Line) Has(names ...string) bool { return len(l.Uses(names...)) > 0 }

// Values returns the values of every use of a flag.
func (l Line) Values(name string) (values []string) {
	for _, flag := range l.Uses(name) {
		values = append(values, flag.Values...)
	}
	return values
}

// WordsWithout returns the words of all flags except the named ones.
func (l Line) WordsWithout(names ...string) (words []string) {
	for _, flag := range l.Flags {
		if !slices.Contains(names, flag.Name) {
			words = append(words, flag.Words...)
		}
	}
	return words
}
