package shell

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// simpleCommand records c, or walks the script or function that it runs.
func (w *walker) simpleCommand(c Command) {
	c.provenBySuccess = c.provenBySuccess && !w.mayHaveExited
	if len(c.Args) == 0 {
		w.recordRedirects(c)
		return
	}
	if inner, ok := unwrap(c); ok {
		w.recordRedirects(c)
		inner.redirects = nil
		if inner.written == nil {
			inner.written = new(c)
		}
		w.nested(w.source, func() { w.simpleCommand(inner) })
		return
	}
	if f, ok := w.functions[c.Args[0].Text]; ok {
		w.recordRedirects(c)
		w.callFunction(f, c)
		return
	}
	if c.Program() == "eval" {
		w.recordRedirects(c)
		w.script(strings.Join(Texts(c.Args[1:]), " "), c.position)
		return
	}
	if c.IsShell() && w.shellScript(c) {
		return
	}
	if c.Program() == "trap" && len(c.Args) > 2 {
		w.subshell(func() { w.script(c.Args[1].Text, position{inSubstitution: true}) })
	}
	w.commands = append(w.commands, c)
	w.applyBuiltin(c)
}

// ExpandCommand is like Expand, for a command that is already split into words.
func ExpandCommand(c Command) ([]Command, error) {
	w := newWalker(c.Dir)
	w.simpleCommand(c)
	return w.commands, w.err
}

func (w *walker) callFunction(f function, c Command) {
	name := c.Args[0].Text
	delete(w.functions, name) // A recursive call is taken to run the program of the same name.
	outer := w.setPositional(c.Args[1:])
	input := w.input
	w.input = c.Input
	w.nested(f.source, func() { w.statement(f.body, c.position) })
	w.input = input
	w.setPositional(outer)
	w.functions[name] = f
}

// setPositional sets $@ and $1 to $9 and returns what they were.
func (w *walker) setPositional(args []Word) (outer []Word) {
	outer, w.lists["@"] = w.lists["@"], args
	w.vars["*"] = Word{Join(Texts(args)), slices.ContainsFunc(args, func(arg Word) bool { return arg.Dynamic })}
	w.vars["@"] = w.vars["*"]
	for i := range 9 {
		name := strconv.Itoa(i + 1)
		w.vars[name] = Word{Dynamic: true}
		if i < len(args) {
			w.vars[name] = args[i]
		}
	}
	return outer
}

// shellScript walks the script that a shell is given by -c or on its input, if there is one.
func (w *walker) shellScript(c Command) bool {
	opts, script := c.shellOptions(), c.Input
	hasScriptFile := len(opts.Operands) > 0 && !opts.Has("-s") && opts.Operands[0].Text != "-"
	switch {
	case opts.Has("-n"):
		return false
	case opts.Has("-c") && len(opts.Operands) > 0:
		script = opts.Operands[0].Text
	case script == "", hasScriptFile:
		return false
	}
	w.recordRedirects(c)
	w.subshell(func() {
		w.dir, w.errexit, w.pipefail = c.Dir, opts.Has("-e"), HasAnyArg(c.Args, "pipefail")
		args := opts.Operands
		w.env, w.input, w.inputFile = c.Env, "", c.Source
		if opts.Has("-c") {
			args, w.input = skip(args, 2), c.Input
		}
		if c.UnderXargs {
			args = append(slices.Clip(args), Word{Dynamic: true})
		}
		w.setPositional(args)
		c.inCondition = false
		w.script(script, c.position)
	})
	return true
}

func (w *walker) applyBuiltin(c Command) {
	args := c.Args[1:]
	switch c.Program() {
	case "pushd":
		w.dirStack = append(w.dirStack, w.dir)
		fallthrough
	case "cd":
		target := w.variable("HOME")
		if operands := LeadingOptions(args, "").Operands; len(operands) > 0 {
			target = operands[0]
		}
		if target.Text == "-" {
			target.Text = w.previousDir
		}
		w.dir, w.previousDir = c.Path(target), w.dir
	case "popd":
		w.dir = ""
		if last := len(w.dirStack) - 1; last >= 0 {
			w.dir, w.dirStack = w.dirStack[last], w.dirStack[:last]
		}
	case "shift":
		count := 1
		if len(args) > 0 {
			count, _ = strconv.Atoi(args[0].Text)
		}
		w.setPositional(skip(w.lists["@"], max(count, 0)))
	case "set":
		if len(args) > 0 && args[0].Text == "--" {
			w.setPositional(args[1:])
		}
		w.setOptions(Texts(args))
	case "read", "unset":
		for _, name := range args {
			w.vars[name.Text] = Word{Dynamic: true}
		}
	case "exit", "return":
		w.mayHaveExited = w.mayHaveExited || len(args) == 0 || args[0].Dynamic || args[0].Text == "0"
	}
}

func (w *walker) setOptions(args []string) {
	on := false
	for _, arg := range args {
		switch {
		case arg == "--":
			return
		case arg == "pipefail":
			w.pipefail = on
		case arg == "errexit":
			w.errexit = on
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			on = arg[0] == '-'
			if strings.Contains(arg, "e") {
				w.errexit = on
			}
		}
	}
}

// wrapper describes a program that runs the rest of its arguments as a command.
type wrapper struct {
	names       string
	subcommands string // if set, only these run a command
	valueFlags  string
	dirFlags    string // flags that name the command's directory
	noRunFlags  string // flags with which nothing is run
	operands    int    // arguments of its own before the command
	ownVerbs    string // subcommands that may stand before the command
	afterDashes bool   // the command follows `--`
	hidesStatus bool   // it can succeed though the command fails
}

var wrappers = [...]wrapper{
	{names: "sudo doas", valueFlags: "-u -g -h -p -C -D -R -T -U --user --group --chdir", dirFlags: "-D --chdir", noRunFlags: "-l -v -e"},
	{names: "env", valueFlags: "-u -C --unset --chdir", dirFlags: "-C --chdir"},
	{names: "timeout gtimeout", valueFlags: "-s -k --signal --kill-after", operands: 1},
	{names: "nohup busybox corepack noglob builtin chronic unbuffer caffeinate cross-env"},
	{names: "setsid", hidesStatus: true},
	{names: "command", noRunFlags: "-v -V"},
	{names: "exec", valueFlags: "-a"},
	{names: "time", valueFlags: "-f -o --format --output"},
	{names: "nice ionice", valueFlags: "-n -c --adjustment"},
	{names: "stdbuf", valueFlags: "-i -o -e"},
	{names: "xvfb-run", valueFlags: "-n -s -f -e --server-args"},
	{names: "xargs", valueFlags: "-a -d -E -I -L -n -P -s --max-args --max-procs", hidesStatus: true},
	{names: "npx bunx pnpx uvx", valueFlags: "-p --package --from --with --python"},
	{names: "npm pnpm yarn bun", subcommands: "exec dlx x", valueFlags: "-p --package --filter -F -C --dir", dirFlags: "-C --dir"},
	{
		names: "uv poetry pipenv pdm hatch pipx rye pixi", subcommands: "run", dirFlags: "--directory",
		valueFlags: "-p --python --with --extra --group --package --project --directory --env-file --spec",
	},
	{names: "bundle", subcommands: "exec"},
	{names: "mise", subcommands: "exec x", valueFlags: "-C --cd -E --env", dirFlags: "-C --cd", afterDashes: true},
	{names: "rtk", ownVerbs: "proxy test err summary"},
}

func unwrap(c Command) (Command, bool) {
	name := c.Program()
	if isPython(name) {
		if len(c.Args) < 3 || c.Args[1].Text != "-m" {
			return c, false
		}
		c.Args = c.Args[2:]
		return c, true
	}
	for _, w := range &wrappers {
		if InList(name, w.names) {
			return w.unwrap(c)
		}
	}
	return c, false
}

func (w wrapper) unwrap(c Command) (Command, bool) {
	opts := LeadingOptions(c.Args[1:], w.valueFlags)
	if w.subcommands != "" {
		verb, rest := opts.Subcommand()
		if !InList(verb, w.subcommands) {
			return c, false
		}
		after := LeadingOptions(rest, w.valueFlags)
		opts = Options{append(opts.flags, after.flags...), after.Operands}
	}
	if verb, rest := opts.Subcommand(); InList(verb, w.ownVerbs) {
		opts.Operands = LeadingOptions(rest, "").Operands
	}
	args := skip(opts.Operands, w.operands)
	if w.afterDashes {
		_, args = cutAtDashes(c.Args)
	}
	for len(args) > 0 && strings.Contains(args[0].Text, "=") {
		c.Env, args = append(slices.Clip(c.Env), args[0].Text), args[1:]
	}
	if len(args) == 0 || opts.Has(w.noRunFlags) || opts.Has("--help --version") {
		return c, false
	}
	if opts.Has(w.dirFlags) {
		c.Dir = c.Path(opts.Value(w.dirFlags))
	}
	if InList(c.Program(), "timeout gtimeout") {
		c.timeLimit = parseTimeLimit(opts.Operands[0].Text)
	}
	if w.names == "xargs" {
		args, c.UnderXargs = slices.Clone(args), true
		for i, arg := range args {
			if mark := opts.Value("-I").Text; mark != "" && strings.Contains(arg.Text, mark) {
				args[i] = Word{strings.ReplaceAll(arg.Text, mark, "${item}"), true}
			}
		}
	}
	c.Args, c.provenBySuccess = args, c.provenBySuccess && !w.hidesStatus
	return c, true
}

func cutAtDashes(args []Word) (before, after []Word) {
	if i := slices.Index(args, Word{Text: "--"}); i >= 0 {
		return args[:i], args[i+1:]
	}
	return args, nil
}

// parseTimeLimit reads the duration of `timeout`. One that cannot be read counts as very short.
func parseTimeLimit(text string) time.Duration {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	limit, _ := time.ParseDuration(text)
	return max(limit, time.Nanosecond)
}

func isPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }
