package classify

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	sqlClients = "psql pgcli mysql mariadb mycli sqlite3 sqlite litecli duckdb sqlcmd sqlplus snowsql clickhouse clickhouse-client cqlsh " +
		"usql trino presto beeline spark-sql cypher-shell"
	sqlWrites   = "insert update delete alter create merge replace upsert grant revoke rename call refresh reindex load"
	mongoWrites = "insert updateOne updateMany update( deleteOne deleteMany remove( replaceOne bulkWrite findOneAnd findAndModify " +
		"createIndex createUser createCollection renameCollection"
	redisWrites = "set setex setnx mset del unlink expire incr incrby decr hset hmset hdel lpush rpush lpop rpop lrem ltrim sadd srem " +
		"zadd zrem xadd xdel rename publish"
)

func (s *scanner) sqlClient(c call) {
	args := c.args()
	scripts, files := []string{c.Input}, []shell.Word{c.Source}
	database := ""
	for i, arg := range args {
		text := arg.Text
		switch {
		case strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "-- "):
			_, text, _ = strings.Cut(text, "=")
		case isFlag(arg):
			text = text[2:]
		case database == "" && !mayBeValue(args, i) && !strings.ContainsAny(text, " \n"):
			database = targetText(arg)
		}
		isOutput := i > 0 && shell.InList(args[i-1].Text, "-o --output")
		if strings.HasSuffix(text, ".sql") && !strings.Contains(text, " ") && !isOutput {
			files = append(files, shell.Word{Text: strings.TrimPrefix(text, "@"), Dynamic: arg.Dynamic})
		} else if strings.ContainsAny(text, " \n") {
			scripts = append(scripts, text)
		}
	}
	// Each statement is a step of its own, so that an order to drop one table does not cover the next.
	plainArgs := slices.DeleteFunc(slices.Clone(c.words), func(w shell.Word) bool { return strings.ContainsAny(w.Text, " \n") })
	isScratch := database == "" || database == ":memory:" || isTempOrCache(database)
	if isScratch && shell.InList(c.name(), "sqlite3 sqlite duckdb") {
		return
	}
	target := cmp.Or(targetText(flagValue(args, "-h|--host|-S")), database, targetText(flagValue(args, "-d|--dbname|--database")))
	for _, file := range append(files, flagValue(args, "-f|--file")) {
		isFile := file.Text != "" && !shell.InList(file.Text, "- /dev/null")
		if content := s.readFile(s.locate(c, file)); content != "" {
			scripts = append(scripts, content)
		} else if isFile && !shell.AnyInList(nameWords(file.Text), "select query queries report check count stats") {
			s.report(c, protocol.Mutate, target)
		}
	}
	for _, script := range scripts {
		for i, step := range sqlSteps(script) {
			if i >= maxSQLSteps {
				step.words = nil
			}
			s.report(c.withWords(plainArgs, splitWords(strings.Join(step.words, " "))), step.action, target)
		}
	}
}

// maxSQLSteps is how many statements of one script get their own words. A dump may have thousands.
const maxSQLSteps = 50

type sqlStep struct {
	action protocol.Action
	words  []string
}

// sqlSteps returns the statements of a script that write, except those that are rolled back.
func sqlSteps(script string) (steps []sqlStep) {
	if strings.HasPrefix(script, "$(cat <<") {
		_, script, _ = strings.Cut(script, "\n")
	}
	begun := -1
	for _, words := range sqlStatements(script) {
		has := func(list string) bool { return shell.AnyInList(words, list) }
		first := words[0]
		runsInner := shell.InList(first, "with do match") || first == "explain" && has("analyze")
		switch {
		case shell.InList(first, "begin start"):
			begun = len(steps)
		case first == "commit":
			begun = -1
		case first == "rollback" && begun >= 0 && !has("to"):
			steps, begun = steps[:begun], -1
		case shell.InList(first, "drop truncate"):
			steps = append(steps, sqlStep{protocol.Delete, words})
		case first == "create" && len(words) > 1 && shell.InList(words[1], "temp temporary"):
		case first == "alter" && has("drop") && has("column partition") && !has("default null"):
			steps = append(steps, sqlStep{protocol.Delete, words})
		case shell.InList(first, sqlWrites), shell.InList(first, `\i source .read .import`),
			shell.InList(first, `copy \copy`) && has("from") && !has("to"),
			runsInner && has("insert update delete") && !has("for"):
			steps = append(steps, sqlStep{protocol.Mutate, words})
		}
	}
	return steps
}

// sqlStatements splits SQL into lists of lower-case words, without comments and strings of several words.
func sqlStatements(script string) (list [][]string) {
	var plain strings.Builder
	for script != "" {
		end := ""
		switch {
		case strings.HasPrefix(script, "--"):
			end = "\n"
		case strings.HasPrefix(script, "/*"):
			end = "*/"
		case script[0] == '\'' || script[0] == '"':
			end = script[:1]
		case strings.HasPrefix(script, "\n\\") || strings.HasPrefix(script, "\n."):
			plain.WriteByte(';')
		case script[0] == '\\' || script[0] == '.' && (plain.Len() == 0 || strings.HasSuffix(plain.String(), "\n")):
			var line string // a client's own command ends with its line
			line, script, _ = strings.Cut(script, "\n")
			plain.WriteString(line + ";\n")
			continue
		}
		if end == "" {
			plain.WriteByte(script[0])
			script = script[1:]
		} else {
			var inside string
			inside, script, _ = strings.Cut(script[1:], end)
			plain.WriteByte(' ')
			if isQuote := end == "'" || end == `"`; isQuote && !strings.ContainsAny(inside, " \t\r\n;()") {
				plain.WriteString(end + inside + end + " ") // With its quotes, a name is never taken for a keyword.
			}
		}
	}
	for statement := range strings.SplitSeq(strings.ToLower(plain.String()), ";") {
		words := strings.FieldsFunc(statement, func(r rune) bool { return unicode.IsSpace(r) || r == '(' || r == ')' })
		if len(words) > 0 {
			list = append(list, words)
		}
	}
	return list
}

func (s *scanner) mongo(c call) {
	script := joinWords(c.args()) + "\n" + c.Input
	calls := func(methods string) bool {
		return slices.ContainsFunc(strings.Fields(methods), func(method string) bool { return strings.Contains(script, "."+method) })
	}
	target := targetText(flagValue(c.args(), "--host"))
	if operands := shell.AllOptions(c.args(), "--eval --host --port -u -p --username --password").Operands; len(operands) > 0 {
		target = cmp.Or(target, targetText(operands[0]))
	}
	c = c.withWords(c.words, splitWords(text.Head(c.Input, maxWords)))
	if calls("drop") {
		s.report(c, protocol.Delete, target)
	}
	if calls(mongoWrites) {
		s.report(c, protocol.Mutate, target)
	}
}

func (s *scanner) redis(c call) {
	opts := shell.LeadingOptions(c.args(), "-h -p -a -n -u -s --user --pass --pattern")
	host := cmp.Or(hostOf(opts.Value("-h -u")), c.host)
	for line := range strings.SplitSeq(joinWords(opts.Operands)+"\n"+c.Input, "\n") {
		command, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), " ")
		c := c.withWords(wordsBefore(c.Args, opts.Operands), splitWords(line))
		switch {
		case shell.InList(command, "flushall flushdb"):
			s.report(c, protocol.Delete, host)
		case host != "" && !isLocalHost(host) && shell.InList(command, redisWrites):
			s.report(c, protocol.Mutate, host)
		}
	}
}
