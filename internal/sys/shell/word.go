package shell

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Word is an argument without its quotes.
type Word struct {
	Text string
	// Dynamic is set when a part is known only at run time. That part is kept as it was written.
	Dynamic bool
}

func Texts(words []Word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = w.Text
	}
	return list
}

// fields expands arguments. A bare variable is split at spaces, as in `$RUN test`.
func (w *walker) fields(args []*syntax.Word) (fields []Word) {
	for _, arg := range args {
		if items, ok := w.lists[listName(w.sourceText(arg))]; ok {
			fields = append(fields, items...)
			if len(fields) > maxLength {
				break
			}
			continue
		}
		field := w.word(arg)
		if _, bare := arg.Parts[0].(*syntax.ParamExp); !bare || len(arg.Parts) > 1 || field.Dynamic {
			fields = append(fields, field)
			continue
		}
		for text := range strings.FieldsSeq(field.Text) {
			fields = append(fields, Word{text, isPattern(text)})
		}
	}
	w.cost += len(fields)
	if w.cost > maxLength {
		w.err = errTooComplex
	}
	return fields
}

// listName returns the name of the array in an argument such as "$@" or "${name[@]}".
func listName(written string) string {
	name := strings.Trim(written, `"`)
	if InList(name, "$@ $* ${@} ${*}") {
		return "@"
	}
	if name, ok := strings.CutSuffix(name, "[@]}"); ok {
		return strings.TrimPrefix(name, "${")
	}
	return ""
}

func (w *walker) word(arg *syntax.Word) Word {
	if arg == nil || len(arg.Parts) == 0 {
		return Word{}
	}
	result := w.joinParts(arg.Parts, false)
	if first, ok := arg.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		home := w.variable("HOME")
		if home.Dynamic || result.Text != "~" && !strings.HasPrefix(result.Text, "~/") {
			return Word{result.Text, true}
		}
		result.Text = home.Text + result.Text[1:]
	}
	return result
}

func (w *walker) joinParts(parts []syntax.WordPart, quoted bool) Word {
	var text strings.Builder
	dynamic := false
	for _, part := range parts {
		piece := w.part(part, quoted)
		text.WriteString(piece.Text)
		dynamic = dynamic || piece.Dynamic
	}
	return Word{text.String(), dynamic}
}

func (w *walker) part(part syntax.WordPart, quoted bool) Word {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, quoted)
	case *syntax.SglQuoted:
		if part.Dollar && strings.Contains(part.Value, `\`) {
			return Word{strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\'`, "'").Replace(part.Value), true}
		}
		return Word{Text: part.Value}
	case *syntax.DblQuoted:
		return w.joinParts(part.Parts, true)
	case *syntax.ParamExp:
		if part.Param != nil && (part.Short && part.Index == nil || w.sourceText(part) == "${"+part.Param.Value+"}") {
			value := w.variable(part.Param.Value)
			w.cost += len(value.Text)
			if (!value.Dynamic || value.Text != "") && w.cost <= maxLength {
				return value
			}
		} else if part.Param != nil && part.Exp != nil && InList(part.Exp.Op.String(), ":- - :? ?") {
			if value := w.vars[part.Param.Value]; value.Text != "" {
				w.cost += len(value.Text)
				return value
			}
		}
	}
	return Word{w.sourceText(part), true}
}

func (w *walker) variable(name string) Word {
	if value, ok := w.vars[name]; ok {
		return value
	}
	switch name {
	case "PWD":
		return Word{w.dir, w.dir == ""}
	case "HOME":
		home := os.Getenv("HOME")
		return Word{home, home == ""}
	}
	return Word{Dynamic: true}
}

func (w *walker) sourceText(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(w.source))
	return w.source[min(int(node.Pos().Offset()), end):end]
}

// unescape removes backslashes, and marks a glob or brace list as Dynamic.
func unescape(text string, quoted bool) Word {
	var plain, bare strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		} else if !quoted {
			bare.WriteByte(text[i])
		}
		plain.WriteByte(text[i])
	}
	return Word{plain.String(), isPattern(bare.String())}
}

// isGlob reports whether the word is a pattern with no other part that is known only at run time.
func (w Word) isGlob() bool {
	return w.Dynamic && isPattern(w.Text) && !strings.ContainsAny(w.Text, "$`~<>")
}

func isPattern(text string) bool {
	has := func(part string) bool { return strings.Contains(text, part) }
	isGlob := has("*") || has("?") || has("[") && has("]")
	return isGlob || has("{") && (has(",") || has(".."))
}

// Join quotes args so that a POSIX shell reads them back unchanged.
func Join(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		assignment := i == 0 && strings.Contains(arg, "=")
		if arg == "" || assignment || strings.ContainsFunc(arg, needsQuoting) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		quoted[i] = arg
	}
	return strings.Join(quoted, " ")
}

func needsQuoting(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=./:,@%", r)
}

// envWith returns the environment with assigns added. It drops the oldest entries of a long one.
func (w *walker) envWith(assigns []*syntax.Assign) []string {
	env := slices.Clip(w.env[max(0, len(w.env)-maxLoopItems):])
	for _, a := range assigns {
		if a.Name != nil && a.Value != nil {
			env = append(env, a.Name.Value+"="+w.word(a.Value).Text)
		}
	}
	return env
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

func (w *walker) hereDocument(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	if w.sourceText(r.Word) != w.word(r.Word).Text {
		return r.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	return w.joinParts(r.Hdoc.Parts, true).Text
}
