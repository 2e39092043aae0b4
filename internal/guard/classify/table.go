package classify

import (
	"path"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// row is a row of the built-in tables. Rows are plain strings, which cost nothing at start-up.
//
// The fields from quiet to mutate hold patterns, separated by commas, and the first field with a
// match decides. A pattern's words match the leading operands; each is a glob, or several joined
// by "|". Some words are special:
//
//	--flag   the flag must be given, anywhere ("!--flag": it must not)
//	...      any operands
//	.        no further operand
type row struct {
	names                                                   string
	harmless, delete, publish, deploy, push, commit, mutate string

	// verbDepth is how many leading operands are searched for a general verb when no pattern matches.
	verbDepth int
	// writeAction is the action of a general verb that changes something; mutate if empty.
	writeAction protocol.Action
	// sql holds the patterns of the subcommands that run SQL.
	sql string
	// targetFlags lists the flags whose values make the target, in order; "|" joins spellings of one.
	targetFlags string
}

// defaultTargetFlags is the scope of a program that names none.
const defaultTargetFlags = "--project --app|-a --stack|--stack-name --cluster --namespace --stage --env|--environment"

func tables() [5][]row {
	return [...][]row{versionControl[:], registries[:], infrastructure[:], platforms[:], dataAndServices[:]}
}

var tablePrograms = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	for _, table := range tables() {
		for _, p := range table {
			for name := range strings.FieldsSeq(p.names) {
				known[name] = true
			}
		}
	}
	return known
})

// applyTable judges c by the row for name, and reports whether there is one.
func (s *scanner) applyTable(name string, c call) bool {
	for _, table := range tables() {
		for i := range table {
			if p := &table[i]; strings.Contains(p.names, name) && shell.InList(name, p.names) {
				s.applyRow(p, c)
				return true
			}
		}
	}
	return false
}

func (s *scanner) applyRow(p *row, c call) {
	args := c.args()
	if _, ok := matchPatterns(p.harmless, args); ok || isLocalEndpoint(args) {
		return
	}
	if rest, ok := matchPatterns(p.sql, args); ok {
		s.sqlClient(c.withArgs(slices.Concat(c.Args[:1], rest)))
		return
	}
	action, rest := p.action(args)
	if action == protocol.Publish && len(rest) > 0 && strings.ContainsRune(rest[0].Text, '/') && isLocalHost(hostOf(rest[0])) {
		return
	}
	if action == protocol.Mutate && c.envValue("RAILS_ENV MIX_ENV NODE_ENV APP_ENV") == "test" {
		return
	}
	if action != "" {
		s.report(c, action, p.target(action, args, rest)...)
	}
}

// isLocalEndpoint recognises a cloud's client that is pointed at an emulator.
func isLocalEndpoint(args []shell.Word) bool {
	endpoint := flagValue(args, "--endpoint-url|--endpoint|--registry")
	return endpoint.Text != "" && isLocalHost(hostOf(endpoint))
}

// action gives the action, and the arguments after the words that tell it.
func (p *row) action(args []shell.Word) (protocol.Action, []shell.Word) {
	for _, field := range [...]struct {
		action   protocol.Action
		patterns string
	}{
		{protocol.Delete, p.delete}, {protocol.Publish, p.publish}, {protocol.Deploy, p.deploy},
		{protocol.Push, p.push}, {protocol.Commit, p.commit}, {protocol.Mutate, p.mutate},
	} {
		if rest, ok := matchPatterns(field.patterns, args); ok {
			return field.action, rest
		}
	}
	for i, left := 0, p.verbDepth; i < len(args) && left > 0; i++ {
		if isFlag(args[i]) {
			continue
		}
		action, known := subcommandAction(args[i].Text)
		if action == protocol.Mutate && p.writeAction != "" {
			action = p.writeAction
		}
		if isValue := mayBeValue(args, i); known && (!isValue || !strings.ContainsAny(args[i].Text, "-_")) {
			return action, args[i+1:]
		} else if !isValue {
			left--
		}
	}
	return "", nil
}

func (p *row) target(action protocol.Action, args, rest []shell.Word) (words []string) {
	scope := p.targetFlags
	if scope == "" {
		scope = defaultTargetFlags
	}
	for names := range strings.FieldsSeq(scope) {
		if value := flagValue(args, names); value.Text != "" {
			words = append(words, targetText(value))
		}
	}
	if len(words) > 0 && action != protocol.Delete {
		return words
	}
	for i, arg := range rest {
		// A setting's value may be secret, and so may what follows the name of what is written.
		if !isFlag(arg) && !mayBeValue(rest, i) && !strings.ContainsAny(arg.Text, "= \n") {
			words = append(words, targetText(arg))
			if action != protocol.Delete {
				break
			}
		}
	}
	return words
}

// applyUserRules applies the rules from configuration.
func (s *scanner) applyUserRules(c call) {
	for _, rule := range s.Rules {
		words := strings.Fields(rule.Command)
		if len(words) == 0 || !glob(words[0], c.Args[0].Text) && !glob(path.Base(words[0]), c.Program()) {
			continue
		}
		harmless := isHelpOrDryRun(c.args()) || slices.ContainsFunc(rule.Unless, func(flag string) bool { return hasFlag(c.args(), flag) })
		if rest, ok := matchPatterns(strings.Join(words[1:], " ")+" ...", c.args()); ok && !harmless {
			s.report(c, rule.Action, new(row).target(rule.Action, c.args(), rest)...)
		}
	}
}
