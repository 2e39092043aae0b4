package classify

import (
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
)

// Place is where a command line runs, with the user's rules.
type Place struct {
	Dir, Worktree string
	RunDir        string // where the run began
	Rules         []config.Rule
}

// Command lists the steps of a command line that need approval, each once. Two may differ only in their Words.
func Command(line string, place Place) []Finding {
	findings, _ := Scan(line, place)
	return findings
}

// Scan is like Command, but also lists the local files that the line and its scripts discard.
func Scan(line string, place Place) ([]Finding, []shell.Discard) {
	s := newScanner(line, place)
	s.scan(line)
	return s.found, s.discards
}

func newScanner(line string, place Place) *scanner {
	return &scanner{Place: place, hasSequence: strings.ContainsAny(line, ";\n") && !strings.Contains(line, "set -e")}
}

func (s *scanner) scan(line string) {
	defer func() {
		if recover() != nil { // A panic in the parser must not let a step through.
			s.scanUnparsed(line)
		}
	}()
	s.script(line, call{Command: shell.Command{Dir: s.Dir}})
}

// scanner holds the findings so far, and the effects of earlier commands on later ones.
type scanner struct {
	Place
	found       []Finding
	discards    []shell.Discard
	files       map[string]string // by path: what the line wrote, and what was read
	switches    []branchSwitch    // earlier on the line
	gitSettings []string          // KEY=VALUE from `git config`
	expanding   []string          // the stack of scripts, tasks and aliases being scanned
	worktrees   []addedWorktree   // earlier on the line
	tempPaths   int               // made up so far
	reports     int               // findings so far, repeated ones included

	describes bool // it collects effects
	effects   []protocol.Effect
	line      []shell.Command // the commands of the line itself
	position  int             // of the one that is being scanned

	hasSequence    bool // a command may run after an earlier one has failed
	mayHaveMadeDir bool
	inUnparsed     bool

	commands, scriptBytes, filesRead, unparsedMentions int // measured against the limits
}

// call is a simple command and how it was reached.
type call struct {
	shell.Command
	host        string // the other machine that it runs on
	inContainer bool   // it runs in a container
	sourceFile  string // the file that it was read from
	depth       int

	words   []shell.Word // its words for a finding; handlers rewrite Args
	callers string       // the words of the commands that ran it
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
	commands, err := shell.Expand(s.withTempPaths(text), c.Command)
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
	if len(c.words) > 0 {
		c.callers = c.allWords()
	}
	for i := range commands {
		c.Command = commands[i]
		if c.depth == 1 {
			s.line, s.position = commands, i
		}
		c.words = firstWords(c.Args)
		s.recordWrites(c)
		s.recordMadeDir(c)
		if c.host == "" && !c.inContainer && len(s.discards) < maxFindings {
			s.discards = append(s.discards, c.Discards()...)
		}
		if c.changesOtherHost() {
			files, _ := c.WrittenFiles()
			s.remoteWrite(c, files)
		}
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
	c.words = firstWords(c.Args)
	before := s.reports
	s.applyUserRules(c)
	name := c.name()
	if s.wrappedCommand(name, c) {
		return
	}
	s.program(name, c)
	if s.reports == before && c.changesOtherHost() {
		s.remoteChange(c)
	}
}

// program applies the rules that hold on any machine.
func (s *scanner) program(name string, c call) {
	if shell.InList(name, "echo printf cat ls cd grep rg sed awk head tail test [ mkdir true") {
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

func isKnownProgram(name string) bool {
	return name == "git" || handlerFor(name) != nil || findRow(name) != nil
}

// handlerFor returns the handler for a program that a table cannot describe, or nil.
func handlerFor(name string) func(*scanner, call) {
	switch {
	case name == "rm":
		return (*scanner).rm
	case shell.InList(name, "rimraf del trash"):
		return (*scanner).removeOperands
	case name == "reanchor":
		return (*scanner).reanchor
	case name == "find":
		return (*scanner).find
	case shell.InList(name, "rsync scp"):
		return (*scanner).copyFiles
	case shell.InList(name, "curl wget"):
		return (*scanner).curl
	case shell.InList(name, "http https xh xhs httpie curlie"):
		return (*scanner).httpie
	case shell.InList(name, "gh glab hub"):
		return (*scanner).forgeClient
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
