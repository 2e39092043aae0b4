package shell

import (
	"slices"
	"strings"
)

// Options is an argument list as getopt reads it.
type Options struct {
	flags    []flag
	Operands []Word
}

type flag struct {
	name  string
	Value Word
}

// AllOptions reads flags wherever they stand. The flags listed in valued take a value.
func AllOptions(args []Word, valueFlags string) Options { return readOptions(args, valueFlags, true) }

// LeadingOptions reads flags up to the first operand.
func LeadingOptions(args []Word, valueFlags string) Options {
	return readOptions(args, valueFlags, false)
}

func readOptions(args []Word, valueFlags string, permute bool) (o Options) {
	for len(args) > 0 {
		arg := args[0]
		isFlag := len(arg.Text) > 1 && arg.Text[0] == '-'
		if !isFlag && !permute {
			break
		}
		args = args[1:]
		if arg.Text == "--" {
			break
		}
		if !isFlag {
			o.Operands = append(o.Operands, arg)
			continue
		}
		o.flags = append(o.flags, splitFlags(arg, valueFlags)...)
		last := &o.flags[len(o.flags)-1]
		if InList(last.name, valueFlags) && last.Value.Text == "" && !strings.HasSuffix(arg.Text, "=") && len(args) > 0 {
			last.Value, args = args[0], args[1:]
		}
	}
	o.Operands = append(o.Operands, args...)
	return o
}

// splitFlags reads one argument: `--name=value`, or a cluster such as `-dmSname`.
func splitFlags(arg Word, valueFlags string) (flags []flag) {
	if name, value, _ := strings.Cut(arg.Text, "="); strings.HasPrefix(name, "--") || InList(name, valueFlags) {
		return []flag{{name, Word{value, arg.Dynamic}}}
	}
	for i := 1; i < len(arg.Text); i++ {
		name := "-" + arg.Text[i:i+1]
		if InList(name, valueFlags) {
			return append(flags, flag{name, Word{arg.Text[i+1:], arg.Dynamic}})
		}
		flags = append(flags, flag{name: name})
	}
	return flags
}

// Has reports whether any of the named flags is given.
func (o Options) Has(names string) bool {
	return slices.ContainsFunc(o.flags, func(f flag) bool { return InList(f.name, names) })
}

// Value is that of the last of the named flags.
func (o Options) Value(names string) Word {
	for _, f := range slices.Backward(o.flags) {
		if InList(f.name, names) {
			return f.Value
		}
	}
	return Word{}
}

// Subcommand splits the operands into a subcommand and its arguments.
func (o Options) Subcommand() (string, []Word) {
	if len(o.Operands) == 0 {
		return "", nil
	}
	return o.Operands[0].Text, o.Operands[1:]
}

// HasAnyArg reports whether any argument, up to its `=`, is among names.
func HasAnyArg(args []Word, names string) bool {
	return slices.ContainsFunc(args, func(w Word) bool {
		name, _, _ := strings.Cut(w.Text, "=")
		return InList(name, names)
	})
}

// Values are those of all the named flags, in order.
func (o Options) Values(names string) (values []Word) {
	for _, f := range o.flags {
		if InList(f.name, names) {
			values = append(values, f.Value)
		}
	}
	return values
}

func skip(args []Word, n int) []Word { return args[min(n, len(args)):] }
