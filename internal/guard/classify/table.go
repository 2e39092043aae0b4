package classify

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// row describes programs in plain strings, which cost nothing at start-up.
//
// The fields from harmless to mutate hold patterns, separated by commas, and the first field with a match decides.
// A pattern's words match the leading operands; each is a glob, or several joined by "|". Some words are special:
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
	// everyday holds the patterns of the pushes that are everyday steps unless a flag forces or deletes.
	everyday string
	// tracker is set if the program works on pull requests or issues.
	tracker bool
	// records is set if what the program deletes by id is a record, and not a resource such as a server.
	records bool
	// sql holds the patterns of the subcommands that run SQL.
	sql string
	// targetFlags lists the flags whose values make the target, in order; "|" joins spellings of one.
	targetFlags string
}

const defaultTargetFlags = "--project --app|-a --stack|--stack-name --cluster --namespace --stage --env|--environment"

var tablePrograms = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	for _, r := range &rows {
		for name := range strings.FieldsSeq(r.names) {
			known[name] = true
		}
	}
	return known
})

func findRow(name string) *row {
	for i := range rows {
		if r := &rows[i]; strings.Contains(r.names, name) && shell.InList(name, r.names) {
			return r
		}
	}
	return nil
}

func (s *scanner) applyRow(r *row, c call) {
	args := c.args()
	if _, ok := matchPatterns(r.harmless, args); ok || isLocalEndpoint(args) {
		return
	}
	if rest, ok := matchPatterns(r.sql, args); ok {
		s.sqlClient(c.withArgs(slices.Concat(c.Args[:1], rest)))
		return
	}
	action, rest := r.action(args)
	toLocalRegistry := len(rest) > 0 && strings.ContainsRune(rest[0].Text, '/') && isLocalHost(hostOf(rest[0]))
	if action == protocol.Publish && toLocalRegistry {
		return
	}
	if action == protocol.Mutate && c.envValue("RAILS_ENV MIX_ENV NODE_ENV APP_ENV") == "test" {
		return
	}
	if action != "" {
		s.reportFinding(c, r.finding(c, action, rest))
	}
}

// finding describes the step that c takes. rest is the arguments after its subcommand.
func (r *row) finding(c call, action protocol.Action, rest []shell.Word) Finding {
	args := c.args()
	target := r.target(action, args, rest)
	f := Finding{Action: action, Target: cmp.Or(joinTarget(target...), c.programTarget())}
	subcommand := plainOperands(args[:len(args)-len(rest)])
	words := nameWords(strings.Join(subcommand, " "))
	if _, ok := matchPatterns(r.everyday, args); ok && action == protocol.Push {
		f.Everyday = !hasFlag(args, "-f|--force*|--delete*|--mirror|--prune")
	}
	if r.tracker && isEverydayTrackerStep(words) {
		_, closesAndDeletes := matchPatterns("* close -d", args)
		deletes := closesAndDeletes || hasFlag(args, "--delete*") || len(rest) > 0 && shell.InList(rest[0].Text, deleteVerbs)
		f.Everyday = !deletes && !hasFlag(args, "--auto-merge|--auto-complete")
	}
	switch {
	case r.tracker && namesPullRequestOrIssue(words):
		f.FormerTarget, f.Target = f.Target, joinTarget(append(r.target(action, args, nil), subcommand...)...)
	case (action == protocol.Mutate || r.tracker || r.records) && slices.ContainsFunc(target, isRecordID):
		// The subcommand keeps the target from covering everything that the program does.
		if flags := r.target(action, args, nil); !slices.ContainsFunc(flags, isRecordID) {
			f.FormerTarget, f.Target = f.Target, joinTarget(slices.Concat(flags, subcommand)...)
		}
	}
	return f
}

// plainOperands returns the arguments that are neither flags nor their values.
func plainOperands(args []shell.Word) (operands []string) {
	for i, arg := range args {
		if !isFlag(arg) && (!mayBeValue(args, i) || i == len(args)-1) {
			operands = append(operands, targetText(arg))
		}
	}
	return operands
}

// isLocalEndpoint recognizes a client that is pointed at an emulator.
func isLocalEndpoint(args []shell.Word) bool {
	endpoint := flagValue(args, "--endpoint-url|--endpoint|--registry")
	return endpoint.Text != "" && isLocalHost(hostOf(endpoint))
}

// action returns the action, and the arguments after the words that matched.
func (r *row) action(args []shell.Word) (protocol.Action, []shell.Word) {
	for _, field := range [...]struct {
		action   protocol.Action
		patterns string
	}{
		{protocol.Delete, r.delete}, {protocol.Publish, r.publish}, {protocol.Deploy, r.deploy},
		{protocol.Push, r.push}, {protocol.Commit, r.commit}, {protocol.Mutate, r.mutate},
	} {
		if rest, ok := matchPatterns(field.patterns, args); ok {
			return field.action, rest
		}
	}
	for i, left := 0, r.verbDepth; i < len(args) && left > 0; i++ {
		if isFlag(args[i]) {
			continue
		}
		action, known := subcommandAction(args[i].Text)
		if action == protocol.Mutate {
			action = cmp.Or(r.writeAction, action)
		}
		if shell.InList(args[i].Text, nounVerbs) && readsNoun(args[i+1:]) {
			return "", nil
		}
		isValue := mayBeValue(args, i)
		if known && (!isValue || !strings.ContainsAny(args[i].Text, "-_")) {
			return action, args[i+1:]
		}
		if !isValue {
			left--
		}
	}
	return "", nil
}

// readsNoun reports whether a reading verb comes soon enough to be the real one, as in `deploy releases list`.
func readsNoun(rest []shell.Word) bool {
	_, ok := matchPatterns("list|ls|show|get|describe|view|status, * list|describe", rest)
	return ok && !isFlag(rest[0])
}

func (r *row) target(action protocol.Action, args, rest []shell.Word) (words []string) {
	for names := range strings.FieldsSeq(cmp.Or(r.targetFlags, defaultTargetFlags)) {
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
