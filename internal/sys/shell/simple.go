package shell

import (
	"slices"
	"strconv"
	"strings"
)

// simpleCommand records a simple command, or walks the script or function that it stands for.
func (w *walker) simpleCommand(c Command) {
	c.provenBySuccess = c.provenBySuccess && !w.mayHaveExited
	if len(c.Args) == 0 {
		w.recordRedirects(c)
		return
	}
	if inner, ok := unwrap(c); ok {
		w.recordRedirects(c)
		inner.redirects = nil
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

// ExpandCommand lists what c runs, for a command that was put together from another's arguments.
func ExpandCommand(c Command) ([]Command, error) {
	w := newWalker(c.Dir)
	w.simpleCommand(c)
	return w.commands, w.err
}

func (w *walker) callFunction(f function, c Command) {
	name := c.Args[0].Text
	delete(w.functions, name) // a call to itself is read as a call to the program that it wraps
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
	switch {
	case opts.Has("-n"):
		return false
	case opts.Has("-c") && len(opts.Operands) > 0:
		script = opts.Operands[0].Text
	case script == "" || len(opts.Operands) > 0 && !opts.Has("-s") && opts.Operands[0].Text != "-":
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

// applyBuiltin applies what a command does to the shell itself.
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
