package shell

import (
	"slices"
	"strings"
)

// wrapper describes a program that runs the rest of its arguments as a command.
type wrapper struct {
	names       string
	subcommands string // the subcommands that do so, if it has subcommands
	valueFlags  string // flags that take a value
	dirFlags    string // flags that name the command's directory
	noRunFlags  string // flags with which nothing is run
	operands    int    // arguments of its own before the command
	hidesStatus bool   // its success says nothing of the command's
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
	{names: "uv poetry pipenv pdm hatch pipx rye pixi", subcommands: "run", valueFlags: "-p --python --with --extra --group --package --project --directory --env-file --spec", dirFlags: "--directory"},
	{names: "bundle", subcommands: "exec"},
}

// unwrap takes one wrapper off a command.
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
	args := skip(opts.Operands, w.operands)
	for len(args) > 0 && strings.Contains(args[0].Text, "=") {
		c.Env, args = append(slices.Clip(c.Env), args[0].Text), args[1:]
	}
	if len(args) == 0 || opts.Has(w.noRunFlags) || opts.Has("--help --version") {
		return c, false
	}
	if opts.Has(w.dirFlags) {
		c.Dir = c.Path(opts.Value(w.dirFlags))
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

func isPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }
