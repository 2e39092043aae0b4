package shell

import "mvdan.cc/sh/v3/syntax"

func (w *walker) command(stmt *syntax.Stmt, at position) {
	c := Command{Dir: w.dir, Input: w.input, Source: w.inputFile, Env: w.env, position: at}
	for _, r := range stmt.Redirs {
		w.substitutions(r, at)
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			c.Input = w.hereDocument(r)
		case syntax.WordHdoc:
			c.Input = w.word(r.Word).Text
		case syntax.RdrIn:
			c.Source = w.word(r.Word)
			fallthrough
		default:
			c.redirects = append(c.redirects, redirect{r.Op, w.word(r.Word)})
		}
	}
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		w.substitutions(call, at)
		c.Args = w.fields(call.Args)
		if len(c.Args) == 0 {
			w.assign(call.Assigns)
		} else {
			c.Env = w.envWith(call.Assigns)
		}
		w.simpleCommand(c)
		return
	}
	w.recordRedirects(c)
	w.compound(stmt.Cmd, at)
}

func (w *walker) hereDocument(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	if w.sourceText(r.Word) != w.word(r.Word).Text {
		return r.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	return w.joinParts(r.Hdoc.Parts, true).Text
}

// recordRedirects records the redirections of a command that is not itself recorded.
func (w *walker) recordRedirects(c Command) {
	if len(c.redirects) > 0 {
		w.commands = append(w.commands, Command{Dir: c.Dir, redirects: c.redirects})
	}
}
