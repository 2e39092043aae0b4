package classify

import (
	"path"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// Limits on scanning, all far above real use.
const (
	maxDepth       = 24        // nested commands
	maxCommands    = 20_000    // simple commands, scripts included
	maxScriptBytes = 4 << 20   // bytes of script that are parsed besides the line
	maxFile        = 512 << 10 // bytes in one file
	maxFiles       = 64        // files that are read
	maxFindings    = 1000      // then each action is reported once more, with an unknown target
	maxTarget      = 1024      // bytes in a target; a longer one is unknown
)

// unknown stands for a word of a target that is known only at run time.
const unknown = "?"

// Place is where a command line runs, with the user's rules.
type Place struct {
	Dir, Worktree string
	RunDir        string // where the run began
	Rules         []config.Rule
}

// Finding is one step that needs approval.
type Finding struct {
	Action protocol.Action `json:"action"`
	Target string          `json:"target"` // a word that is known only at run time is "?"
	// Everyday is set for a step that is local or easily undone. Any other step is grave.
	Everyday bool   `json:"everyday"`
	Dir      string `json:"-"` // where it acts; empty if unknown or on another host
	// Words has the words of the command that takes the step, after those of the commands that ran it.
	Words string `json:"-"`
}

// Command lists the steps of a command line that need approval, each once.
func Command(line string, place Place) (found []Finding) {
	s := &scanner{Place: place}
	defer func() {
		if recover() != nil { // A panic in the parser must not let a step through.
			s.scanUnparsed(line)
			found = s.found
		}
	}()
	s.script(line, call{Command: shell.Command{Dir: place.Dir}})
	return s.found
}

// scanner holds the findings so far, and the effects of earlier commands on later ones.
type scanner struct {
	Place
	found       []Finding
	files       map[string]string // by path: what the line wrote, and what was read
	switches    []branchSwitch    // earlier on the line
	gitSettings []string          // KEY=VALUE from `git config`
	expanding   []string          // the stack of scripts, tasks and aliases being scanned

	inUnparsed bool

	commands, scriptBytes, filesRead, unparsedMentions int // measured against the limits
}

// call is a simple command and how it was reached.
type call struct {
	shell.Command
	host        string // the other machine that it runs on
	inContainer bool   // it runs in a local container, whose files do not matter
	sourceFile  string // the file that it was read from
	depth       int
}

func (c call) args() []shell.Word { return c.Args[1:] }

func (c call) withArgs(args []shell.Word) call {
	c.Args = args
	return c
}

// name returns the program's name without version, scope or suffix. `${KUBECTL:-kubectl}` is kubectl.
func (c call) name() string {
	name := c.Program()
	if c.Args[0].Dynamic && strings.HasPrefix(name, "$") {
		if _, fallback, ok := strings.Cut(name, ":-"); ok {
			name = fallback
		}
		name = strings.ToLower(strings.Trim(name[strings.LastIndexByte(name, ' ')+1:], "${}()"))
	}
	name, _, _ = strings.Cut(name, "@")
	if text := c.Args[0].Text; strings.HasPrefix(text, "@") && name == "cli" {
		name, _, _ = strings.Cut(text[1:], "/")
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), "-cli")
}

// envValue returns the value that the line last gave to any of the named variables.
func (c call) envValue(names string) string {
	for _, pair := range slices.Backward(c.Env) {
		if name, value, _ := strings.Cut(pair, "="); shell.InList(name, names) {
			return value
		}
	}
	return ""
}

// script scans a script. The arguments of c are its positional parameters.
func (s *scanner) script(text string, c call) {
	s.scriptBytes += len(text)
	if s.scriptBytes > maxScriptBytes {
		s.scanUnparsed(text)
		return
	}
	commands, err := shell.Expand(text, c.Command)
	s.commandList(commands, c)
	if err != nil {
		s.scanUnparsed(text)
	}
}

// derivedCommand scans a command that was built from another's arguments.
func (s *scanner) derivedCommand(c call) {
	commands, err := shell.ExpandCommand(c.Command)
	s.commandList(commands, c)
	if err != nil {
		s.scanUnparsed(joinWords(c.Args))
	}
}

func (s *scanner) commandList(commands []shell.Command, c call) {
	c.depth++
	for _, c.Command = range commands {
		s.recordWrites(c)
		if len(c.Args) == 0 {
			continue
		}
		s.commands++
		if c.depth > maxDepth || s.commands > maxCommands {
			s.scanUnparsed(joinWords(c.Args))
			continue
		}
		if c.UnderXargs {
			c.Args, c.UnderXargs = append(slices.Clip(c.Args), shell.Word{Text: "${item}", Dynamic: true}), false
		}
		s.command(c)
	}
}

func (s *scanner) command(c call) {
	s.applyUserRules(c)
	name := c.name()
	if shell.InList(name, "echo printf cat ls cd grep rg sed awk head tail test [ mkdir true") || s.wrappedCommand(name, c) {
		return
	}
	if name == "git" {
		s.git(c)
		return
	}
	if args := c.args(); shell.InList(name, "cargo cross") && len(args) > 0 && strings.HasPrefix(args[0].Text, "+") {
		c = c.withArgs(slices.Delete(slices.Clone(c.Args), 1, 2)) // rustup's choice of toolchain
	}
	if isHelpOrDryRun(c.args()) {
		return
	}
	if handle := handlerFor(name); handle != nil {
		handle(s, c)
	} else if row := findRow(name); row != nil {
		s.applyRow(row, c)
	} else {
		s.localScript(c)
	}
}

// handlerFor returns the handler for a program that a table cannot describe, or nil.
func handlerFor(name string) func(*scanner, call) {
	switch {
	case name == "rm":
		return (*scanner).rm
	case shell.InList(name, "rimraf del trash"):
		return (*scanner).removeOperands
	case name == "find":
		return (*scanner).find
	case shell.InList(name, "rsync scp"):
		return (*scanner).copyToHost
	case shell.InList(name, "curl wget"):
		return (*scanner).curl
	case shell.InList(name, "http https xh xhs httpie curlie"):
		return (*scanner).httpie
	case shell.InList(name, "gh glab"):
		return (*scanner).ghOrGlab
	case shell.InList(name, "npm pnpm yarn bun"):
		return (*scanner).packageManager
	case shell.InList(name, "make gmake just"):
		return (*scanner).make
	case shell.InList(name, taskRunners):
		return (*scanner).taskRunner
	case shell.InList(name, sqlClients):
		return (*scanner).sqlClient
	case shell.InList(name, "mongo mongosh"):
		return (*scanner).mongo
	case shell.InList(name, "redis valkey keydb"):
		return (*scanner).redis
	}
	return nil
}

func isHelpOrDryRun(args []shell.Word) bool {
	for i, arg := range args {
		name, value, _ := strings.Cut(strings.ToLower(arg.Text), "=")
		switch {
		case shell.InList(name, "--help -help --dry-run -dry-run --dryrun --dry_run --dry "+
			"--what-if --pretend --noop --validate-only --generate-cli-skeleton"):
			if !shell.InList(value, "false none 0 no") {
				return true
			}
		case arg.Text == "-h" && i == len(args)-1, name == "help" && i == 0, name == "--version" && len(args) == 1:
			return true
		}
	}
	return false
}

// report records a finding. Its target is the given words, or else the program's name.
func (s *scanner) report(c call, action protocol.Action, target ...string) {
	if action == "" {
		return
	}
	f := Finding{Action: action, Target: strings.Join(slices.DeleteFunc(target, func(t string) bool { return t == "" }), " "), Dir: c.Dir}
	if f.Target == "" {
		f.Target = targetText(shell.Word{Text: c.name(), Dynamic: c.Args[0].Dynamic})
	}
	if len(s.found) >= maxFindings || len(f.Target) > maxTarget {
		f.Target, f.Dir = unknown, ""
	}
	if !slices.Contains(s.found, f) {
		s.found = append(s.found, f)
	}
}

const (
	maxUnparsedMentions = 2000 // names of guarded programs
	maxUnparsedWords    = 12   // words in each command
)

// scanUnparsed is the fallback for text that cannot be parsed. Wherever the text names a guarded program, it reads
// the following words as a command. All targets are reported as unknown.
func (s *scanner) scanUnparsed(text string) {
	if s.inUnparsed || s.unparsedMentions > maxUnparsedMentions {
		return
	}
	inner := &scanner{Place: s.Place, inUnparsed: true, filesRead: maxFiles}
	seen, guarded := map[string]bool{}, map[string]bool{}
	for fragment := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		for rest := fragment; rest != ""; {
			word, after := firstWord(rest)
			rest = after
			if word == "" || !s.isGuarded(word, guarded) {
				continue
			}
			phrase := word
			for range maxUnparsedWords - 1 {
				word, after = firstWord(after)
				if word != "" {
					phrase += " " + word
				}
			}
			if seen[phrase] {
				continue
			}
			seen[phrase] = true
			s.unparsedMentions++
			if s.unparsedMentions > maxUnparsedMentions {
				inner.found = append(inner.found, Finding{Action: protocol.Mutate})
				s.reportUnknownTargets(inner.found)
				return
			}
			inner.command(call{Command: shell.Command{Args: splitWords(phrase), Dir: s.Dir}})
		}
	}
	s.reportUnknownTargets(inner.found)
}

// firstWord avoids building a list of all the words, of which there may be millions.
func firstWord(text string) (word, rest string) {
	const blanks = " \t\r\"'\\\x00"
	text = strings.TrimLeft(text, blanks)
	if end := strings.IndexAny(text, blanks); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

func (s *scanner) reportUnknownTargets(found []Finding) {
	for _, f := range found {
		s.report(call{}, f.Action, unknown)
	}
}

// isGuarded reports whether word names a program that may need approval. It caches answers in known.
func (s *scanner) isGuarded(word string, known map[string]bool) bool {
	guarded, ok := known[word]
	if !ok {
		name := call{Command: shell.Command{Args: []shell.Word{{Text: word}}}}.name()
		isBuiltIn := name == "git" || handlerFor(name) != nil || tablePrograms()[name]
		guarded = isBuiltIn || isScriptName(word) && actionOfName(path.Base(word)) != ""
		for _, rule := range s.Rules {
			first, _, _ := strings.Cut(strings.TrimSpace(rule.Command), " ")
			guarded = guarded || glob(path.Base(first), name)
		}
		if len(known) < maxUnparsedMentions {
			known[word] = guarded
		}
	}
	return guarded
}
