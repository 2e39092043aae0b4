package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// flatten lists the simple commands that a line would run in dir, on any branch, in order.
// With an error it gives those that it could read.
func flatten(line, dir string) ([]Command, error) {
	w := newWalker(dir)
	w.script(line, position{provenBySuccess: true, canFailLine: true})
	return w.commands, w.err
}

// Expand lists what script runs when c stands for it: c gives the directory, the input, the
// settings and the positional parameters. With an error it gives the commands that it could read.
func Expand(script string, c Command) ([]Command, error) {
	w := newWalker(c.Dir)
	w.input, w.inputFile, w.env = c.Input, c.Source, c.Env
	w.setPositional(c.Args)
	w.script(script, position{})
	return w.commands, w.err
}

func newWalker(dir string) *walker {
	return &walker{shellState: shellState{dir: dir, vars: map[string]Word{}, lists: map[string][]Word{}}, functions: map[string]function{}}
}

type walker struct {
	shellState
	source    string // the script being walked
	functions map[string]function
	commands  []Command
	err       error

	nesting, statements, cost, parsedBytes int // measured against the limits
}

// shellState is what a subshell has its own copy of.
type shellState struct {
	dir, previousDir  string
	dirStack          []string
	vars              map[string]Word
	lists             map[string][]Word // arrays, and "@"
	env               []string
	input             string // what a command reads unless it is redirected
	inputFile         Word
	errexit, pipefail bool
	mayHaveExited     bool // an `exit 0` may have come first, so success vouches for nothing more
}

type function struct {
	body   *syntax.Stmt
	source string
}

func (w *walker) script(source string, at position) {
	// The trees of scripts within one another are all held at once.
	w.parsedBytes += len(source)
	if w.parsedBytes > 2*maxLength {
		w.err = errTooComplex
		return
	}
	defer func() { w.parsedBytes -= len(source) }()
	file, err := parse(source)
	w.cost += len(source) / maxNesting
	if err != nil {
		w.err = err
		return
	}
	w.nested(source, func() { w.list(file.Stmts, at) })
}

func (w *walker) nested(source string, walk func()) {
	if w.nesting >= maxNesting {
		w.err = errTooComplex
		return
	}
	outer := w.source
	w.source = source
	w.nesting++
	walk()
	w.nesting--
	w.source = outer
}

func (w *walker) subshell(walk func()) {
	outer := w.shellState
	w.vars, w.lists, w.dirStack = maps.Clone(w.vars), maps.Clone(w.lists), slices.Clone(w.dirStack)
	walk()
	w.shellState = outer
}

func (w *walker) list(stmts []*syntax.Stmt, at position) {
	for i, stmt := range stmts {
		here := at
		if i < len(stmts)-1 && !w.exitsOnFailure(stmt, at) {
			here.provenBySuccess, here.canFailLine = false, false
		}
		w.statement(stmt, here)
	}
}

func (w *walker) statement(stmt *syntax.Stmt, at position) {
	w.statements++
	if w.statements > maxStatements || w.cost > maxLength {
		w.err = errTooComplex
		return
	}
	if stmt.Negated {
		at.provenBySuccess, at.inCondition = false, true
	}
	if stmt.Background {
		at.provenBySuccess, at.canFailLine, at.background = false, false, true
		w.subshell(func() { w.command(stmt, at) })
		return
	}
	w.command(stmt, at)
}

// envWith is the environment with assigns added. The oldest settings make room.
func (w *walker) envWith(assigns []*syntax.Assign) []string {
	env := slices.Clip(w.env[max(0, len(w.env)-maxLoopItems):])
	for _, a := range assigns {
		if a.Name != nil && a.Value != nil {
			env = append(env, a.Name.Value+"="+w.word(a.Value).Text)
		}
	}
	return env
}

// substitutions walks the commands in the words under node.
func (w *walker) substitutions(node syntax.Node, at position) {
	inner := position{inSubstitution: true, background: at.background}
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			w.subshell(func() { w.list(node.Stmts, inner) })
		case *syntax.ProcSubst:
			w.subshell(func() { w.list(node.Stmts, inner) })
		default:
			return true
		}
		return false
	})
}

func (w *walker) assign(assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name == nil || a.Naked {
			continue
		}
		if a.Array != nil {
			var items []*syntax.Word
			for _, element := range a.Array.Elems {
				if element.Value != nil {
					items = append(items, element.Value)
				}
			}
			list := w.fields(items)
			if a.Append {
				list = slices.Concat(w.lists[a.Name.Value], list)
			}
			w.lists[a.Name.Value] = list
		}
		value := w.word(a.Value)
		if a.Append || a.Array != nil || a.Index != nil || len(value.Text) > maxValue {
			value = Word{Dynamic: true}
		}
		w.vars[a.Name.Value] = value
	}
}
